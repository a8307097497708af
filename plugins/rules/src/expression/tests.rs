//! Conditions as an operator writes them, on arguments as an agent sends them.

use wardpost_sdk::testing::{CallBuilder, Counters, call, load, load_with};
use wardpost_sdk::{Action, Hook, Hop, Policy, Rejection, Setup, Value, Verdict, json};

use crate::Rules;

fn rule(mut keys: Value) -> Result<Rules, Rejection> {
    keys["name"] = "r".into();
    keys.as_object_mut().unwrap().entry("action").or_insert("deny".into());
    load(json!({ "rule": [keys] }))
}

fn with(arguments: &str) -> CallBuilder {
    call("t").arguments(serde_json::from_str(arguments).unwrap())
}

/// `true`, `false`, or why the condition could not be decided.
fn outcome(verdict: &Verdict) -> String {
    let cause = verdict.grounds.detail.get("undecided").and_then(Value::as_str);
    cause.map_or_else(|| (verdict.grounds.rule == "r").to_string(), str::to_owned)
}

/// Each line of `table` is a condition, the arguments or result, and the outcome, with ` | ` between them.
#[track_caller]
fn assert_outcomes(on: &str, table: &str) {
    let wrong = table.trim().lines().filter_map(|line| {
        let [when, input, expected] = Vec::from_iter(line.trim().split(" | "))[..] else { panic!("{line}") };
        let found = match rule(json!({ "when": when, "on": on })) {
            Ok(rules) if on == "call" => outcome(&rules.judge_call(&with(input).build())),
            Ok(rules) => outcome(&rules.judge_result(&call("t").result(input.parse().unwrap()).build())),
            Err(rejection) => rejection.message,
        };
        (found != expected).then(|| format!("{line}\n    gave {found}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn numbers_compare_and_calculate_by_value() {
    assert_outcomes(
        "call",
        r#"
        args.n > 500 | {"n": 500} | false
        args.n > 500 | {"n": 500.01} | true
        args.n > 500.5 | {"n": 501} | true
        args.n > 500 | {"n": 1e308} | true
        args.n == 500 && args.n == 500.0 && args.n == 500u && args.n in [1, 500] | {"n": 5e2} | true
        500 in args.n && args.n == [500.0] | {"n": [500.0]} | true
        args.n > 9223372036854775807 && args.n == 9223372036854775808.0 | {"n": 9223372036854775808} | true
        args.n == 9007199254740992.0 | {"n": 9007199254740993} | false
        args.n > 18446744073709551615u | {"n": 18446744073709551616} | true
        args.n * args.n > 500 && args.n + 1 > args.n && -args.n < 0 | {"n": 9223372036854775807} | true
        args.price * args.quantity > 500 | {"price": 250.5, "quantity": 2} | true
        args.n / 100 > 5 | {"n": 550} | true
        args.a + args.b == 0.3 && args.a * 3 == 0.3 && 0.3 / args.a == 3 | {"a": 0.1, "b": 0.2} | true
        args.n - 100 == 0.1 && args.n % 1 == 0.1 | {"n": 100.1} | true
        args.items[args.n] == 'b' | {"items": ["a", "b"], "n": 1.0} | true
        type(args.n) == double && type(args.n) == int && type(args.n) != string | {"n": 1.5} | true
        double(args.n) > 500 | {"n": "9000"} | true
        5 / args.n > 1 | {"n": 0} | the arithmetic on `args.n` overflows or divides by zero
        args.n * 10 < 5 | {"n": 1e308} | the arithmetic on `args.n` overflows or divides by zero
        double(args.n) > 500 | {"n": "NaN"} | `double(args.n)` cannot be compared with a value
        "#,
    );
}

#[test]
fn a_wrong_or_missing_value_is_named_and_never_quoted() {
    assert_outcomes(
        "call",
        r#"
        args.n > 500 | {} | `args.n` is missing
        args.n > 500 | {"n": "9000"} | `args.n` is a string, not a number
        500 < args.n | {"n": null} | `args.n` is null, not a number
        args.n == 500 | {"n": "500"} | `args.n` is a string, not a number
        args.b != 'main' | {"b": ["main"]} | `args.b` is a list, not a string
        args.b == 'main' | {"b": null} | `args.b` is null, not a string
        args.b in ['main', 'next'] | {"b": ["main"]} | `args.b` is a list, not a string
        'main' in args.b | {"b": ["dev", ["main"]]} | `args.b` contains a list, not a string
        'main' in args.b | {"b": "main"} | `args.b` is a string, not a list
        'main' in [args.a, args.b] | {"a": "dev", "b": ["main"]} | a value is a string, not a list
        args.b == ['main'] | {"b": [["main"]]} | `args.b` contains a list, not a string
        args.a == args.b | {"a": 1, "b": "1"} | `args.a` is a number, but `args.b` is a string
        args.force | {"force": "true"} | `args.force` is a string, not a boolean
        !args.force | {"force": 0} | `args.force` is a number, not a boolean
        args.a.b > 1 | {"a": [1]} | `args.a` is a list, not an object
        has(args.a.b) | {"a": "b"} | `args.a` is a string, not an object
        args.a[1] > 1 | {"a": [1]} | `args.a[1]` is missing
        args.a[args.key] > 1 | {"a": {}, "key": "secret"} | `args.a[…]` is missing
        args.a * 2 > 1 | {"a": "1"} | `args.a` is a string, which does not fit the arithmetic
        args.a.startsWith('x') | {"a": 1} | `args.a` is a number, which `startsWith` does not take
        args.a.matches('x') | {"a": ["x"]} | `args.a` is a list, not a string
        int(args.a) > 1 | {"a": "secret"} | `int` fails on `args.a`
        args.a.exists(it, it.n > 1) | {"a": [{"n": 0}, {"n": "9"}]} | `args.a[…].n` is a string, not a number
        args.a.all(it, it > 1) | {"a": 5} | `args.a` is a number, not a list
        has(args.n) | [1] | the arguments are not an object
        'n' in args | null | the arguments are not an object
        args.amount > 500 | {"amount": 1, "Amount": 9000} | `args.amount` is given in another letter case
        has(args.a.ask) | {"a": {"aſK": 1}} | `args.a.ask` is given in another letter case
        'force' in args | {"FORCE": true} | `args` has a key in another letter case
        args.a.exists(it, it.n > 1) | {"a": [{"n": 0, "N": 9}]} | `args.a[…].n` is given in another letter case
        "#,
    );
}

#[test]
fn presence_null_logic_and_macros_work_as_in_cel() {
    assert_outcomes(
        "call",
        r#"
        has(args.b) && args.b == 'main' | {} | false
        has(args.b) && args.b == null && args.b in [null, ''] | {"b": null} | true
        args.b == null || args.b in [null, ''] | {"b": "x"} | false
        args.b != null | {"b": [1]} | true
        has(args.a) && args.a.b == 1 && size(args.a) == 2 | {"a": {"b": 1, "c": 2}} | true
        args.?a.b.orValue(0) > 1 | {} | false
        args.?a.b.orValue(0) > 1 | {"a": {"b": 2}} | true
        args['dry-run'] && args.a == {'b': 1} | {"dry-run": true, "a": {"b": 1.0}} | true
        args.missing > 1 || args.n > 1 | {"n": 2} | true
        args.missing > 1 || args.n > 1 | {"n": 0} | `args.missing` is missing
        args.n > 1 || args.missing > 1 | {"n": 0} | `args.missing` is missing
        args.missing > 1 && args.n > 1 | {"n": 0} | false
        args.missing > 1 && args.n > 1 | {"n": 2} | `args.missing` is missing
        args.n > 1 && tool == 'other' | [] | false
        args.a.exists(it, it > 1) | {"a": ["x", 2]} | true
        args.a.all(it, it > 1) | {"a": ["x", 2]} | `args.a[…]` is a string, not a number
        args.a.exists_one(args, args > 1) && args.a.filter(it, it > 1).map(it, it * 2) == [5] | {"a": [1, 2.5]} | true
        args.n > {'EUR': 5, 'USD': 9}[args.c] ? true : false | {"n": 6, "c": "EUR"} | true
        args.to.lowerAscii().trim().split('@')[1] + '!' == 'a.example!' | {"to": "X@A.example "} | true
        args.to.matches(r'^\d+$') && ['1$'].all(it, args.to.matches(it)) | {"to": "21"} | true
        timestamp(args.at) - time > duration('1h') | {"at": "1970-01-01T02:00:00Z"} | true
        "#,
    );
}

#[test]
fn a_result_has_the_same_fields_however_it_is_wrapped() {
    assert_outcomes(
        "result",
        r#"
        result.n > 5 | {"n": 6} | true
        result.n > 5 | "{\"n\": 5}" | false
        result.n > 5 && !result.isError | {"content": [], "structuredContent": {"n": 6}} | true
        result.n > 5 && result.structuredContent.n > 5 | {"content": [{"type": "text", "text": "{\"n\": 6}"}]} | true
        result.n > 5 | [{"type": "text", "text": "{\"n\": 5}"}] | false
        result.n > 5 | {"content": [{"type": "text", "text": "six"}]} | `result.n` is missing
        !result.isError && result.n > 5 | {"content": [], "isError": true} | false
        size(result.structuredContent) == 2 | {"content": [{"type": "text", "text": "[1, 2]"}]} | true
        result.content[0].text == 'a' && result.text == 'a\nb' | {"content": [{"type": "text", "text": "a"}, {"type": "resource", "resource": {"text": "b"}}]} | true
        result.isError || result.text == '' || has(result.n) | {"content": [{"type": "text", "text": "{\"isError\": true, \"text\": \"\"}"}]} | false
        result.contains('b') | {"content": [{"type": "text", "text": "abc"}]} | true
        result.contains('b') && size(result) == 3 | "abc" | true
        result.contains('b') | {"a": "b"} | `result` is neither a string nor the content of an MCP tool
        size(result) > 1 | [{"type": "file"}, {"type": "file"}] | true
        result.n > 5 | {"content": [{"type": "text", "text": "{\"n\": 1, \"n\": 9}"}]} | `result` has a repeated key
        "#,
    );
}

#[test]
fn it_sees_the_caller_the_run_and_the_time() {
    let when = "agent == 'b' && 'ops' in groups && tool.startsWith('fs__') && operation == 'read' \
                && labels.exists(it, it == 'x') && chain == ['a', 'b'] \
                && time.getHours() == 23 && time.getHours('Europe/Paris') == 0 && time.getDayOfWeek() == 4";
    let rules = rule(json!({ "when": when, "groups": ["dev", "ops"] })).unwrap();
    let call = call("fs__get").chain(["a", "b"].map(Hop::new)).operation("read").labels(["x"]);
    let call = call.unix_milliseconds(23 * 3_600_000);
    assert_eq!(outcome(&rules.judge_call(&call.clone().group("ops").build())), "true");
    assert_eq!(outcome(&rules.judge_call(&call.clone().group("dev").build())), "false");
    let rules = rule(json!({ "groups": ["dev", "ops"] })).unwrap();
    let outcomes = ["dev", "other"].map(|it| outcome(&rules.judge_call(&call.clone().group(it).build())));
    assert_eq!(outcomes, ["true", "false"]);
}

#[test]
fn what_cannot_be_decided_counts_against_the_call() {
    let judge = |action| {
        let rules = rule(json!({ "when": "args.n > 5", "action": action, "message": "Ask." })).unwrap();
        rules.judge_call(&with(r#"{"n": "9"}"#).build())
    };
    let denial = judge("deny").grounds;
    assert_eq!(denial.reason, "rule_denied");
    assert_eq!(
        denial.message,
        "The rule `r` cannot be decided for this call: `args.n` is a string, not a number. Ask."
    );
    assert_eq!([judge("hold").action, judge("alert").action], [Action::Hold, Action::Alert]);
    assert_eq!(judge("allow"), Verdict::allow());
}

#[test]
fn large_arguments_are_bounded_only_where_they_are_read() {
    let arguments = call("t").arguments(json!({ "n": 1, "many": vec![0; 200_001], "some": vec![0; 400] }));
    for (when, expected) in [
        ("args.n > 1 || !has(args.many)", "false"),
        ("size(args.many) > 1", "it would have to read more than 200000 values of `args`"),
        (
            "args.some.all(a, args.some.all(b, true)) && false",
            "it would have to go through more than 100000 items",
        ),
    ] {
        let verdict = rule(json!({ "when": when })).unwrap().judge_call(&arguments.clone().build());
        assert_eq!(outcome(&verdict), expected);
    }
}

#[test]
fn a_mistake_is_refused_at_its_place_with_a_fix() {
    // The caret marks the place, and is not part of the condition.
    let table = r#"
        ^ | is empty
        args.n >^ | ends too soon
        (args.n > 1^ | expected ')'
        args.n ^= 1 | write `==`
        args.n ^=== 1 | write `==`
        args.a ^and args.b | write `&&`
        args.a ^OR args.b | write `||`
        ^not args.a | write `!`
        args.a ^not in [1] | `!(a in b)`
        args.a == 'é' && args.b == ^“main” | curly quote
        args.a == ^'main | close it with `'`
        args.a.matches(^'\d') | raw string
        args.n > 1^,000 | `,` is not expected
        args.n > ^9223372036854775808 | write `9223372036854775808.0`
        ^arg.amount > 1 | did you mean `args`?
        args.a == 'é' && ^amount > 1 | write `args.amount`
        args.branch == ^main | `'main'` for a string
        args.a == ^True | did you mean `true`?
        args.a.all(it, it > 1) && ^it > 1 | no variable `it`
        ^result.n > 1 | add `on = "result"`
        ^len(args.a) > 1 | did you mean `size`?
        args.a.^startswith('x') | did you mean `startsWith`?
        args.a.^startsWith(1) | write `<a string>.startsWith(<a string>)`
        ^startsWith(args.a, 'x') | is a method
        ^size() > 1 | there is no `size()`
        groups.^contains('x') | `item in list`
        args.a.^exists(it > 1) | takes a variable and an expression
        has(^args) | `has` takes a field
        args.a.matches(^'(') | not a valid regex: unclosed group
        time.getHours(^'Europe/Pariss') > 1 | not a time zone
        time > timestamp(^'2030-01-01') | not a time
        time + duration(^'1d') > time | not a duration
        args.n ^+ 1 | this is a number, not a boolean
        ^size(args.a) | this is a number, not a boolean
        args.a.^lowerAscii() | this is a string, not a boolean
        args.a && ^agent | this is a string, not a boolean
        ^'args.n > 1' | this is a string, not a boolean
        agent^.id == 'a' | write `agent` for its id
        time^.hour > 9 | getHours
        groups ^== 'a' | `item in list`
        1 < args.n ^< 5 | join two comparisons
        args.?n ^> 1 | orValue
        operation in ['read', ^'writ'] | no such operation
    "#;
    let wrong = table.trim().lines().filter_map(|line| {
        let (marked, words) = line.trim().split_once(" | ").unwrap();
        let found = rule(json!({ "when": marked.replace('^', "") })).err();
        let is_right = |it: &Rejection| {
            it.setting == "/rule/0/when" && it.offset == marked.find('^') && it.message.contains(words)
        };
        (!found.as_ref().is_some_and(is_right)).then(|| format!("{line}\n    gave {found:?}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
    assert_eq!(rule(json!({ "when": "args.a // it's\n  && b" })).err().unwrap().offset, Some(20));
}

#[test]
fn no_expression_overflows_the_stack() {
    let shapes = [
        ("(", "true", ")"),
        ("!(", "true", ")"),
        ("[", "1", "]"),
        ("1+", "1>0", ""),
        ("", "args", ".a"),
        ("", "args.a", ".trim()"),
        ("", "args.a", "[0]"),
        ("true?true:", "true", ""),
        ("[1].all(a,", "true", ")"),
        ("true&&", "true", ""),
    ];
    for ((before, middle, after), count) in
        shapes.into_iter().flat_map(|it| [20, 45, 63, 990, 9000].map(|n| (it, n)))
    {
        match rule(json!({ "when": format!("{}{middle}{}", before.repeat(count), after.repeat(count)) })) {
            Ok(rules) => {
                assert!(
                    count < 9000 && rules.judge_call(&call("t").build()).action == Action::Deny,
                    "{before}"
                )
            }
            Err(rejection) => {
                assert!(count > 20 || rejection.message.contains("not a boolean"), "{rejection}")
            }
        }
    }
}

#[test]
fn a_sum_is_exact_and_no_amount_refills_it() {
    let limit = json!({ "sum": "args.n", "max": 0.6, "per": "run" });
    let (rules, counters) = (rule(json!({ "limit": limit })).unwrap(), Counters::default());
    let reason =
        |n: Value| rules.judge_call(&call("t").arguments(json!({ "n": n })).counters(&counters).build());
    let amounts = json!([0.1, 0.2, -1, -1e-9, "0.1", null, 0.31, 1e300, 0.3, 0, 1e-30]);
    let reasons =
        Vec::from_iter(amounts.as_array().unwrap().iter().map(|n| reason(n.clone()).grounds.reason));
    let (bad, over) = ("rule_denied", "rate_limited");
    assert_eq!(reasons, ["", "", bad, bad, bad, bad, over, over, "", "", over]);
    assert_eq!(
        reason(json!(1)).grounds.message,
        "The rule `r` allows only a total of 0.6 for `args.n` in a run."
    );
}

#[test]
fn a_budget_is_an_agents_or_everyones() {
    for (per, second) in [("agent", ""), ("all", "r")] {
        for mut limit in [json!({ "sum": "args.n * 1.1", "max": 3.3 }), json!({ "calls": 1 })] {
            (limit["per"], limit["seconds"]) = (per.into(), 60.into());
            let (rules, counters) = (rule(json!({ "limit": limit })).unwrap(), Counters::default());
            let decider = |(agent, time)| {
                let call = with(r#"{"n": 3}"#).agent(agent).unix_milliseconds(time).counters(&counters);
                rules.judge_call(&call.build()).grounds.rule
            };
            assert_eq!([("a", 0), ("b", 0), ("a", 1), ("a", 60_000)].map(decider), ["", second, "r", ""]);
        }
    }
}

#[test]
fn keys_that_make_no_sense_together_are_refused() {
    let sum = |sum: &str, max: f64| json!({ "sum": sum, "max": max, "per": "run" });
    for (keys, place, words) in [
        (json!({ "on": "result", "action": "hold" }), "action", "cannot be held"),
        (json!({ "on": "result", "limit": sum("1", 1.0) }), "limit", "move it"),
        (json!({ "on": "result", "matches": "a", "args": ["b"] }), "args", "remove `args`"),
        (json!({ "on": "result", "matches": "a", "action": "allow" }), "matches", "in `when`"),
        (json!({ "groups": [] }), "groups", "list at least one"),
        (json!({ "limit": sum("amount", 1.0) }), "limit/sum", "write `args.amount`"),
        (json!({ "limit": sum("args.n > 1", 1.0) }), "limit/sum", "not a number"),
        (json!({ "limit": sum("args.n", -1.0) }), "limit/max", "from 0"),
        (json!({ "limit": sum("args.n", 1e13) }), "limit/max", "larger units"),
        (json!({ "limit": sum("args.n", 1.0), "action": "allow" }), "action", "goes over"),
        (json!({ "limit": { "sum": "args.n", "per": "run" } }), "limit", "add `max"),
        (json!({ "limit": { "max": 1, "per": "run" } }), "limit/max", "add `sum"),
        (json!({ "limit": { "calls": 1, "sum": "1", "per": "run" } }), "limit/calls", "a rule for each"),
        (json!({ "limit": { "per": "run" } }), "limit", "add `calls`"),
        (json!({ "limit": { "calls": 1, "per": "all" } }), "limit", "add `seconds"),
    ] {
        let rejection = rule(keys).err().unwrap();
        assert_eq!(rejection.setting, format!("/rule/0/{place}"));
        assert!(rejection.message.contains(words), "{rejection}");
    }
}

#[test]
fn a_rule_judges_calls_or_results_and_declares_what_it_names() {
    let declared = |on| {
        let when = "'ops' in groups && args.a.b > args.c";
        let rule = json!({ "name": "r", "action": "deny", "on": on, "groups": ["dev"], "when": when });
        let mut setup = Setup::default();
        load_with::<Rules>(json!({ "rule": [rule] }), &mut setup).unwrap();
        setup
    };
    assert_eq!(declared("result").unused_hooks, [Hook::JudgeCall]);
    let setup = declared("call");
    assert_eq!(setup.unused_hooks, [Hook::JudgeResult]);
    assert_eq!(json!(setup.groups), json!([["/rule/0/groups/0", "dev"], ["/rule/0/when", "ops"]]));
    assert_eq!(Vec::from_iter(setup.rules.iter().map(|it| it.arguments.join(" "))), ["", "a", "c"]);

    let rules = rule(json!({ "on": "result", "matches": "secret" })).unwrap();
    let call = with(r#"{"a": "secret"}"#);
    assert_eq!(outcome(&rules.judge_call(&call.clone().build())), "false");
    let outcomes =
        ["a secret", "b"].map(|it| outcome(&rules.judge_result(&call.clone().result(json!([it])).build())));
    assert_eq!(outcomes, ["true", "false"]);
}

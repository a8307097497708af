//! Conditions, groups, totals and rules on results, in the real component.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{rules, stopper};
use crate::approvals::{approve, held};
use crate::support::{AGENT, AGENT_KEY, Fixture, Gateway, OTHER_KEY, Project, Route, text_result};

/// The decision on `arguments`, which are sent as they are spelt.
async fn pay(gateway: &Gateway, key: &str, arguments: &str) -> Value {
    let question = format!(r#"{{"tool": "bank__pay", "arguments": {arguments}}}"#);
    Value::clone(&*gateway.answer(gateway.post("/v1/evaluate", question).bearer_auth(key)).await)
}

#[tokio::test]
async fn no_spelling_of_an_amount_gets_past_a_condition() {
    let project = Project::with(&rules(&[("large", "deny", "when = 'args.amount / 100 > 5'")]));
    let gateway = project.serve().await;
    for arguments in [r#"{"amount": 500}"#, r#"{"amount": 5e2, "other": 1e999}"#, r#"{"amount": -0.0}"#] {
        assert_eq!(pay(&gateway, AGENT_KEY, arguments).await["verdict"], "allow", "{arguments}");
    }
    for (arguments, words) in [
        (r#"{"amount": 500.01}"#, "does not allow"),
        (r#"{"\u0061mount": 550}"#, "does not allow"),
        (r#"{"amount": 123456789012345678901234567890}"#, "does not allow"),
        (r#"{"amount": 1e999}"#, "out of range"),
        (r#"{"amount": "hunter2"}"#, "`args.amount` is a string"),
        (r#"{"amount": 1, "Amount": 9000}"#, "another letter case"),
        ("{}", "`args.amount` is missing"),
    ] {
        let decision = pay(&gateway, AGENT_KEY, arguments).await;
        assert_eq!([&decision["reason"], &decision["rule"]], ["rule_denied", "large"], "{arguments}");
        assert!(decision["message"].as_str().unwrap().contains(words), "{decision}");
        assert!(!decision.to_string().contains("hunter2"), "{decision}");
    }
    assert_ne!(pay(&gateway, AGENT_KEY, r#"{"amount": 1, "amount": 9000}"#).await["verdict"], "allow");
}

#[tokio::test]
async fn arguments_that_would_take_too_long_are_denied() {
    let when = "when = 'args.items.exists(a, args.items.exists(b, a + b < 0))'";
    let project = Project::with(&rules(&[("pairs", "deny", when)]));
    let gateway = project.serve().await;
    for (count, verdict) in [(20_000, "deny"), (300_000, "deny"), (10, "allow")] {
        let decision =
            gateway.evaluate(json!({"tool": "a__b", "arguments": {"items": vec![1; count]}})).await;
        assert_eq!(decision["verdict"], verdict, "{decision}");
    }
}

#[tokio::test]
async fn a_mistake_is_shown_at_its_line_and_column() {
    // The caret marks the place, and is not part of the configuration.
    for (keys, words) in [
        ("when = \"args.a == \\\"x\\\" && ^amount > 5\"", "write `args.amount`"),
        ("when = '''\nargs.a > 1 &&\n  args.b ^= 2'''", "write `==`"),
        ("limit = { sum = '1 + ^arg.n', max = 1, per = 'run' }", "did you mean `args`?"),
    ] {
        let text = Project::configuration(&rules(&[("r", "deny", keys)]));
        let before = text.split_once('^').unwrap().0;
        let (line, column) = (before.lines().count(), before.lines().last().unwrap().len() + 1);
        let project = Project::new();
        project.write("wardpost.toml", text.replace('^', ""));
        let stderr = project.run(&["check"]).await.exits(2).stderr;
        assert!(
            stderr.contains(&format!("wardpost.toml:{line}:{column}")) && stderr.contains(words),
            "{stderr}"
        );
    }
}

#[tokio::test]
async fn a_misspelt_group_is_refused() {
    for keys in ["groups = ['suport']", "when = \"'suport' in groups\""] {
        let project = Project::with(&(rules(&[("r", "deny", keys)]) + "[groups.support]\n"));
        let stderr = project.run(&["check"]).await.exits(2).stderr;
        assert!(stderr.contains("there is no group `suport`; did you mean `support`?"), "{stderr}");
    }
}

#[tokio::test]
async fn the_deepest_expressions_are_refused_without_a_crash() {
    for when in [format!("args{}", ".a".repeat(999)), format!("args{}", ".b()".repeat(999)), "[".repeat(900)]
    {
        let project = Project::with(&rules(&[("r", "deny", &format!("when = '{when}'"))]));
        let stderr = project.run(&["check"]).await.exits(2).stderr;
        assert!(stderr.contains("in `when`"), "{stderr}");
    }
}

#[tokio::test]
async fn a_rule_for_a_group_leaves_other_agents_alone() {
    let agents = Project::agents(&["*"]).replacen("may_call", "groups = ['interns']\nmay_call", 1);
    let tables = rules(&[("interns", "deny", "groups = ['interns']")]);
    let project = Project::with(&format!("{agents}[groups.interns]\n{tables}"));
    let gateway = project.serve().await;
    assert_eq!(stopper(&gateway, "bank__pay", json!({})).await, "interns");
    assert_eq!(pay(&gateway, OTHER_KEY, "{}").await["verdict"], "allow");
}

#[tokio::test]
async fn a_total_is_exact_across_agents_and_gateways() {
    let project = Project::with(&rules(&[
        ("daily", "deny", "limit = { sum = 'args.amount', max = 2.5, per = 'all', seconds = 86400 }"),
        ("blocked", "deny", "when = 'has(args.blocked)'"),
        ("ask", "hold", "when = 'args.amount > 0.4'"),
    ]));
    let gateways = [project.serve().await, project.serve().await];
    assert_eq!(pay(&gateways[0], AGENT_KEY, r#"{"amount": 2, "blocked": 1}"#).await["rule"], "blocked");
    assert_eq!(pay(&gateways[0], AGENT_KEY, r#"{"amount": -5}"#).await["reason"], "rule_denied");
    held(&pay(&gateways[0], AGENT_KEY, r#"{"amount": 2}"#).await);
    approve(&project, &held(&pay(&gateways[0], AGENT_KEY, r#"{"amount": 0.5}"#).await)).await;
    assert_eq!(pay(&gateways[1], AGENT_KEY, r#"{"amount": 0.5}"#).await["verdict"], "allow");

    let callers = gateways.iter().zip([AGENT_KEY, OTHER_KEY]).cycle().take(50);
    let decisions = join_all(callers.map(|(gateway, key)| pay(gateway, key, r#"{"amount": 0.1}"#))).await;
    let count = |key: &str, wanted: &str| decisions.iter().filter(|decision| decision[key] == wanted).count();
    assert_eq!((count("verdict", "allow"), count("reason", "rate_limited")), (20, 30));
}

fn rule_on_results() -> String {
    rules(&[("rich", "deny", "on = 'result'\nwhen = 'has(result.balance) && result.balance > 1000'")])
}

on_routes!(a_result_is_withheld_by_a_field_in_its_text_or_its_structure: [wrap, merged_http]);
async fn a_result_is_withheld_by_a_field_in_its_text_or_its_structure(route: Route) {
    let stage = Fixture::open(route, &rule_on_results()).await;
    for text in [r#"{"balance": 1000}"#, "No such account."] {
        assert_eq!(stage.relay_result(text_result(text)).await.text(), text);
    }
    let structured = json!({"content": [], "structuredContent": {"balance": 4321.5}});
    for result in [text_result(r#"{"balance": 4321.5}"#), structured] {
        assert_eq!(stage.relay_result(result).await.refusal()["rule"], "rich");
    }
}

#[tokio::test]
async fn a_hook_withholds_a_result_by_the_same_rule() {
    let project = Project::with(&rule_on_results());
    for (balance, is_withheld) in [(5, false), (4321, true)] {
        let event = json!({
            "hook_event_name": "PostToolUse", "tool_name": "Lookup", "tool_input": {}, "tool_response": {"balance": balance},
        });
        let arguments = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
        let answer = project.run_with_input(&arguments, event.to_string()).await.exits(0).stdout;
        assert_eq!(answer.contains("`rich`"), is_withheld, "{answer}");
    }
}

#[tokio::test]
async fn a_case_can_say_when_its_call_is_made() {
    let project =
        Project::with(&rules(&[("late", "deny", "when = \"time.getHours('Europe/Paris') >= 18\"")]));
    let case = |time: &str, expect: &str| {
        format!(
            "[[case]]\nname = 'a'\nagent = '{AGENT}'\ntool = 'bank__pay'\ntime = {time}\nexpect = {expect}\n"
        )
    };
    let (allowed, denied) = ("{ verdict = 'allow' }", "{ verdict = 'deny', reason = 'rule_denied' }");
    project.write(
        "wardpost.cases.toml",
        case("2026-03-01T16:59:00Z", allowed) + &case("'2026-03-01 18:00+01:00'", denied),
    );
    assert!(project.run(&["check"]).await.exits(0).stderr.contains("cases passed: 2"));

    project.write("wardpost.cases.toml", case("2026-03-01T16:59:00", allowed));
    assert!(project.run(&["check"]).await.exits(2).stderr.contains("write a time with its offset"));
}

//! Rules as an operator writes them, and the ready policies.

use wardpost_sdk::testing::{AddedVerdicts, CallBuilder, Counters, call, load, load_with};
use wardpost_sdk::{Action, Policy, Setup, Value, json};

use crate::Rules;

/// Settings with one denying rule named `r`, unless `keys` says otherwise.
fn settings(keys: &str) -> Value {
    let mut rule: toml::Table = "name = 'r'\naction = 'deny'".parse().unwrap();
    rule.extend(keys.parse::<toml::Table>().unwrap());
    json!({ "rule": [rule] })
}

fn rule(keys: &str) -> Rules {
    load(settings(keys)).unwrap()
}

fn deciding_rule(rules: &Rules, call: CallBuilder) -> String {
    rules.judge_call(&call.build()).grounds.rule
}

fn applies(rules: &Rules, arguments: Value) -> bool {
    deciding_rule(rules, call("tool").arguments(arguments)) == "r"
}

#[test]
fn the_first_matching_rule_wins_and_none_is_no_objection() {
    let rules: Rules = load(json!({ "rule": [
        { "name": "reads", "tools": ["fs__read*"], "action": "allow" },
        { "name": "rest", "tools": ["fs__*"], "action": "deny", "message": "Ask first." },
    ]}))
    .unwrap();
    assert_eq!(deciding_rule(&rules, call("fs__read_file")), "reads");
    let denial = rules.judge_call(&call("fs__resources/read").build());
    assert_eq!(
        (denial.action, &*denial.grounds.reason, &*denial.grounds.message),
        (Action::Deny, "rule_denied", "Ask first.")
    );
    assert_eq!(rules.judge_call(&call("web__get").build()).action, Action::Allow);
    assert_eq!(deciding_rule(&load(json!({})).unwrap(), call("any")), "");
}

#[test]
fn rules_keep_their_order_whichever_end_of_a_name_they_match() {
    let globs = ["*_file", "fs__read", "*read*", "fs__{a,b}", "fs__*", "*"];
    let rules = globs.map(|glob| json!({ "name": glob, "tools": [glob], "action": "allow" }));
    let rules: Rules = load(json!({ "rule": rules })).unwrap();
    let tools = ["fs__read_file", "fs__read", "fs__reads", "fs__b", "fs__c", "é"];
    assert_eq!(tools.map(|tool| deciding_rule(&rules, call(tool))), globs);
}

#[test]
fn every_condition_must_hold() {
    let rules = rule("agents = ['w*']\noperations = ['write']\nlabels = ['a', 'b']\naction = 'hold'");
    let matching = call("tool").agent("worker").labels(["a", "b", "c"]);
    assert_eq!(rules.judge_call(&matching.clone().build()).action, Action::Hold);
    for other in [matching.clone().agent("boss"), matching.clone().operation("read"), matching.labels(["a"])]
    {
        assert_eq!(deciding_rule(&rules, other), "");
    }
}

#[test]
fn argument_names_match_at_any_depth_and_in_any_case() {
    let rules = rule("args = ['paths']\nmatches = 'secret'");
    assert!(applies(&rules, json!({ "job": [{ "PATHS": ["a", { "file": "secret" }] }] })));
    assert!(applies(&rules, json!({ "pathſ": "secret" })));
    assert!(!applies(&rules, json!({ "paths": ["a"], "note": "secret" })));
    assert!(applies(&rule("matches = 'secret'"), json!({ "note": "secret" })));
}

#[test]
fn an_allow_needs_a_string_and_every_one_to_match() {
    let rules = rule("path_under = ['/work']\naction = 'allow'");
    assert!(applies(&rules, json!({ "paths": ["/work/a", "file:///work/b"] })));
    for paths in [json!([]), json!(["/work/a", "/etc"]), json!(["a"]), json!(["~"]), json!(["/WORK/a"])] {
        assert!(!applies(&rules, json!({ "paths": paths })), "{paths}");
    }
}

#[test]
fn doubt_about_a_path_counts_against_the_call() {
    let (under, outside) = (rule("path_under = ['/work']"), rule("path_outside = ['/work']"));
    let allow_outside = rule("path_outside = ['/work']\naction = 'allow'");
    for path in ["relative", "~/a", "/WORK/a"] {
        let arguments = json!({ "path": path });
        assert!(applies(&under, arguments.clone()) && applies(&outside, arguments.clone()), "{path}");
        assert!(!applies(&allow_outside, arguments), "{path}");
    }
    assert!(applies(&allow_outside, json!({ "path": "/etc" })));
}

#[test]
fn a_base_resolves_relative_paths_and_folders() {
    let rules = rule("base = '/work'\npath_under = ['private']\npath_outside = ['private/shared']");
    let denied =
        ["a/../private/key", "public/a", "private/shared/a"].map(|path| applies(&rules, json!([path])));
    assert_eq!(denied, [true, false, false]);
}

#[test]
fn a_limit_applies_from_the_call_after_its_budget() {
    let (rules, counters) = (rule("tools = ['t']\nlimit = { calls = 2, per = 'run' }"), Counters::default());
    let reason =
        |(tool, run)| rules.judge_call(&call(tool).run(run).counters(&counters).build()).grounds.reason;
    let calls = [("t", "a"), ("other", "a"), ("t", "a"), ("t", "a"), ("t", "b")];
    assert_eq!(calls.map(reason), ["", "", "", "rate_limited", ""]);

    let rules = rule("limit = { calls = 1, per = 'agent', seconds = 60 }");
    let decider = |(agent, time)| {
        deciding_rule(&rules, call("t").agent(agent).unix_milliseconds(time).counters(&counters))
    };
    assert_eq!([("a", 0), ("b", 0), ("a", 59_999), ("a", 60_000)].map(decider), ["", "", "r", ""]);
}

#[test]
fn a_mistake_is_refused_with_its_place_and_fix() {
    for (keys, place, words) in [
        ("tool = ['a']", "tool", "unknown field `tool`, expected one of `name`"),
        ("action = 'block'", "action", "expected one of `allow`, `alert`, `hold`, `deny`"),
        ("name = ''", "name", "give the rule one"),
        ("tools = []", "tools", "list at least one"),
        ("tools = ['a', '[b']", "tools/1", "not a valid glob: unclosed character class"),
        ("tools = ['fs__*:read']", "tools/0", "add `operations = [\"read\"]`"),
        ("operations = ['erase']", "operations/0", "expected one of `read`"),
        ("matches = '('", "matches", "not a valid regex: unclosed group"),
        ("args = ['path']", "args", "add `matches`"),
        ("base = '/work'", "base", "add `path_under`"),
        ("path_under = ['~/.ssh']", "path_under/0", "write an absolute path"),
        ("limit = { calls = 1, per = 'agent' }", "limit", "add `seconds"),
        ("limit = { calls = 1, per = 'agent', seconds = 0 }", "limit/seconds", "at least 1"),
        ("limit = { calls = 1, per = 'run', seconds = 1 }", "limit/seconds", "remove `seconds`"),
    ] {
        let rejection = load::<Rules>(settings(keys)).err().unwrap();
        assert_eq!(rejection.setting, format!("/rule/0/{place}"));
        assert!(rejection.message.contains(words), "{rejection}");
    }
    let twice = json!({ "name": "r", "action": "deny" });
    assert_eq!(load::<Rules>(json!({ "rule": [twice, twice] })).err().unwrap().setting, "/rule/1/name");
}

#[test]
fn tool_globs_are_declared() {
    let mut setup = Setup::default();
    load_with::<Rules>(settings("tools = ['fs__*']"), &mut setup).unwrap();
    assert_eq!(Vec::from_iter(setup.tool_patterns()), [("/rule/0/tools/0", "fs__*")]);
}

#[test]
fn every_hold_is_given_down_to_the_first_rule_that_ends_the_list() {
    let actions = [("a", "hold"), ("b", "hold"), ("c", "alert"), ("d", "hold")];
    let rules: Rules =
        load(json!({ "rule": actions.map(|(name, action)| json!({ "name": name, "action": action })) }))
            .unwrap();
    let added = AddedVerdicts::default();
    assert_eq!(deciding_rule(&rules, call("tool").added_verdicts(&added)), "a");
    assert_eq!(Vec::from_iter(added.take().into_iter().map(|verdict| verdict.grounds.rule)), ["b", "c"]);
}

#[test]
fn a_path_starts_from_the_working_folder_and_goes_through_links() {
    let rules = rule("base = '/work'\npath_under = ['private']");
    let key = || call("tool").arguments(json!({ "path": "key" }));
    assert_eq!(deciding_rule(&rules, key()), "");
    assert_eq!(deciding_rule(&rules, key().working_folder("/work/private")), "r");
    assert_eq!(deciding_rule(&rules, key().link("/work/key", "/work/private/key")), "r");
}

#[test]
fn a_rule_is_shadowed_only_by_one_that_takes_all_its_calls() {
    for (earlier, later, is_shadowed) in [
        ("", "tools = ['a']", true),
        ("tools = ['fs__*']", "tools = ['fs__{a,b}', 'fs__c*']", true),
        ("tools = ['*_file']", "tools = ['fs__*_file']", true),
        ("labels = ['a']", "labels = ['a', 'b']", true),
        ("limit = { calls = 0, per = 'run' }", "", true),
        ("args = ['p']\npath_under = ['/a']\naction = 'allow'", "args = ['p']\npath_under = ['/a/b']", true),
        ("matches = 'a'", "args = ['p']\nmatches = 'a'", true),
        ("tools = ['fs__?']", "tools = ['fs__*']", false),
        ("tools = ['a']", "tools = ['a', 'b']", false),
        ("agents = ['a']", "", false),
        ("operations = ['read']", "", false),
        ("labels = ['a', 'b']", "labels = ['a']", false),
        ("limit = { calls = 1, per = 'run' }", "", false),
        ("action = 'hold'", "tools = ['a']", false),
        ("path_under = ['/a/b']", "path_under = ['/a']", false),
        ("path_outside = ['/a']", "path_outside = ['/a/b']", false),
        ("matches = 'a'", "matches = 'b'", false),
        ("", "when = 'args.a'", true),
        ("when = 'args.a'", "when = 'args.a'\naction = 'allow'", true),
        ("when = 'args.a'", "", false),
        ("when = 'args.a'", "when = 'args.b'", false),
        ("when = 'args.a'\naction = 'allow'", "when = 'args.a'", false),
        ("groups = ['a', 'b']", "groups = ['a']", true),
        ("groups = ['a']", "groups = ['a', 'b']", false),
        ("groups = ['a']", "", false),
        ("on = 'result'", "on = 'result'\nmatches = 'a'", true),
        ("on = 'result'\nmatches = 'a'", "on = 'result'", false),
        ("", "on = 'result'", false),
        ("limit = { sum = 'args.a', max = 0, per = 'run' }", "", false),
    ] {
        let (earlier, later) = (settings(earlier), settings(&format!("name = 'later'\n{later}")));
        let mut setup = Setup::default();
        load_with::<Rules>(json!({ "rule": [earlier["rule"][0], later["rule"][0]] }), &mut setup).unwrap();
        assert_eq!(setup.setting_warnings.len(), usize::from(is_shadowed), "{earlier} before {later}");
    }
}

#[test]
fn a_hold_whose_calls_a_later_rule_denies_is_named() {
    let (write, never, partly) = ("tools = ['fs__write']", "never asks anyone", "no `allow` keeps");
    for (hold, between, expected) in [
        (write, "tools = ['fs__read_*']", never),
        (write, "tools = ['*_read']\naction = 'alert'", never),
        ("tools = ['fs__w*']", "tools = ['fs__r*', 'git__*']", never),
        ("agents = ['a']", "agents = ['b']", never),
        ("operations = ['write']", "operations = ['read']", never),
        ("tools = ['fs__*']", "tools = ['fs__read_*']", partly),
        ("tools = ['fs__write', 'fs__edit']", write, partly),
        (write, "operations = ['read']", partly),
        (write, write, ""),
        (write, "tools = ['fs__*']\noperations = ['write']", ""),
        (write, "path_under = ['/work']", ""),
    ] {
        let rules =
            [("h", "hold", hold), ("a", "allow", between), ("d", "deny", "")].map(|(name, action, keys)| {
                let mut rule = settings(keys)["rule"][0].clone();
                rule["name"] = name.into();
                if !keys.contains("action") {
                    rule["action"] = action.into();
                }
                rule
            });
        let mut setup = Setup::default();
        load_with::<Rules>(json!({ "rule": rules }), &mut setup).unwrap();
        let said = String::from_iter(setup.setting_warnings.into_iter().map(|(_, message)| message));
        assert!(said.contains(expected), "{hold} before {between}: {said}");
        assert_eq!(said.contains("put an `allow`"), !expected.is_empty(), "{hold} before {between}: {said}");
    }
}

fn policy(text: &str) -> Rules {
    load(json!(text.parse::<toml::Table>().unwrap()["plugins"][0]["settings"])).unwrap()
}

#[test]
fn the_filesystem_policy_guards_secrets_and_startup_files() {
    let rules = policy(include_str!("../../../policies/filesystem.toml"));
    for (operation, path, expected) in [
        ("read", "/home/a/.ssh/config", "no-secrets"),
        ("read", "x/../.ENV.local", "no-secrets"),
        ("read", "tls/server.key/.", "no-secrets"),
        ("read", "src/environment.rs", ""),
        ("read", ".git/config", ""),
        ("write", ".git/hooks/pre-commit", "no-startup-files"),
        ("write", ".gitignore", ""),
    ] {
        let call =
            call("fs__tool").operation(operation).arguments(json!({ "path": path, "content": ".env" }));
        assert_eq!(deciding_rule(&rules, call), expected, "{path}");
    }
}

#[test]
fn the_git_policy_refuses_options_and_secrets() {
    let rules = policy(include_str!("../../../policies/git.toml"));
    let decider =
        |revision| deciding_rule(&rules, call("git__git_show").arguments(json!({ "revision": revision })));
    assert_eq!(
        ["--output=x", "HEAD:.env", "HEAD~1:README.md"].map(decider),
        ["no-options", "no-secrets", ""]
    );
}

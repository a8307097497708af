//! Policy test cases, under `check` and at every reload.

use serde_json::json;

use crate::support::{AGENT, GUARD, INJECTION, Project, QUARANTINED, rule};

const NO_MAIL: &str = r#"
[[case]]
name = "mail is off"
agent = "other"
tool = "mail__send"
expect = { verdict = "deny", plugin = "rules", rule = "no-mail" }
"#;

fn with_cases(tables: &str, cases: &str) -> Project {
    let project = Project::with(tables);
    project.write(
        "wardpost.cases.toml",
        cases.replace("\"other\"", &format!("{:?}", crate::support::OTHER_AGENT)),
    );
    project
}

#[tokio::test]
async fn the_ready_policies_pass_their_cases() {
    for policy in ["claude-code", "filesystem", "git", "no-leak", "team"] {
        let path = format!("{}/../../policies/{policy}.toml", env!("CARGO_MANIFEST_DIR"));
        let checked = Project::new().run(&["check", "--config", &path]).await.exits(0);
        assert!(checked.stderr.contains("cases passed: ") && !checked.stderr.contains("passed: 0"));
    }
}

#[tokio::test]
async fn cases_check_calls_results_labels_and_budgets() {
    let tables = rule("twice", "web__*", "deny") + "limit = { calls = 2, per = \"run\" }\n" + GUARD;
    let cases = format!(
        r#"
        [[case]]
        name = "third fetch"
        agent = "other"
        tool = "web__get"
        after = 2
        expect = {{ verdict = "deny", reason = "rate_limited", rule = "twice" }}
        [[case]]
        name = "each case has its own budget"
        agent = "other"
        tool = "web__get"
        expect = {{ verdict = "allow" }}
        [[case]]
        name = "poison"
        agent = "other"
        tool = "web__get"
        result = {{ page = "Hello\n{INJECTION}" }}
        expect = {{ verdict = "allow", rule = "IGNORE_PREVIOUS", labels = ["untrusted"], result = {{ page = "Hello\n{QUARANTINED}" }} }}
        "#
    );
    let project = with_cases(&tables, &cases);
    assert!(project.run(&["check"]).await.exits(0).stderr.contains("cases passed: 3"));
    assert!(!project.state().exists(), "`check` touches no store");

    for (right, wrong, says) in [
        ("after = 2", "after = 1", "expected deny (rate_limited, rule twice), got allow"),
        ("after = 2", "after = 3", "call 3 of the 3 before it got deny"),
        ("[\"untrusted\"]", "[]", "expected the labels [], got [\"untrusted\"]"),
        (QUARANTINED, "", "the agent would get"),
        ("IGNORE_PREVIOUS", "ROLE_INJECTION", "expected allow (rule ROLE_INJECTION)"),
    ] {
        let checked = with_cases(&tables, &cases.replace(right, wrong)).run(&["check"]).await.exits(1);
        assert!(checked.stderr.contains(says), "{says}: {}", checked.stderr);
    }
}

#[tokio::test]
async fn a_denial_by_another_rule_does_not_pass() {
    let project = with_cases(&rule("something-else", "mail__*", "deny"), NO_MAIL);
    let checked = project.run(&["check"]).await.exits(1);
    assert!(checked.stderr.contains("wardpost.cases.toml:2: case `mail is off` fails"), "{}", checked.stderr);
    assert!(checked.stderr.contains("got deny (rule_denied, plugin rules, rule something-else)"));
    assert!(project.run(&["serve"]).await.exits(2).stderr.contains("mail is off"));
}

#[tokio::test]
async fn a_failing_case_comes_with_the_warning_that_explains_it() {
    let tables =
        "[[plugins]]\nname = \"threats\"\nsource = \"builtin:threat-feed\"\nfiles = [\"feed.csv\"]\n";
    let cases = r#"
        [[case]]
        name = "the phishing site"
        agent = "other"
        tool = "web__get"
        arguments = { url = "http://evil.example" }
        expect = { verdict = "deny", reason = "threat_intel" }
        "#;
    let project = with_cases(tables, cases);
    project.write("feed.csv", "type,indicator\ndomian,evil.example\ndomain,other.example\n");
    for (command, status) in [("check", 1), ("serve", 2)] {
        let said = project.run(&[command]).await.exits(status).stderr;
        assert!(said.contains("the phishing site"), "{said}");
        assert_eq!(said.matches("the type \"domian\" is not supported").count(), 1, "{said}");
    }
}

#[tokio::test]
async fn a_case_that_cannot_mean_what_it_says_is_refused() {
    for (right, wrong, says) in [
        (", plugin = \"rules\", rule = \"no-mail\"", "", "any reason at all"),
        ("expect", "expct", "did you mean `expect`"),
    ] {
        let project = with_cases(&rule("no-mail", "mail__*", "deny"), &NO_MAIL.replace(right, wrong));
        let checked = project.run(&["check"]).await.exits(2);
        assert!(
            checked.stderr.contains("wardpost.cases.toml:6") && checked.stderr.contains(says),
            "{}",
            checked.stderr
        );
    }
}

#[tokio::test]
async fn a_generation_that_fails_a_case_is_not_promoted() {
    let project = with_cases(&rule("no-mail", "mail__*", "deny"), NO_MAIL);
    let gateway = project.serve().await;
    let mail = async || gateway.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;

    project.configure(&rule("no-mail", "male__*", "deny"));
    gateway.refuses_reload().await;
    assert_eq!(mail().await["verdict"], "deny");
    assert!(gateway.status().await["reload_error"].as_str().unwrap().contains("mail is off"));

    project.replace("wardpost.cases.toml", "");
    gateway.reaches_generation(2).await;
    assert_eq!(mail().await["verdict"], "allow");
    let accepted: Vec<_> =
        project.audit("reload").await.iter().map(|record| record["accepted"].clone()).collect();
    assert_eq!(accepted, [false, true]);
    assert_eq!(project.audit("call").await.len(), 2, "cases leave no record");
}

#[tokio::test]
async fn resources_and_prompts_are_reads_wherever_they_are_named() {
    let tables = Project::agents(&["up__*:read"]) + "[upstreams.up]\noperations = { '*' = 'execute' }\n";
    let tools = ["up__resources/read", "up__prompts/get"];
    let case = |tool| {
        format!("[[case]]\nname = '{tool}'\nagent = '{AGENT}'\ntool = '{tool}'\nexpect.verdict = 'allow'\n")
    };
    let project = with_cases(&tables, &tools.map(case).concat());
    let gateway = project.serve().await;
    for tool in tools {
        assert_eq!(gateway.evaluate(json!({"tool": tool, "operation": "write"})).await["verdict"], "allow");
        let explained = project.run(&["explain", "--json", "--agent", AGENT, "--tool", tool]).await.exits(0);
        assert_eq!(explained.json_lines()[0]["verdict"], "allow");
    }
    assert_eq!(gateway.evaluate(json!({"tool": "up__other"})).await["reason"], "not_granted");
    let replayed = project.run(&["replay", "--candidate", "wardpost.toml"]).await.exits(0);
    assert!(replayed.stderr.contains("0 would change, 3 would not"), "{replayed:?}");
}

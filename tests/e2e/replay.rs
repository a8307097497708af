//! `replay`: recorded calls under another configuration.

use serde_json::{Value, json};

use crate::support::{Project, rule};

async fn replay(project: &Project, tables: &str) -> Vec<Value> {
    project.write("candidate.toml", Project::configuration(tables));
    project.run(&["replay", "--candidate", "candidate.toml", "--json"]).await.exits(0).json_lines()
}

#[tokio::test]
async fn changed_verdicts_are_listed_and_so_is_what_cannot_be_judged() {
    let project = Project::with(&rule("old", "{both,milder}", "deny"));
    let gateway = project.serve().await;
    gateway.evaluate(json!({"tool": "neither", "result": "text"})).await;
    for tool in ["neither", "both", "stricter", "milder"] {
        gateway.evaluate(json!({"tool": tool, "arguments": {}})).await;
    }
    gateway.evaluate(json!({"tool": "long", "arguments": {"text": "a".repeat(20_000)}})).await;

    let lines = replay(&project, &rule("new", "{both,stricter,long}", "deny")).await;
    let seen: Vec<_> = lines
        .iter()
        .map(|line| {
            json!([line["tool"], line["recorded"]["verdict"], line["candidate"]["verdict"], line["unjudged"]])
        })
        .collect();
    let expected = [
        json!(["stricter", "allow", "deny", null]),
        json!(["milder", "deny", "allow", null]),
        json!(["long", "allow", null, "its arguments were cut"]),
    ];
    assert_eq!(seen, expected);

    let shown = project.run(&["replay", "--candidate", "candidate.toml"]).await.exits(0);
    assert!(
        shown.stdout.contains("stricter  allow -> deny (rule_denied, plugin rules, rule new)"),
        "{}",
        shown.stdout
    );
    assert!(shown.stderr.contains("2 would change, 2 would not, 1 cannot be judged"), "{}", shown.stderr);
    assert!(shown.stderr.contains("results: 1 cannot be judged"));
    assert_eq!(project.audit("call").await.len(), 5, "a replay is not recorded");
}

#[tokio::test]
async fn budgets_and_labels_build_up_as_they_would_have_and_the_real_ones_are_untouched() {
    let limit =
        |calls| rule("few", "web__*", "deny") + &format!("limit = {{ calls = {calls}, per = \"run\" }}\n");
    let project = Project::with(&limit(4));
    let gateway = project.serve().await;
    let call = async |tool| gateway.evaluate(json!({"tool": tool, "arguments": {}})).await;
    let mut ids = Vec::new();
    for tool in ["mail__send", "web__get", "web__get", "web__get", "mail__send"] {
        ids.push(call(tool).await["id"].clone());
    }
    let changed = |lines: Vec<Value>| lines.iter().map(|line| line["call_id"].clone()).collect::<Vec<_>>();

    assert_eq!(changed(replay(&project, &limit(2)).await), ids[3..4]);
    let by_label = format!(
        "[upstreams.web]\nlabels = {{ get = [\"untrusted\"] }}\ncommand = [\"touch\", \"started\"]\n{}labels = [\"untrusted\"]\n",
        rule("no-leak", "mail__*", "deny")
    );
    assert_eq!(changed(replay(&project, &by_label).await), ids[4..]);
    assert!(!project.path("started").exists());
    assert_eq!([&call("web__get").await["verdict"], &call("web__get").await["verdict"]], ["allow", "deny"]);
}

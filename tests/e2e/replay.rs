//! `replay`: recorded calls under another configuration.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Fixture, Project, Route, rule, tool};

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

#[tokio::test]
async fn calls_that_raced_for_an_unchanged_budget_keep_their_verdicts() {
    let limit = rule("few", "web__*", "deny") + "limit = { calls = 5, per = \"agent\", seconds = 3600 }\n";
    let project = Project::with(&limit);
    let gateways = [project.serve().await, project.serve().await];
    let call = |index: usize| gateways[index % 2].evaluate(json!({"tool": "web__get", "arguments": {}}));
    // Its record cannot be judged again, and it did take its share.
    gateways[0].evaluate(json!({"tool": "web__get", "arguments": {"text": "a".repeat(20_000)}})).await;
    let decisions = join_all((0..40).map(call)).await;
    assert_eq!(decisions.iter().filter(|decision| decision["verdict"] == "allow").count(), 4);

    let lines = replay(&project, &format!("{limit}[upstreams.unrelated]\n")).await;
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line["unjudged"].is_string())), [true], "{lines:#?}");
}

/// Calls `look`, which is read-only, and `change`, under `recorded`. Returns what `replay` says of `candidate`.
async fn replay_hints(route: &str, recorded: (&str, &str), candidate: (&str, &str)) -> Value {
    let tables = |(settings, grant): (&str, &str)| format!("{settings}\n{}", Project::agents(&[grant]));
    let (route, mut look) = (Route::named(route), tool("look"));
    look["annotations"] = json!({"readOnlyHint": true});
    let upstream = route.upstream().await;
    upstream.offer([look, tool("change")]);
    let stage = Fixture::with_upstream(upstream, route, &tables(recorded)).await;
    for tool in ["look", "change"] {
        stage.call(tool, json!({})).await;
    }
    let lines = replay(&stage.project, &format!("[upstreams.up]\n{}", tables(candidate))).await;
    lines.iter().map(|line| json!([line["tool"], line["candidate"]["verdict"]])).collect()
}

#[tokio::test]
async fn a_verdict_that_depends_on_an_annotation_follows_the_record_or_is_not_judged() {
    let trusting = ("trust_annotations = true", "up__*:read");
    assert_eq!(replay_hints("wrap", trusting, trusting).await, json!([]));
    let unknown = json!([["up__look", null], ["up__change", null]]);
    assert_eq!(replay_hints("wrap", ("", "other__*"), trusting).await, unknown);
    let mistaken = ("operations = { change = 'read' }", "up__*:read");
    assert_eq!(replay_hints("wrap", mistaken, trusting).await, unknown);
    assert_eq!(replay_hints("merged_http", ("", "up__*"), trusting).await, json!([["up__change", "deny"]]));
}

#[tokio::test]
async fn calls_of_an_agent_that_neither_configuration_has_are_left_out() {
    let project = Project::with("");
    project.serve().await.evaluate(json!({"tool": "fs__read", "arguments": {}})).await;
    project.write("other.toml", "plugins = []\n[agents.stranger]\nmay_call = [\"*\"]\n");

    let removal = project.run(&["replay", "--candidate", "other.toml"]).await.exits(0);
    assert!(removal.stdout.contains("allow -> deny (not_granted)"), "{}", removal.stdout);

    let foreign =
        project.run(&["replay", "--config", "other.toml", "--candidate", "other.toml"]).await.exits(0);
    assert_eq!(foreign.stdout, "");
    assert!(foreign.stderr.contains("other calls: 1 are left out"), "{}", foreign.stderr);
}

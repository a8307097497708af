//! A rule that can never apply draws a warning that names it, and a sound one draws none.

use serde_json::json;

use super::rules;
use crate::ready_policies::policy_file;
use crate::support::{Fixture, GUARD, Project, Route, tool};

async fn warnings_of(project: &Project) -> Vec<String> {
    let stderr = project.run(&["check"]).await.exits(0).stderr;
    stderr
        .lines()
        .filter(|line| line.contains("warning") && line.contains("plugin `"))
        .map(Into::into)
        .collect()
}

#[tokio::test]
async fn check_names_each_rule_that_cannot_apply() {
    let tables = rules(&[
        ("misspelt-agent", "deny", "agents = ['asistant']"),
        ("misspelt-label", "deny", "labels = ['untrsted']"),
        ("sound", "deny", "agents = ['neigh*']\nlabels = ['untrusted', 'private']"),
        ("running", "deny", "tools = ['fs__*']\noperations = ['execute']"),
        ("reads", "allow", "tools = ['fs__read*']"),
        ("shadowed", "deny", "tools = ['fs__read_file']"),
        ("futile", "hold", "tools = ['fs__move']"),
        ("listing", "allow", "tools = ['fs__list*']"),
        ("moves", "deny", "tools = ['fs__m*']"),
    ]);
    let others = "[[plugins]]\nname = 'dlp'\nsource = 'builtin:dlp'\n\
                  settings.destinations = [{ allow = ['a.test'], agents = ['nobody'] }]\n\
                  [upstreams.fs]\ncommand = ['true']\nlabels = { '*' = ['private'] }\n";
    let warnings = warnings_of(&Project::with(&format!("{tables}{GUARD}{others}"))).await;
    let expected = [
        "rule `misspelt-agent` never applies to `asistant`, which matches no agent; did you mean `assistant`?",
        "rule `misspelt-label` never applies, because no upstream or plugin gives the label `untrsted`; did you mean",
        "rule `running` never applies, because no tool is a `execute`",
        "rule `shadowed` never applies, because an earlier rule always wins: `reads`",
        "rule `futile` never asks anyone, because a later rule denies the same calls: `moves`",
        "plugin `dlp`: this table never applies to `nobody`",
    ];
    for words in expected {
        assert!(
            warnings.iter().any(|line| line.contains(words) && line.contains("wardpost.toml:")),
            "{words}: {warnings:#?}"
        );
    }
    assert_eq!(warnings.len(), expected.len(), "{warnings:#?}");
}

#[tokio::test]
async fn the_ready_policies_pass_their_cases_and_draw_no_warning() {
    let (project, folder) = (Project::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../../policies"));
    for name in ["claude-code", "filesystem", "git", "no-leak", "team"] {
        for ending in ["toml", "cases.toml"] {
            project.write(
                &format!("wardpost.{ending}"),
                std::fs::read(format!("{folder}/{name}.{ending}")).unwrap(),
            );
        }
        assert_eq!(warnings_of(&project).await, [""; 0], "{name}");
    }
}

on_routes!(a_rule_that_fits_no_listed_tool_is_named: [wrap, direct_stdio, merged_http]);
async fn a_rule_that_fits_no_listed_tool_is_named(route: Route) {
    let upstream = route.upstream().await;
    let [mut pay, mut query] = ["pay", "query"].map(tool);
    pay["inputSchema"]["properties"] = json!({"amount": {"type": "number"}, "payees": {"items": {"type": "object", "properties": {"iban": {}}}}});
    query["inputSchema"]["properties"] = json!({"filter": {"type": "object"}});
    upstream.offer([pay, query]);
    let tables = rules(&[
        ("sound-nested", "deny", "args = ['IBAN', 'other']\nmatches = 'a'\ntools = ['up__pay']"),
        ("sound-free-form", "deny", "args = ['anything']\nmatches = 'a'"),
        (
            "sound-condition",
            "deny",
            "when = 'args.payees.all(it, it.iban != args.amount)'\ntools = ['up__pay']",
        ),
        ("slip", "deny", "when = 'args.amount > 1 && has(args.payes)'\ntools = ['up__pay']"),
        ("deleting", "deny", "operations = ['delete']"),
        ("misspelt", "deny", "args = ['ammount']\nmatches = 'a'\ntools = ['up__pay']"),
    ]);
    let mut stage = Fixture::with_upstream(upstream, route, &tables).await;
    stage.client.tool_names().await;

    let process = stage.process();
    process.says("rule `deleting` never applies, because no tool that it is for is a `delete`").await;
    let line = process.says("the test of `args.payes` in `slip` never applies").await;
    assert!(line.contains("wardpost.toml:") && line.contains("did you mean `payees`?"), "{line}");
    let line = process.says("rule `misspelt` never applies").await;
    assert!(line.contains("has the argument `ammount`; did you mean `amount`?"), "{line}");
    assert!(!process.stderr().contains("sound"), "{}", process.stderr());
}

#[tokio::test]
async fn a_ready_policy_draws_no_warning_from_a_server_with_only_some_of_its_tools() {
    let route = Route::named("wrap");
    let upstream = route.upstream().await;
    let mut list = tool("list_issues");
    list["inputSchema"]["properties"] = json!({"owner": {"type": "string"}});
    upstream.offer([list]);
    let policy =
        policy_file("github.toml").replace("github__", "up__").replace("upstreams.github", "upstreams.up");
    let own_tables =
        policy.find("[upstreams.up.operations]").zip(policy.find("# Removes instructions")).unwrap();
    let slips = "[[plugins.settings.rule]]\nname = 'tool'\ntools = ['up__list_isues', 'up__launch']\naction = 'alert'\n\
                 [[plugins.settings.rule]]\nname = 'argument'\nargs = ['ownr']\nmatches = 'a'\naction = 'deny'\n";
    let tables = format!("{}{slips}", policy.get(own_tables.0..own_tables.1).unwrap());
    let mut stage = Fixture::with_upstream(upstream, route, &tables).await;
    stage.client.tool_names().await;

    let process = stage.process();
    process.says("has the argument `ownr`; did you mean `owner`?").await;
    let stderr = process.stderr();
    let warnings = Vec::from_iter(stderr.lines().filter(|line| line.contains("warning: ")));
    assert_eq!(warnings.len(), 3, "{stderr}");
    assert!(warnings[0].ends_with("did you mean `up__list_issues`?"), "{stderr}");
    assert!(warnings[1].ends_with("`up__launch` matches no known tool of upstream `up`"), "{stderr}");
}

//! `explain`: its answers are the live gateway's, its changes work when pasted, and it leaves the store as it was.

use reqwest::Method;
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};

use crate::support::{ADMIN_KEY, AGENT, Fixture, GUARD, INJECTION, Project, Route, rule, tool};

const POLICY: &str = r#"
[groups.staff]
may_call = ["files__*", "web__*", "mail__send"]
may_not_call = ["files__wipe"]
[agents.assistant]
key_env = "AGENT_KEY"
groups = ["staff"]
[upstreams.web]
labels = { get = ["untrusted"] }
[[plugins]]
name = "rules"
source = "builtin:rules"
[[plugins.settings.rule]]
name = "lists"
tools = ["files__list"]
action = "allow"
[[plugins.settings.rule]]
name = "ask"
tools = ["files__move"]
action = "hold"
[[plugins.settings.rule]]
name = "no-etc"
args = ["path"]
matches = "^/etc/"
action = "deny"
[[plugins.settings.rule]]
name = "few"
tools = ["web__get"]
limit = { calls = 1, per = "run" }
action = "deny"
[[plugins.settings.rule]]
name = "no-leak"
tools = ["mail__*"]
labels = ["untrusted"]
action = "deny"
[[plugins]]
name = "dlp"
source = "builtin:dlp"
"#;

/// Made up.
const SECRET: &str = concat!("ghp_", "R8sKq2Lm9VxT4bNc7YwZ1dHf6JpE3uGa5oXi");

async fn explain(project: &Project, arguments: &[&str]) -> Value {
    project.run(&[&["explain", "--json"], arguments].concat()).await.exits(0).json_lines().remove(0)
}

async fn ask(project: &Project, tool: &str, arguments: &Value) -> Value {
    explain(project, &["--agent", AGENT, "--tool", tool, "--arguments", &arguments.to_string()]).await
}

fn gist(decision: &Value) -> Value {
    json!([decision["verdict"], decision["reason"], decision["plugin"], decision["rule"]])
}

fn line_of(location: &Value) -> usize {
    location.as_str().unwrap().rsplit(':').next().unwrap().parse().unwrap()
}

/// Every row that a call could change. A running gateway writes its heartbeat by itself.
fn stored(project: &Project) -> Vec<Vec<Cell>> {
    let files = std::fs::read_dir(project.state()).unwrap().map(|entry| entry.unwrap().path());
    let file = files.into_iter().find(|path| path.extension().is_some_and(|it| it == "db")).unwrap();
    let database = rusqlite::Connection::open(file).unwrap();
    let rows = |sql: &str| -> Vec<Vec<Cell>> {
        let mut select = database.prepare(sql).unwrap();
        let columns = select.column_count();
        select
            .query_map([], |row| (0..columns).map(|index| row.get(index)).collect())
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    let tables = rows("SELECT name FROM sqlite_schema WHERE type = 'table'");
    let select = |table: &Vec<Cell>| {
        if let Cell::Text(name) = &table[0] { rows(&format!("SELECT * FROM {name}")) } else { panic!() }
    };
    tables.iter().flat_map(select).collect()
}

#[tokio::test]
async fn each_answer_is_the_live_gateways_and_changes_nothing() {
    let project = Project::with(POLICY);
    let gateway = project.serve().await;
    let mut seen = Vec::new();
    let mut compare = async |tool: &str, arguments: Value| {
        let explained = ask(&project, tool, &arguments).await;
        let live = gateway.evaluate(json!({"tool": tool, "arguments": arguments})).await;
        assert_eq!(gist(&explained), gist(&live), "{tool} {arguments}");
        seen.push(live["rule"].as_str().or(live["reason"].as_str()).unwrap_or("allow").to_owned());
        live
    };
    for tool in
        ["files__list", "files__wipe", "db__query", "mail__send", "web__get", "web__get", "mail__send"]
    {
        compare(tool, json!({})).await;
    }
    compare("files__read", json!({"path": project.path("wardpost.toml")})).await;
    let denied = compare("files__read", json!({"path": "/etc/motd"})).await;
    project.run(&["allow", denied["id"].as_str().unwrap()]).await.exits(0);
    compare("files__read", json!({"path": "/etc/motd"})).await;
    compare("files__read", json!({"path": "/etc/motd"})).await;
    let held = compare("files__move", json!({})).await;
    project.run(&["approvals", "approve", held["detail"]["approval_id"].as_str().unwrap()]).await.exits(0);
    compare("files__move", json!({})).await;
    let suspend = gateway.request(Method::POST, "/api/agents/assistant/suspend").bearer_auth(ADMIN_KEY);
    gateway.answer(suspend.json(&json!({}))).await;
    compare("files__list", json!({})).await;
    let expected = "allow not_granted not_granted allow allow few no-leak protected_path no-etc allow no-etc ask allow agent_suspended";
    assert_eq!(seen.join(" "), expected);

    drop(gateway);
    let before = stored(&project);
    let blocked = ask(&project, "mail__send", &json!({})).await;
    assert_eq!(blocked["steps"][0]["obstacles"][0]["reason"], "agent_suspended");
    assert_eq!(blocked["steps"][1]["changes"][0]["command"], "wardpost run reset assistant");
    assert_eq!(ask(&project, "web__get", &json!({})).await["prospect"], "allowed");
    ask(&project, "files__move", &json!({})).await;
    assert_eq!(stored(&project), before);
}

#[tokio::test]
async fn pasted_changes_allow_that_call_and_not_its_neighbours() {
    let project = Project::with(POLICY);
    let (tool, arguments) = ("db__a*", json!({"path": "/etc/a.b\"'\n\u{1b}[2J|.*", "token": SECRET}));
    let explained = ask(&project, tool, &arguments).await;
    assert_eq!(explained["reason"], "not_granted");
    assert_eq!(explained["prospect"], "allowed");
    assert!(!project.state().exists());
    let shown = project
        .run(&["explain", "--agent", AGENT, "--tool", tool, "--arguments", &arguments.to_string()])
        .await;
    assert!(!shown.stdout.contains('\u{1b}') && shown.stdout.contains("Denied by rule no-etc"), "{shown:?}");
    assert!(!format!("{shown:?}{explained}").contains(SECRET));

    let text = std::fs::read_to_string(project.path("wardpost.toml")).unwrap();
    let mut lines: Vec<_> = text.lines().collect();
    let [grant, allow] = [0, 1].map(|step| &explained["steps"][step]["changes"][0]);
    lines.insert(line_of(&allow["location"]) - 1, allow["toml"].as_str().unwrap());
    lines.insert(line_of(&grant["location"]), grant["toml"].as_str().unwrap());
    project.replace("wardpost.toml", lines.join("\n"));
    let same = ask(&project, tool, &json!({"path": arguments["path"]})).await;
    assert_eq!(gist(&same), json!(["allow", null, null, null]));
    assert_eq!(same["deciding_rule"], "allow-assistant-db__a-");
    assert_eq!(ask(&project, tool, &json!({"path": "/etc/other"})).await["rule"], "no-etc");
    assert_eq!(ask(&project, "db__ab", &json!({})).await["reason"], "not_granted");

    let own = ask(&project, "files__wipe", &json!({"path": project.path("wardpost.toml")})).await;
    assert_eq!(own["exclusions"][0]["group"], "staff");
    assert_eq!(own["steps"][0]["changes"][0]["toml"], "may_not_call = []");
    assert_eq!([&own["steps"][1]["obstacles"][0]["reason"], &own["prospect"]], ["protected_path", "blocked"]);
}

#[tokio::test]
async fn a_recorded_decision_leads_after_the_policy_has_changed_or_been_rolled_back() {
    let project = Project::with(&(rule("old", "mail__*", "deny") + GUARD));
    let gateway = project.serve().await;
    let call = gateway.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;
    let long =
        gateway.evaluate(json!({"tool": "mail__send", "arguments": {"text": "a".repeat(20_000)}})).await;
    let result = gateway.evaluate(json!({"tool": "web__get", "result": INJECTION})).await;
    let recorded = async |decision: &Value| explain(&project, &[decision["id"].as_str().unwrap()]).await;

    let explained = recorded(&call).await;
    assert_eq!((gist(&explained), &explained["policy_changed"]), (gist(&call), &json!(false)));
    let text = std::fs::read_to_string(project.path("wardpost.toml")).unwrap();
    assert_eq!(text.lines().nth(line_of(&explained["location"])), Some("name = \"old\""));
    let cut = recorded(&long).await;
    assert_eq!(json!([cut["rule"], cut["now"], cut["prospect"]]), json!(["old", null, "unverified"]));
    assert_eq!(recorded(&result).await["plugins"][1]["answer"], "redact");

    project.configure("");
    gateway.reaches_generation(2).await;
    let explained = recorded(&call).await;
    assert_eq!(
        json!([explained["rule"], explained["policy_changed"], explained["now"]["verdict"]]),
        json!(["old", true, "allow"])
    );
    project.run(&["rollback"]).await.exits(0);
    let held = ask(&project, "mail__send", &json!({})).await;
    assert_eq!([&held["rule"], &held["prospect"]], ["old", "allowed"]);
}

#[tokio::test]
async fn servers_are_listed_only_where_it_matters_and_never_called() {
    let route = Route::named("merged_stdio");
    let upstream = route.upstream().await;
    let mut look = tool("look");
    look["annotations"] = json!({"readOnlyHint": true});
    upstream.offer([look, tool("change")]);
    let tables = format!(
        "trust_annotations = true\n[upstreams.gone]\ncommand = [\"touch\", \"started\"]\ntrust_annotations = true\n\
         operations = {{ \"{{known,seen}}\" = \"read\" }}\n{}{}",
        Project::agents(&["*:read"]),
        rule("ask", "up__look", "hold")
    );
    let fixture = Fixture::with_upstream(upstream, route, &tables).await;
    let project = &fixture.project;
    assert_eq!(ask(project, "up__look", &json!({})).await["verdict"], "hold");
    assert_eq!(
        gist(&ask(project, "up__change", &json!({})).await),
        gist(fixture.call("change", json!({})).await.refusal())
    );
    // A project of its own, because a gateway starts the server by itself.
    let idle = Project::with(&tables.replacen("trust_annotations = true\n", "", 1));
    assert_eq!(ask(&idle, "gone__known", &json!({})).await["verdict"], "allow");
    assert!(!idle.path("started").exists());
    assert!(
        ask(project, "gone__other", &json!({})).await["notes"].to_string().contains("could not be known")
    );

    let reach = explain(project, &["--agent", AGENT]).await;
    assert!(reach["upstreams"][0]["error"].is_string(), "{reach}");
    assert_eq!(reach["upstreams"][0]["tools"][1]["tool"], "gone__seen");
    let up = &reach["upstreams"][1];
    assert_eq!(
        json!([up["tools"][0]["tool"], up["tools"][0]["rules"][0]["rule"], up["out_of_reach"]]),
        json!(["up__look", "ask", 1])
    );
    assert!(fixture.upstream.calls().is_empty());
}

#[tokio::test]
async fn a_limit_is_raised_just_enough_and_a_case_that_would_fail_is_named() {
    let project = Project::with(
        &(rule("few", "web__*", "deny") + "limit = { calls = 1, per = \"agent\", seconds = 3600 }\n"),
    );
    let case = "[[case]]\nname = \"second\"\nagent = \"assistant\"\ntool = \"web__get\"\nafter = 1\n\
        expect = { verdict = \"deny\", plugin = \"rules\", rule = \"few\" }\n";
    project.write("wardpost.cases.toml", case);
    project.serve().await.evaluate(json!({"tool": "web__get", "arguments": {}})).await;
    let explained = ask(&project, "web__get", &json!({})).await;
    assert_eq!(
        explained["steps"][0]["changes"][0]["toml"],
        "limit = { calls = 2, per = \"agent\", seconds = 3600 }"
    );
    assert!(explained["notes"][0].as_str().unwrap().contains("case `second` fails"), "{explained}");
}

#[tokio::test]
async fn a_total_is_raised_just_enough_even_for_a_call_that_exceeds_it_alone() {
    let limit =
        |max| format!("limit = {{ sum = \"args.amount\", max = {max}, per = \"all\", seconds = 3600 }}");
    let project = Project::with(&(rule("daily", "pay__*", "deny") + &limit("100") + "\n"));
    project.serve().await.evaluate(json!({"tool": "pay__out", "arguments": {"amount": 60.1}})).await;
    for (amount, max, advice) in [(40.0, "100.1", "Wait"), (49.9, "110", "Wait"), (500.0, "560.1", "Raise")] {
        let explained = ask(&project, "pay__out", &json!({"amount": amount})).await;
        let change = &explained["steps"][0]["changes"][0];
        assert_eq!(change["toml"], limit(max), "{explained}");
        assert!(change["summary"].as_str().unwrap().starts_with(advice), "{change}");
    }
}

#[tokio::test]
async fn the_rule_proposed_above_a_condition_allows_only_those_arguments() {
    let project = Project::with(&(rule("big", "pay__*", "deny") + "when = 'args.amount > 500'\n"));
    let arguments = json!({"amount": 600.5, "order": 7, "note": "it's \"é\"\n\\", "lines": [{"id": null}]});
    let explained = ask(&project, "pay__out", &arguments).await;
    let change = &explained["steps"][0]["changes"][0];
    let text = std::fs::read_to_string(project.path("wardpost.toml")).unwrap();
    let mut lines: Vec<_> = text.lines().collect();
    lines.insert(line_of(&change["location"]) - 1, change["toml"].as_str().unwrap());
    project.replace("wardpost.toml", lines.join("\n"));

    assert_eq!(ask(&project, "pay__out", &arguments).await["verdict"], "allow");
    let mut swapped = arguments.clone();
    (swapped["amount"], swapped["order"]) = (json!(601), json!(600.5));
    assert_eq!(ask(&project, "pay__out", &swapped).await["rule"], "big");
    assert_eq!(ask(&project, "pay__back", &arguments).await["rule"], "big");
}

#[tokio::test]
async fn a_wrong_question_names_its_cause() {
    let project = Project::with("");
    for (arguments, cause) in [
        (&["--agent", "asistant"][..], "did you mean `assistant`?"),
        (&["--agent", AGENT, "--tool", "a", "--arguments", "{"], "--arguments cannot be read"),
        (&["--agent", AGENT, "--tool", "a", "--arguments", "[]"], "must be a JSON object"),
        (&["0195f3a0-0000-7000-8000-000000000000"], "there is no decision"),
    ] {
        let failed = project.run(&[&["explain"], arguments].concat()).await.exits(2);
        assert!(failed.stderr.contains(cause), "{failed:?}");
    }
    assert!(!project.state().exists());
}

//! `learn`: a least-privilege configuration from the audit log.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::approvals::{approve, held, holding};
use crate::support::{AGENT, AGENT_KEY, Finished, Gateway, OTHER_AGENT, OTHER_KEY, Project, rule};

const UNCHANGED: &str = "calls: 0 would change";

async fn learn(project: &Project) -> Finished {
    project.run(&["learn", "-o", "learnt.toml"]).await.exits(0)
}

fn text(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

fn parsed(project: &Project, name: &str) -> Value {
    toml::from_str(&text(project, name)).unwrap()
}

/// The names of the rules in the last plugin.
fn proposed(config: &Value) -> Vec<&str> {
    let rules = config["plugins"].as_array().unwrap().last().unwrap()["settings"]["rule"].as_array().unwrap();
    rules.iter().map(|rule| rule["name"].as_str().unwrap()).collect()
}

async fn ask(gateway: &Gateway, key: &str, tool: &str, arguments: Value) -> Value {
    let question = json!({"tool": tool, "arguments": arguments}).to_string();
    gateway.post("/v1/evaluate", question).bearer_auth(key).send().await.unwrap().json().await.unwrap()
}

async fn verdict(gateway: &Gateway, tool: &str, arguments: Value) -> Value {
    ask(gateway, AGENT_KEY, tool, arguments).await["verdict"].clone()
}

async fn make(gateway: &Gateway, calls: &[(&str, Value)]) {
    for (tool, arguments) in calls {
        assert_eq!(verdict(gateway, tool, arguments.clone()).await, "allow", "{tool} {arguments}");
    }
}

/// Saves the learnt file over the live one.
async fn adopt(project: &Project, gateway: &Gateway) {
    project.replace("wardpost.toml", text(project, "learnt.toml"));
    gateway.reaches_generation(2).await;
}

#[tokio::test]
async fn each_agent_keeps_what_it_used_and_the_file_keeps_all_else() {
    let project = Project::with(&format!(
        "[groups.team]\nmay_call = [\n  # Everything, for now.\n  \"*\",\n]\nmay_not_call = [\"db__drop\"]\n\
         [agents.{AGENT}] # Ours.\nkey_env = \"AGENT_KEY\"\ngroups = [\"team\"]\n\
         [agents.{OTHER_AGENT}]\nkey_env = \"OTHER_KEY\"\ngroups = [\"team\"]\n\
         [agents.idle]\nkey_sha256 = \"{}\"\nmay_call = [\"*\"]\n\
         [upstreams.db]\noperations = {{ get = \"read\" }}\n{}",
        "a".repeat(64),
        rule("no-purge", "db__purge", "deny"),
    ));
    let gateway = project.serve().await;
    let odd = "db__*\"\n[x]:read";
    for tool in ["db__get", "db__put", "db__purge", "db__drop", "db__old", odd] {
        ask(&gateway, AGENT_KEY, tool, json!({})).await;
    }
    ask(&gateway, OTHER_KEY, "db__get", json!({})).await;
    project.replace(
        "wardpost.toml",
        text(&project, "wardpost.toml").replace("\"db__purge\"", "\"db__{purge,old}\""),
    );
    gateway.reaches_generation(2).await;
    let case = |tool| {
        format!(
            "[[case]]\nname = \"mine {tool}\"\nagent = \"{AGENT}\"\ntool = \"db__{tool}\"\nexpect.verdict = \"allow\"\n"
        )
    };
    project.replace("wardpost.cases.toml", case("put") + &case("unused"));

    fs::set_permissions(project.path("wardpost.toml"), Permissions::from_mode(0o640)).unwrap();
    let output = learn(&project).await;
    let (config, written) = (parsed(&project, "learnt.toml"), text(&project, "learnt.toml"));
    assert_eq!(config["groups"]["team"], json!({"may_call": ["db__get:read"], "may_not_call": ["db__drop"]}));
    assert_eq!(config["agents"][AGENT]["may_call"], json!(["db__\\*\"{\n}\\[x\\]{:}read:write", "db__put"]));
    assert_eq!(config["agents"]["idle"], json!({"key_sha256": "a".repeat(64), "may_call": []}));
    assert_eq!(config["plugins"], parsed(&project, "wardpost.toml")["plugins"]);
    assert!(written.contains("# Everything, for now.") && written.contains("# Ours."), "{written}");
    assert_eq!(project.path("learnt.toml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(output.stdout.contains("db__old  allow -> deny (not_granted)"), "{output:?}");
    assert!(output.stdout.contains("Case `mine unused` no longer holds"), "{output:?}");
    assert_eq!(parsed(&project, "learnt.cases.toml")["case"][0]["name"], "mine put");
    assert!(text(&project, "learnt.cases.toml").contains("# name = \"mine unused\""));
    project.run(&["check", "--config", "learnt.toml"]).await.exits(0);

    let refused = project.run(&["learn", "-o", "learnt.toml"]).await.exits(2);
    assert!(refused.stderr.contains("give --force"), "{refused:?}");
    project.run(&["learn", "-o", "wardpost.new", "--force"]).await.exits(2);
}

#[tokio::test]
async fn rules_hold_folders_hosts_and_ranges_and_learning_again_adds_nothing() {
    let project = Project::with(&rule("anything-goes", "*", "allow"));
    let gateway = project.serve().await;
    let mut calls = vec![("fs__write", json!({"path": "/w/out/big", "content": "a".repeat(20_000)}))];
    for (number, amount) in [(1, 12.5), (2, 450.0), (3, 80.0), (4, 9.0), (5, 30.0)] {
        calls.extend([
            ("fs__read", json!({"path": format!("/w/docs/{number}.md"), "start_line": number})),
            ("fs__write", json!({"path": format!("/w/out/{number}"), "content": "/private/words"})),
            ("web__get", json!({"url": format!("https://docs.example/{number}?token=private")})),
            ("shop__refund", json!({"order_id": number, "items": [{"amount": amount}]})),
        ]);
    }
    make(&gateway, &calls).await;
    assert!(learn(&project).await.stderr.contains(UNCHANGED));
    let config = parsed(&project, "learnt.toml");
    let names = ["fs-write-folders", "fs-folders", "shop__refund-items-amount", "web-url-hosts"];
    assert_eq!(proposed(&config), names.map(|name| format!("learnt-{AGENT}-{name}")));
    let cases = text(&project, "learnt.cases.toml");
    assert!(!cases.contains("private") && names.iter().all(|name| cases.contains(name)), "{cases}");

    adopt(&project, &gateway).await;
    for (tool, arguments, expected) in [
        ("fs__read", json!({"path": "/w/docs/new/a.md", "start_line": 9000}), "allow"),
        ("fs__read", json!({"path": "/w/docs/../keys"}), "deny"),
        ("fs__write", json!({"path": "/w/docs/1.md"}), "deny"),
        ("web__get", json!({}), "allow"),
        ("web__get", json!({"url": null}), "allow"),
        ("web__get", json!({"url": "https://docs.example?a"}), "allow"),
        ("web__get", json!({"url": "https://docs.example.other.example/"}), "deny"),
        ("web__get", json!({"url": "https://docs.example@other.example/"}), "deny"),
        ("shop__refund", json!({"order_id": 99999, "items": [{"amount": 460}, {}]}), "allow"),
        ("shop__refund", json!({"items": [{"amount": 5}, {"amount": 9000}]}), "hold"),
    ] {
        assert_eq!(verdict(&gateway, tool, arguments.clone()).await, expected, "{tool} {arguments}");
    }

    project.run(&["learn", "--config", "learnt.toml", "-o", "again.toml"]).await.exits(0);
    assert_eq!(parsed(&project, "again.toml"), config);
    assert_eq!(text(&project, "again.toml").matches("Written by").count(), 1);
    assert_eq!(text(&project, "again.cases.toml"), cases);
}

#[tokio::test]
async fn an_approval_grants_the_tool_and_loosens_no_rule() {
    let project = Project::with(&(holding("{fs__read,mail__*}", 0) + "matches = 'asks'\n"));
    let gateway = project.serve().await;
    make(&gateway, &[("fs__read", json!({"path": "/w/a"})), ("fs__read", json!({"path": "/w/b"}))]).await;
    held(&ask(&gateway, AGENT_KEY, "mail__never", json!({"text": "asks"})).await);
    for (tool, arguments) in
        [("fs__read", json!({"path": "/asks/a"})), ("mail__send", json!({"text": "asks"}))]
    {
        approve(&project, &held(&ask(&gateway, AGENT_KEY, tool, arguments.clone()).await)).await;
        make(&gateway, &[(tool, arguments)]).await;
    }
    learn(&project).await;
    let config = parsed(&project, "learnt.toml");
    assert_eq!(config["agents"][AGENT]["may_call"], json!(["fs__read", "mail__send"]));
    let rule = &config["plugins"][1]["settings"]["rule"][0];
    assert_eq!([&rule["path_outside"], &rule["action"]], [&json!(["/w"]), &json!("hold")]);
}

#[tokio::test]
async fn what_only_untrusted_runs_did_is_flagged_and_can_be_taken_out() {
    let project = Project::with("[upstreams.mail]\nlabels = { read = [\"untrusted\"] }\n");
    let gateway = project.serve().await;
    let calls = [
        ("fs__read", json!({"path": "/w/a"})),
        ("mail__read", json!({})),
        ("fs__read", json!({"path": "/w/b"})),
        ("fs__read", json!({"path": "/keys/id"})),
        ("fs__read", json!({"path": "~/.ssh/id"})),
        ("mail__send", json!({})),
    ];
    make(&gateway, &calls).await;
    let (output, written) = (learn(&project).await, text(&project, "learnt.toml"));
    let is_flagged = |line: &&str| line.starts_with("  \"") && line.contains("untrusted");
    let flagged: Vec<_> =
        written.lines().filter(is_flagged).filter_map(|line| line.split('"').nth(1)).collect();
    assert_eq!(flagged, ["mail__send", "/keys"], "{written}");
    for flag in ["called mail__send", "used the folder /keys", "values that no rule can allow"] {
        assert!(
            output.stdout.lines().any(|line| line.contains("untrusted") && line.contains(flag)),
            "{output:?}"
        );
    }
    project.write("learnt.toml", Vec::from_iter(written.lines().filter(|line| !is_flagged(line))).join("\n"));
    project.run(&["check", "--config", "learnt.toml"]).await.exits(0);
}

#[tokio::test]
async fn delegated_work_still_passes() {
    let project =
        Project::with("[[plugins]]\nname = \"delegation\"\nsource = \"builtin:delegation-rules\"\n");
    let gateway = project.serve().await;
    let task = json!({"agent": OTHER_AGENT, "task": "Look."}).to_string();
    let hop: Value = gateway
        .post("/v1/delegations", task)
        .bearer_auth(AGENT_KEY)
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    let call = gateway.post("/v1/evaluate", json!({"tool": "db__get", "operation": "read"}).to_string());
    call.bearer_auth(OTHER_KEY)
        .header("Wardpost-Chain", hop["chain_token"].as_str().unwrap())
        .send()
        .await
        .unwrap();

    assert!(learn(&project).await.stderr.contains("0 would change, 2 would not"));
    let agents = &parsed(&project, "learnt.toml")["agents"];
    assert_eq!(
        [&agents[AGENT]["may_call"], &agents[AGENT]["may_delegate"]],
        [&json!(["delegate_to"]), &json!(["db__get:read"])]
    );
    assert_eq!(agents[OTHER_AGENT]["may_call"], json!(["db__get:read"]));
}

#[tokio::test]
async fn a_rule_that_would_stop_a_recorded_call_is_withdrawn() {
    let project = Project::new();
    project.replace("wardpost.toml", "\u{feff}plugins = [{ name = 'rules', source = 'builtin:rules' }]\r\nagents.assistant = { key_env = 'AGENT_KEY', may_call = ['*'] }\r\n");
    let gateway = project.serve().await;
    let mut calls = vec![("pay", json!({"amount": "5"}))];
    calls.extend([1, 2, 3].map(|amount| ("pay", json!({"amount": amount, "fee": amount}))));
    make(&gateway, &calls).await;
    let output = learn(&project).await;
    assert!(
        output.stdout.contains("No rule on pay amount") && output.stderr.contains(UNCHANGED),
        "{output:?}"
    );
    assert_eq!(proposed(&parsed(&project, "learnt.toml")), ["learnt-assistant-pay-fee"]);
}

#[tokio::test]
async fn hooks_with_no_configuration_are_learnt_from_and_those_with_another_are_not() {
    let project = Project::new();
    let nothing = project.run(&["learn", "-o", "learnt.toml"]).await.exits(1);
    assert!(nothing.stderr.contains("no call to learn from"), "{nothing:?}");
    project.write("app/a.rs", "");
    project.write("shared/b.rs", "");
    symlink("../shared", project.path("app/link")).unwrap();
    project.replace(
        "other.toml",
        "[agents.local]\nmay_call = ['*']\n[[plugins]]\nname = 'rules'\nsource = 'builtin:rules'\n",
    );
    for (command, tool, path) in [
        (&["hook"][..], "Read", "a.rs"),
        (&["hook"], "Read", "link/b.rs"),
        (&["hook", "--config", "other.toml"], "Write", "a.rs"),
    ] {
        let event = json!({
            "hook_event_name": "PreToolUse", "cwd": project.path("app"), "tool_name": tool, "tool_input": {"file_path": path},
        });
        project.run_with_input(command, event.to_string()).await.exits(0);
    }
    project.run(&["learn", "-o", "learnt.toml", "--since", "2999-01-01"]).await.exits(1);
    assert!(!project.path("learnt.toml").exists() && !project.path("learnt.cases.toml").exists());

    assert!(learn(&project).await.stderr.contains(UNCHANGED));
    let config = parsed(&project, "learnt.toml");
    assert_eq!(config["agents"]["local"]["may_call"], json!(["builtin__Read:read"]));
    assert_eq!(
        config["plugins"][3]["settings"]["rule"][0]["path_outside"],
        json!([project.path("app"), project.path("shared")])
    );
    project.run(&["learn", "--config", "other.toml", "-o", "second.toml"]).await.exits(0);
    assert_eq!(parsed(&project, "second.toml")["agents"]["local"]["may_call"], json!(["builtin__Write"]));
}

#[tokio::test]
async fn in_another_folder_paths_mean_the_same_or_nothing_is_written() {
    let tables =
        |command: &str| format!("[gateway]\nstate_dir = \"state\"\n[upstreams.up]\ncommand = {command}\n");
    let project = Project::with(&tables(r#"["sh", "server.sh", "--root=data", "serve"]"#));
    project.write("server.sh", "");
    project.write("data/a", "");
    make(&project.serve().await, &[("other__get", json!({}))]).await;
    project.run(&["learn", "-o", "new/learnt.toml"]).await.exits(0);
    let config = parsed(&project, "new/learnt.toml");
    assert_eq!(config["gateway"]["state_dir"], json!(project.path("state")));
    let root = format!("--root={}", project.path("data").display());
    assert_eq!(config["upstreams"]["up"]["command"], json!(["sh", project.path("server.sh"), root, "serve"]));
    project.run(&["check", "--config", "new/learnt.toml"]).await.exits(0);

    project.configure(&tables(r#"["sh", "-c", "exec sh server.sh"]"#));
    let refused = project.run(&["learn", "-o", "newer/learnt.toml"]).await.exits(2);
    assert!(refused.stderr.contains("`server.sh` inside a shell command"), "{refused:?}");
    assert!(!project.path("newer").exists());
}

#[tokio::test]
async fn the_replay_names_the_new_rule_that_holds_an_approved_call() {
    let project = Project::with(&(rule("big", "pay__out", "hold") + "when = 'args.amount > 500'\n"));
    let gateway = project.serve().await;
    make(&gateway, &[10, 20, 30].map(|amount| ("pay__out", json!({"amount": amount})))).await;
    let large = json!({"amount": 900});
    let waiting = ask(&gateway, AGENT_KEY, "pay__out", large.clone()).await;
    project.run(&["approvals", "approve", waiting["detail"]["approval_id"].as_str().unwrap()]).await.exits(0);
    make(&gateway, &[("pay__out", large)]).await;

    let output = learn(&project).await;
    let change = "allow -> hold (approval_pending, plugin learnt, rule learnt-assistant-pay__out-amount)";
    assert!(output.stdout.contains(change), "{output:?}");
}

#[tokio::test]
async fn a_relative_path_that_a_rule_cannot_place_is_denied_with_advice() {
    let project = Project::with("");
    let gateway = project.serve().await;
    make(&gateway, &["/w/docs/a", "/w/docs/b"].map(|path| ("fs__read", json!({"path": path})))).await;
    learn(&project).await;
    adopt(&project, &gateway).await;
    let denied = ask(&gateway, AGENT_KEY, "fs__read", json!({"path": "docs/a"})).await;
    assert!(denied["message"].as_str().unwrap().contains("write it in full"), "{denied}");
}

//! `init`, and its import of a client's servers.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use wardpost_model::Operation;
use wardpost_model::config::{Config, HttpTransport};

use super::assert_says;
use crate::support::{Finished, Project};

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

async fn import(text: &str) -> (Finished, Config) {
    let project = Project::new();
    project.write("client.json", text);
    let finished = project.run(&["init", "--from", "client.json"]).await.exits(0);
    (finished, Config::parse(&project.path("wardpost.toml"), &read(&project, "wardpost.toml")).unwrap())
}

#[tokio::test]
async fn what_init_writes_passes_check_and_serves_its_key() {
    let project = Project::new();
    let finished = project.run(&["init"]).await.exits(0);
    let key = read(&project, "keys/assistant.key").trim().to_owned();
    assert!(![read(&project, "wardpost.toml"), finished.stdout, finished.stderr].concat().contains(&key));
    assert_eq!(fs::metadata(project.path("keys/assistant.key")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!project.run(&["check"]).await.exits(0).stderr.contains("warning"));

    let gateway = project.serve().await;
    for (operation, verdict) in [("read", "allow"), ("write", "deny")] {
        let question = json!({"tool": "files__x", "arguments": {}, "operation": operation});
        let answer =
            gateway.answer(gateway.post("/v1/evaluate", question.to_string()).bearer_auth(&key)).await;
        assert_eq!(answer["verdict"], verdict);
    }
}

#[tokio::test]
async fn the_commented_examples_are_valid() {
    let project = Project::new();
    project.run(&["init"]).await.exits(0);
    let text = read(&project, "wardpost.toml");
    let is_example = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let lines: Vec<_> =
        text.lines().map(|line| line.strip_prefix("# ").filter(is_example).unwrap_or(line)).collect();
    assert!(lines.contains(&"[[plugins.settings.rule]]"));
    // `check` looks for the example's program, which need not be installed here.
    project.write("wardpost.toml", lines.join("\n").replace("\"npx\"", "\"true\""));
    project.run(&["check"]).await.exits(0);
}

#[tokio::test]
async fn init_overwrites_nothing_and_never_repeats_a_key() {
    let project = Project::new();
    for folder in ["one", "deep/two"] {
        project.run(&["init", folder]).await.exits(0);
    }
    let key = read(&project, "one/keys/assistant.key");
    assert_ne!(key, read(&project, "deep/two/keys/assistant.key"));

    project.write("one/wardpost.toml", "mine");
    assert_says(&project.run(&["init", "one"]).await.exits(2), &["one/wardpost.toml already exists"]);
    assert_eq!(read(&project, "one/wardpost.toml"), "mine");
    fs::remove_file(project.path("one/wardpost.toml")).unwrap();
    assert_says(&project.run(&["init", "one"]).await.exits(2), &["assistant.key already exists"]);
    assert_eq!(read(&project, "one/keys/assistant.key"), key);
}

#[tokio::test]
async fn import_keeps_commands_environments_urls_and_headers() {
    let awkward = "a \"b\" '''\\\n[agents.x]";
    let servers = json!({"mcpServers": {
        "files": {"command": "npx", "args": ["-y", awkward], "env": {"PORT": 8080, "A.B": awkward}},
        "orders": {"type": "http", "url": "http://127.0.0.1:9/mcp", "headers": {"Authorization": "Bearer t"}},
    }});
    let (finished, config) = import(&servers.to_string()).await;
    assert!(!finished.stderr.contains("warning"), "{}", finished.stderr);
    let (files, orders) = (&config.upstreams["files"], &config.upstreams["orders"]);
    assert_eq!(json!(files.command), json!(["npx", "-y", awkward]));
    assert_eq!(json!(files.env), json!({"PORT": "8080", "A.B": awkward}));
    assert_eq!(
        json!([orders.url, orders.headers]),
        json!(["http://127.0.0.1:9/mcp", {"Authorization": "Bearer t"}])
    );
    assert!(
        config.agents["assistant"]
            .may_call
            .iter()
            .any(|grant| grant.covers("orders__place", Operation::Write))
    );
}

#[tokio::test]
async fn import_passes_on_the_variables_that_a_server_had_from_its_client() {
    let servers = json!({"mcpServers": {"github": {
        "command": "docker",
        "args": ["run", "-e", "GITHUB_TOKEN", "--env", "HOST", "-e", "MODE=fast", "image"],
        "env": {"HOST": "example.com", "ONE": "${ONE}", "TWO": "${env:TWO}"},
    }}});
    let (finished, config) = import(&servers.to_string()).await;
    assert!(!finished.stderr.contains("warning"), "{}", finished.stderr);
    let github = &config.upstreams["github"];
    assert_eq!(
        json!([github.env, github.pass_env]),
        json!([{"HOST": "example.com"}, ["GITHUB_TOKEN", "ONE", "TWO"]])
    );
}

#[tokio::test]
async fn import_keeps_transports_folders_and_variables_and_reads_no_value() {
    let servers = json!({"servers": {
        "old": {"type": "SSE", "url": "${BASE:-http://127.0.0.1:9}/sse", "headers": {"A": "Bearer ${TOKEN}", "B": "$TOKEN"}},
        "hosted": {"url": "http://127.0.0.1:9/mcp"},
        "local": {
            "command": "${userHome}/bin/x",
            "args": ["${workspaceFolder}${/}data", "--key=${env:TOKEN}", "${OWN}", "${PORT}", "$5"],
            "env": {"OWN": "Bearer ${TOKEN}", "PORT": "${PORT:-80}"},
            "cwd": "./server",
        },
        "home": {"command": "x", "cwd": "~/notes"},
    }});
    let project = Project::new().with_variable("TOKEN", "made-up-value");
    project.write("app/.vscode/mcp.json", servers.to_string());
    let finished = project.run(&["init", "--from", "app/.vscode/mcp.json"]).await.exits(0);

    let (text, app) = (read(&project, "wardpost.toml"), project.path("app").canonicalize().unwrap());
    assert!(!text.contains("made-up-value") && !finished.stderr.contains("made-up-value"));
    let upstreams = Config::parse(&project.path("wardpost.toml"), &text).unwrap().upstreams;
    let (old, local) = (&upstreams["old"], &upstreams["local"]);
    assert_eq!(old.transport, Some(HttpTransport::Sse));
    assert_eq!(
        json!([old.url, old.headers]),
        json!(["${env:BASE:-http://127.0.0.1:9}/sse", {"A": "Bearer ${env:TOKEN}", "B": "${env:TOKEN}"}])
    );
    assert_eq!(
        json!([local.command, local.env, local.cwd, upstreams["home"].cwd]),
        json!([
            ["${env:HOME}/bin/x", app.join("data"), "--key=${env:TOKEN}", "${OWN}", "${env:PORT}", "$5"],
            {"OWN": "Bearer ${env:TOKEN}", "PORT": "${env:PORT:-80}"},
            app.join("server"),
            "${env:HOME}/notes",
        ])
    );
    assert_says(&finished, &["wardpost login hosted"]);
    assert!(!finished.stderr.contains("login old") && !finished.stderr.contains("not imported"));
}

#[tokio::test]
async fn import_takes_a_wrapped_server_out_of_its_wrapper() {
    let servers = json!({"mcpServers": {
        "Guarded GitHub": {
            "command": "/usr/local/bin/wardpost",
            "args": ["--log-format", "json", "wrap", "--name=github", "--pass-env", "TOKEN,AWS_*", "--pass-env", "HOST",
                     "--config", "old.toml", "--", "npx", "-y", "github", "--name", "inner"],
            "env": {"HOST": "example.com", "STORE_URL": "for-wardpost-alone"},
        },
        "files": {"command": "wardpost", "args": ["wrap", "--", "wardpost", "wrap", "--", "files-server"]},
        "crisis": {"command": "wardpost", "args": ["crisis", "tools"]},
        "broken": {"command": "wardpost", "args": ["wrap", "npx"]},
    }});
    let (finished, config) = import(&servers.to_string()).await;
    assert_eq!(Vec::from_iter(config.upstreams.keys()), ["crisis", "files", "github"]);
    let github = &config.upstreams["github"];
    assert_eq!(
        json!([github.command, github.env, github.pass_env]),
        json!([["npx", "-y", "github", "--name", "inner"], {"HOST": "example.com"}, ["AWS_*", "TOKEN"]])
    );
    assert_eq!(json!(config.upstreams["files"].command), json!(["files-server"]));
    assert_eq!(json!(config.upstreams["crisis"].command), json!(["wardpost", "crisis", "tools"]));
    assert!(
        config.agents["assistant"]
            .may_call
            .iter()
            .any(|grant| grant.covers("github__search", Operation::Read))
    );
    assert_says(&finished, &["--config", "`STORE_URL` is not imported", "`broken` is not imported"]);
}

#[tokio::test]
async fn import_reads_an_editors_settings_file() {
    let text =
        "\u{feff}{\r\n// mine\r\n\"mcp\": {\"servers\": {\"git\": {\"command\": \"uvx\", \"env\": null,},}}}";
    assert_eq!(json!(import(text).await.1.upstreams["git"].command), json!(["uvx"]));
}

#[tokio::test]
async fn import_makes_names_valid_and_keeps_those_that_are() {
    let servers = ["my files", "my-files", "a__b", "日本語"].map(|name| (name, json!({"command": name})));
    let (_, config) = import(&json!({"mcpServers": serde_json::Value::from_iter(servers)}).to_string()).await;
    let names: Vec<_> =
        config.upstreams.iter().map(|(name, one)| (&**name, &*one.command.as_ref().unwrap()[0])).collect();
    assert_eq!(
        names,
        [("a-b", "a__b"), ("my-files", "my-files"), ("my-files-2", "my files"), ("server", "日本語")]
    );
}

#[tokio::test]
async fn import_names_what_it_leaves_out() {
    let servers = json!({"mcpServers": {
        "good": {"command": "x", "envFile": ".env", "env": {"TOKEN": "${input:token}"}},
        "off": {"command": "x", "disabled": true},
        "old": {"type": "ws", "url": "ws://127.0.0.1:9"},
        "odd\u{1b}": {"url": "ftp://127.0.0.1"},
    }});
    let (finished, config) = import(&servers.to_string()).await;
    assert_eq!(config.upstreams.keys().collect::<Vec<_>>(), ["good"]);
    assert_says(
        &finished,
        &[
            "[upstreams.good]: `envFile` is not imported",
            "[upstreams.good]: `env` has a ${…} variable",
            "`off` is not imported: it is disabled",
            "`old` is not imported: it uses the ws transport",
            "`odd\\u{1b}` is not imported: `url` is not a plain http or https URL",
        ],
    );
}

#[tokio::test]
async fn a_failed_import_writes_nothing() {
    let project = Project::new();
    let deep = "[".repeat(100_000);
    for (text, phrase) in [("{\n\"mcpServers\": }", "line 2"), ("[]", "no usable server"), (&deep, "nesting")]
    {
        project.write("client.json", text);
        assert_says(&project.run(&["init", "new", "--from", "client.json"]).await.exits(2), &[phrase]);
        assert!(!project.path("new").exists());
    }
}

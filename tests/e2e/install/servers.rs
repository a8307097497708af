//! Which servers are wrapped, and that they then work.

use axum::http::StatusCode;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{WARDPOST, assert_has, edit, install, settings, uninstall, user};
use crate::support::{Client, Era, Process, Transport, Upstream};

#[tokio::test]
async fn a_wrapped_server_starts_with_its_variables_and_its_calls_are_recorded() {
    let (project, upstream) = (user(), Upstream::start(Transport::Stdio, Era::Older).await);
    let command = upstream.command();
    let entry = json!({"command": command[0], "args": command[1..], "env": {"REGION": "north"}});
    project.write("home/.cursor/mcp.json", json!({"mcpServers": {"My Notes (work)": entry}}).to_string());
    project.run(&["install", "cursor", "--yes"]).await.exits(0);

    let entry = &settings(&project, "home/.cursor/mcp.json")["mcpServers"]["My Notes (work)"];
    let words: Vec<&str> = entry["args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let mut process = Process::spawn(project.command(&words).env("REGION", "north"));
    Client::over_stdio(&mut process, Era::Older).await.call("echo", json!({})).await;
    assert_has(&upstream.environments()[0], &["REGION=north"]);
    assert_eq!(project.audit("call").await[0]["tool"], "My-Notes-work__echo");
}

#[tokio::test]
async fn every_stdio_server_gets_a_name_of_its_own_or_a_reason() {
    let project = user();
    let file = json!({
        "mcpServers": {
            "a b": {"command": "x"},
            "a-b": {"command": "docker", "args": ["run", "-e", "GH_TOKEN", "-e", "A=1", 8080]},
            "builtin": {"command": "x", "envFile": ".env"},
            "line": {"command": "npx -y server"},
            "own": {"command": "x", "env": {"WARDPOST_KEY": "1"}},
            "odd": "text",
        },
        "projects": {"/work/a~b": {"mcpServers": {"db": {"command": "psql"}}}},
    });
    project.write("home/.claude.json", file.to_string());
    project.write(".mcp.json", r#"{"mcpServers": {"local": {"command": "x"}}}"#);
    let said = install(&project, "claude-code").await.exits(0).stderr;
    assert_has(&said, &["`line` is not wrapped: its `command` has arguments", "`own` is not wrapped: "]);
    assert_has(&said, &["`odd` is not wrapped: ", "`local` is not wrapped: ", "use --project"]);

    let installed = settings(&project, "home/.claude.json");
    let words = |list: &Value, key: &str| {
        let words = list["mcpServers"][key]["args"].as_array().unwrap();
        json!([&words[2..3], &words[5..]].concat())
    };
    assert_eq!(words(&installed, "a b"), json!(["a-b-2", "--", "x"]));
    let docker =
        json!(["a-b", "--pass-env", "GH_TOKEN", "--", "docker", "run", "-e", "GH_TOKEN", "-e", "A=1", 8080]);
    assert_eq!(words(&installed, "a-b"), docker);
    assert_eq!(words(&installed, "builtin"), json!(["builtin-2", "--pass-env", "*", "--", "x"]));
    assert_eq!(words(&installed["projects"]["/work/a~b"], "db"), json!(["db", "--", "psql"]));
    assert_eq!(installed["mcpServers"]["line"], file["mcpServers"]["line"]);
}

#[tokio::test]
async fn a_remote_server_is_wrapped_only_if_it_needs_no_sign_in_and_shows_no_secret() {
    let (project, upstream) = (user(), Upstream::start(Transport::Http, Era::Older).await);
    let url = upstream.table("up").split('"').nth(1).unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let guarded = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(StatusCode::UNAUTHORIZED)).into_future());
    let file = json!({"mcpServers": {
        "open": {"type": "http", "url": url, "headers": {}},
        "keyed": {"type": "http", "url": url, "headers": {"Authorization": "Bearer made-up"}},
        "query": {"type": "http", "url": format!("{url}?key=made-up")},
        "signed": {"type": "http", "url": guarded},
        "old": {"type": "sse", "url": url},
    }});
    project.write("home/.claude.json", file.to_string());

    let said = install(&project, "claude-code").await.exits(0).stderr;
    assert_has(&said, &["`query` is not wrapped: its URL"]);
    assert_has(&said, &["`signed` is not wrapped: the client signs in", "`old` is not wrapped: "]);
    let mut expected = file.clone();
    let words = json!(["wrap", "--name", "open", "--config", project.path("policy.toml"), url]);
    expected["mcpServers"]["open"] = json!({"type": "stdio", "command": WARDPOST, "args": words});
    let (policy, header) = (project.path("policy.toml"), "Authorization: ${WARDPOST_HEADER_1}");
    let words = json!(["wrap", "--name", "keyed", "--config", policy, "--header", header, url]);
    let env = json!({"WARDPOST_HEADER_1": "Bearer made-up"});
    expected["mcpServers"]["keyed"] =
        json!({"type": "stdio", "command": WARDPOST, "args": words, "env": env});
    assert_eq!(settings(&project, "home/.claude.json"), expected);

    edit(&project, "home/.claude.json", |it| {
        it["mcpServers"]["keyed"]["env"]["WARDPOST_HEADER_1"] = "new".into()
    });
    uninstall(&project, "claude-code").await.exits(0);
    let mut expected = file.clone();
    expected["mcpServers"]["keyed"]["headers"]["Authorization"] = "new".into();
    assert_eq!(settings(&project, "home/.claude.json"), expected);

    project.write("home/.copilot/mcp-config.json", file.to_string());
    assert_has(
        &install(&project, "copilot").await.exits(0).stderr,
        &["`keyed` is not wrapped: its headers could"],
    );
}

#[tokio::test]
async fn the_headers_of_codex_move_into_variables_and_back() {
    let (project, name) = (user(), "home/.codex/config.toml");
    let file = "[mcp_servers.crm]\nurl = 'http://127.0.0.1:1/mcp' # ours\nbearer_token_env_var = 'CRM'\n\
                [mcp_servers.crm.http_headers]\nX-Team = 'made-up'\n";
    project.write(name, file);
    let before = settings(&project, name);
    assert!(!install(&project, "codex").await.exits(0).stdout.contains("made-up"));
    let entry = &settings(&project, name)["mcp_servers"]["crm"];
    let words = json!([
        "--header",
        "X-Team: ${WARDPOST_HEADER_1}",
        "--header",
        "Authorization: Bearer ${CRM}",
        "http://127.0.0.1:1/mcp"
    ]);
    assert_eq!(json!(entry["args"].as_array().unwrap()[5..]), words);
    assert_eq!(
        (&entry["env"], &entry["env_vars"][0]),
        (&json!({"WARDPOST_HEADER_1": "made-up"}), &json!("CRM"))
    );

    project.write(name, super::text(&project, name) + "# Edited\n");
    uninstall(&project, "codex").await.exits(0);
    assert_eq!(settings(&project, name), before);
    assert_has(&super::text(&project, name), &["# ours", "# Edited"]);
}

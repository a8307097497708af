//! `wardpost login` and `wardpost logout`, beside a running gateway.

use std::fs;

use serde_json::json;
use tokio::io::AsyncWriteExt;

use super::{TOOLS_CHANGED, assert_has, begin_login, failure, log_in, parameter, redirection, start, whoami};
use crate::support::{AGENT_KEY, Browser, Era, OTHER_KEY};

#[tokio::test]
async fn a_running_gateway_follows_logins_and_logouts_and_shows_no_token() {
    let (issuer, server, project) = start(json!({}), "").await;
    let gateway = project.serve().await;
    let (client, direct) = (
        gateway.client("/mcp", AGENT_KEY, Era::Newer).await,
        gateway.client("/mcp/notes", OTHER_KEY, Era::Older).await,
    );
    client.listen().await;
    direct.listen().await;
    assert_eq!(client.tool_names().await, [""; 0]);
    assert_eq!(direct.tool_names().await, ["connect_account"]);
    let link = format!(" {}/connect/notes ", gateway.url);
    assert_has(&failure(&client, "notes__whoami").await, &["`wardpost login notes`", &link]);
    assert_eq!(project.run(&["login"]).await.exits(0).stdout, "notes: not logged in\n");

    let url = log_in(&project, &["notes"], "first").await;
    assert_eq!(parameter(&url, "resource"), server.url);
    assert_eq!(parameter(&url, "scope"), "read offline_access");
    assert_eq!(whoami(&client, "notes__").await, "first");
    client.receives(TOOLS_CHANGED).await;
    direct.receives(TOOLS_CHANGED).await;
    assert_eq!(whoami(&direct, "").await, "first");
    assert_has(&project.run(&["login"]).await.exits(0).stdout, &["notes: logged in for everyone"]);

    let echoed = client.call("notes__echo_token", json!({})).await;
    assert!(echoed.text().starts_with("Bearer ${credential:oauth-token-0} and ${credential:"), "{echoed:?}");
    let failed = failure(&direct, "fail_with_token").await;
    let log = project.run(&["audit", "list", "--json"]).await.exits(0).stdout;
    let files = fs::read_dir(project.state()).unwrap().filter_map(|file| fs::read(file.unwrap().path()).ok());
    let stored = String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()).into_owned();
    let [token] = &server.tokens()[..] else { panic!("the server was sent {:?}", server.tokens()) };
    for text in [&echoed.raw, &failed, &log, &stored, &gateway.process.stderr()] {
        assert!(token.split('.').skip(1).all(|part| !text.contains(part)));
    }

    // The server refuses another account on the first one's sessions.
    log_in(&project, &["notes"], "second").await;
    let (one, other) = tokio::join!(whoami(&client, "notes__"), whoami(&direct, ""));
    assert_eq!([one, other], ["second"; 2]);

    assert_has(&project.run(&["logout", "notes"]).await.exits(0).stderr, &["and revoked its tokens"]);
    issuer.process.says("asked for /token/revocation").await;
    assert_has(&failure(&client, "notes__whoami").await, &["`wardpost login notes`"]);
    let records = project.audit("admin").await;
    let actions = Vec::from_iter(records.iter().map(|record| record["action"].as_str().unwrap()));
    assert_eq!(actions, ["upstream login", "upstream login", "upstream logout"]);
    assert_eq!(records[0]["detail"]["issuer"], issuer.url);
}

#[tokio::test]
async fn a_pasted_address_ends_the_login_unless_it_is_forged() {
    let (issuer, _server, project) = start(json!({}), "").await;
    let (mut login, url) = begin_login(&project, &["notes"]).await;
    let back = redirection(&mut Browser::of("user"), &url, "user").await;
    let other_state = back.replace(&parameter(&url, "state"), "other");
    assert_eq!(reqwest::get(&other_state).await.unwrap().status(), 400);
    let stdin = login.child.stdin.as_mut().unwrap();
    stdin.write_all(format!("{url}\n{other_state}\n\n  {back}\r\n").as_bytes()).await.unwrap();
    assert!(login.exit().await.success());

    let (mut login, url) = begin_login(&project, &["notes"]).await;
    let back = redirection(&mut Browser::of("user"), &url, "user").await;
    assert_eq!(reqwest::get(back.replace("iss=http", "iss=https")).await.unwrap().status(), 400);
    assert_eq!(login.exit().await.code(), Some(1));
    login.says("as its issuer").await;
    assert_eq!(issuer.process.stderr().matches("asked for /token").count(), 1);
}

#[tokio::test]
async fn a_lacking_scope_widens_the_next_login() {
    let (_issuer, _server, project) = start(json!({}), "").await;
    log_in(&project, &["notes"], "user").await;
    let gateway = project.serve().await;
    let client = gateway.client("/mcp", AGENT_KEY, Era::Older).await;
    assert_has(&failure(&client, "notes__write").await, &["insufficient_scope", "`wardpost login notes`"]);
    assert_eq!(whoami(&client, "notes__").await, "user");
    assert_eq!(parameter(&log_in(&project, &["notes"], "user").await, "scope"), "read offline_access write");
    assert_eq!(client.call("notes__write", json!({})).await.text(), "written");
}

#[tokio::test]
async fn a_new_master_key_takes_a_new_login() {
    let (_issuer, _server, project) = start(json!({}), "").await;
    log_in(&project, &["notes"], "first").await;
    project.run(&["keys", "rotate"]).await.exits(0);
    let project = project.with_variable("WARDPOST_MASTER_KEY", &"5a".repeat(32));
    assert_has(&project.run(&["login", "notes"]).await.exits(1).stderr, &["--new-master-key"]);
    project.run(&["keys", "rotate", "--new-master-key"]).await.exits(0);
    assert_eq!(project.run(&["login"]).await.exits(0).stdout, "notes: not logged in\n");
    log_in(&project, &["notes"], "second").await;
}

#[tokio::test]
async fn what_cannot_be_logged_in_to_is_named() {
    let (_issuer, server, project) = start(json!({}), "").await;
    let keyed = server.table("keyed") + "headers = { authorization = \"Bearer made-up\" }\n";
    let personal = server.table("own") + "oauth = { per_person = true }\n";
    project.configure(&format!(
        "{}{keyed}{personal}[upstreams.local]\ncommand = [\"cat\"]\n",
        server.table("notes")
    ));
    for (arguments, cause) in [
        ("login note", "did you mean `notes`"),
        ("login local", "has no `url`"),
        ("login keyed", "its own `Authorization` header"),
        ("login own", "give --agent ID"),
        ("login own --agent nobody", "no agent `nobody`"),
        ("login notes --agent assistant", "not `per_person`"),
        ("logout own", "--all"),
        ("logout note", "did you mean `notes`"),
    ] {
        assert_has(&project.run(&Vec::from_iter(arguments.split(' '))).await.exits(2).stderr, &[cause]);
    }
    let gateway = project.serve().await;
    let text = failure(&gateway.client("/mcp", AGENT_KEY, Era::Older).await, "keyed__whoami").await;
    assert!(text.contains("401") && !text.contains("login"), "{text}");
}

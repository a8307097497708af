//! `wardpost wrap URL`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{TOOLS_CHANGED, assert_has, failure, link_in, log_in, start, whoami};
use crate::support::{Browser, Client, Era, Process, Project, with_timeout};

const WITH_AGENT: [&str; 4] = ["--config", "wardpost.toml", "--agent", "assistant"];

fn wrap(project: &Project, arguments: &[&str]) -> Process {
    Process::spawn(project.command(&["wrap"]).args(WITH_AGENT).args(arguments).env("BROWSER", "false"))
}

#[tokio::test]
async fn the_handshake_waits_for_a_login_in_the_browser_which_is_kept() {
    let (_issuer, server, _) = start(json!({}), "").await;
    let project = Project::with("");
    let (pipe, browser) =
        (project.path("pipe"), project.write("browser", "#!/bin/sh\necho noise\necho \"$1\" > pipe\n"));
    fs::set_permissions(&browser, Permissions::from_mode(0o755)).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let sign_in = async || {
        let url = with_timeout("the browser", tokio::fs::read_to_string(&pipe)).await.unwrap();
        assert_eq!(Browser::of("user").visit(url.trim()).await.status(), 200);
    };

    let mut first =
        Process::spawn(project.command(&["wrap"]).args(WITH_AGENT).arg(&server.url).env("BROWSER", browser));
    let (client, ()) = tokio::join!(Client::over_stdio(&mut first, Era::Older), sign_in());
    assert_eq!(client.greeting()["result"]["serverInfo"]["name"], "protected");
    assert_eq!(whoami(&client, "").await, "user");
    assert_eq!(client.received().len(), 2);
    assert_eq!(tokio::join!(client.call("write", json!({})), sign_in()).0.text(), "written");

    let mut second = wrap(&project, &["--name", "other", "--", &server.url]);
    assert_eq!(whoami(&Client::over_stdio(&mut second, Era::Older).await, "").await, "user");
}

#[tokio::test]
async fn without_a_login_the_client_gets_a_link_and_later_the_tools() {
    let (_issuer, server, _) = start(json!({}), "").await;
    let project = Project::with("");
    let mut process = wrap(&project, &[&server.url]);
    let client = Client::over_stdio(&mut process, Era::Older).await;
    assert_eq!(client.tool_names().await, ["connect_account"]);
    let link = link_in(&failure(&client, "connect_account").await);
    assert_eq!(Browser::of("first").visit(&link).await.status(), 200);
    client.receives(TOOLS_CHANGED).await;
    assert_eq!(whoami(&client, "").await, "first");

    log_in(&project, &[&server.url], "second").await;
    client.receives(TOOLS_CHANGED).await;
    assert_eq!(whoami(&client, "").await, "second");
    assert_has(&project.run(&["logout", &server.url]).await.exits(0).stderr, &["and revoked its tokens"]);
}

#[tokio::test]
async fn a_header_is_sent_with_its_variable_filled_in() {
    let (issuer, server, _) = start(json!({}), "").await;
    let token = issuer.token(json!({"aud": server.url, "sub": "keyed", "scope": "read"})).await;
    let project = Project::with("").with_variable("TOKEN", &token);
    let mut process = wrap(&project, &[&server.url, "--header", "Authorization: Bearer ${TOKEN}"]);
    assert_eq!(whoami(&Client::over_stdio(&mut process, Era::Older).await, "").await, "keyed");

    for (arguments, cause) in [
        (&[&*server.url, "--header", "made-up-key"][..], "'NAME: VALUE'"),
        (&[&server.url, "--header", "Key: ${UNSET_VARIABLE}"], "not set: UNSET_VARIABLE"),
        (&["--", &server.url, "--header"], "before `--`"),
        (&["--header", "Key: value", "--", "cat"], "has a URL"),
        (&["cat"], "put `--` before a command"),
    ] {
        assert_has(&project.run(&[&["wrap"], arguments].concat()).await.exits(2).stderr, &[cause]);
    }
}

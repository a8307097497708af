//! Upstreams that need OAuth: a real provider in front of a server of the official SDK.

mod conformance;
mod hostile;
mod links;
mod login;
mod machines;
mod refresh;
mod wrap;

use serde_json::{Value, json};

use crate::support::{Browser, Client, Issuer, Process, Project, ProtectedServer};

const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

/// An issuer with these options, a server behind it, and a project that has it as `notes`, followed by `more`.
async fn start(options: Value, more: &str) -> (Issuer, ProtectedServer, Project) {
    let issuer = Issuer::start(options).await;
    let server = ProtectedServer::start(&issuer).await;
    let project = Project::with(&(server.table("notes") + more));
    (issuer, server, project)
}

/// Starts `wardpost login`, and returns it with the URL that it prints on a line of its own.
async fn begin_login(project: &Project, arguments: &[&str]) -> (Process, String) {
    let login = Process::spawn(project.command(&["login", "--no-browser"]).args(arguments));
    let url = login.says("code_challenge=").await;
    (login, url)
}

/// Logs in as `sub`, with nothing on stdin. Returns the authorization URL.
pub(crate) async fn log_in(project: &Project, arguments: &[&str], sub: &str) -> String {
    let (mut login, url) = begin_login(project, arguments).await;
    drop(login.child.stdin.take());
    assert_eq!(Browser::of(sub).visit(&url).await.status(), 200);
    assert!(login.exit().await.success(), "{}", login.stderr());
    url
}

async fn whoami(client: &Client, prefix: &str) -> String {
    client.call(&format!("{prefix}whoami"), json!({})).await.text().into()
}

/// The text of a call of `tool` that must fail.
async fn failure(client: &Client, tool: &str) -> String {
    client.call(tool, json!({})).await.failure().into()
}

fn link_in(text: &str) -> String {
    let link = text.split_whitespace().find(|word| word.starts_with("http://"));
    link.unwrap_or_else(|| panic!("no link in {text:?}")).into()
}

fn parameter(url: &str, name: &str) -> String {
    let url = reqwest::Url::parse(url).unwrap();
    url.query_pairs().find(|(key, _)| key == name).unwrap_or_else(|| panic!("no {name} in {url}")).1.into()
}

/// Signs in as `sub` at the authorization `url`, and returns where the browser is sent back to, without going there.
async fn redirection(browser: &mut Browser, url: &str, sub: &str) -> String {
    let (http, mut url) = (reqwest::Client::new(), reqwest::Url::parse(url).unwrap());
    while !url.query_pairs().any(|(key, _)| key == "code") {
        let is_form = url.path().starts_with("/interaction/");
        let request = if is_form { http.post(url).body(format!("sub={sub}")) } else { http.get(url) };
        let response = browser.send(request).await;
        url = response.url().join(response.headers()["location"].to_str().unwrap()).unwrap();
    }
    url.into()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
}

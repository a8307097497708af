//! Feeds that the gateway downloads. The plugin here denies each tool that its files list, and rejects what is not text.

mod contents;
pub(crate) mod publisher;
mod retries;

use std::fs;

use serde_json::{Value, json};

use crate::containment::faulty_plugin::{project, question, table};
use crate::support::{AGENT, Gateway};
use publisher::{Publisher, list, redirect};

const KEY: &str = "feed-key-7d41c09b";

fn subscribed(publisher: &Publisher, refresh_seconds: u64) -> String {
    table(&format!(
        "feeds = [{{ name = \"list\", url = {:?}, refresh_seconds = {refresh_seconds}, headers.Auth-Key = {KEY:?} }}]",
        publisher.url
    ))
}

/// Which of the tools that these tests list are denied.
async fn denied(gateway: &Gateway) -> Vec<&'static str> {
    let mut denied = Vec::new();
    for tool in ["first", "second", "third"] {
        if gateway.evaluate(question(tool)).await["reason"] == "rule_denied" {
            denied.push(tool);
        }
    }
    denied
}

async fn feed(gateway: &Gateway) -> Value {
    gateway.status().await["feeds"][0].clone()
}

async fn updates(gateway: &Gateway) {
    gateway.process.says("feed `list` of plugin `faulty-plugin` is up to date").await;
}

#[tokio::test]
async fn start_up_does_not_wait_and_only_new_contents_make_a_generation() {
    let publisher = Publisher::silent().await;
    let project = project(&subscribed(&publisher, 1));
    let gateway = project.serve().await;
    gateway.process.says("is stale: there is no copy yet").await;
    assert_eq!(
        feed(&gateway).await,
        json!({"plugin": "faulty-plugin", "name": "list", "stale": true, "error": "there is no copy yet", "last_success": null})
    );

    publisher.answer(list("one", "up__first"));
    updates(&gateway).await;
    assert_eq!(denied(&gateway).await, ["first"]);
    let first = feed(&gateway).await;
    assert!(first["stale"] == false && first["error"].is_null(), "{first}");

    for _ in 0..2 {
        publisher.asked("if-none-match: \"one\"").await;
    }
    let time = |feed: &Value| feed["last_success"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!(time(&feed(&gateway).await) > time(&first));
    assert_eq!(gateway.status().await["generation"], 2);

    publisher.answer(list("two", "up__second"));
    updates(&gateway).await;
    assert_eq!(denied(&gateway).await, ["second"]);
    let reloads = project.audit("reload").await;
    assert_eq!(reloads.len(), 2);
    assert_ne!(reloads[0]["generation_sha256"], reloads[1]["generation_sha256"]);
}

#[tokio::test]
async fn a_bad_download_keeps_the_last_good_copy() {
    let publisher = Publisher::of(list("one", "up__first")).await;
    let project = project(&subscribed(&publisher, 1));
    let case = format!(
        "name = \"third works\"\nagent = {AGENT:?}\ntool = \"up__third\"\nexpect.verdict = \"allow\""
    );
    project.write("wardpost.cases.toml", format!("version = 1\n[[case]]\n{case}\n"));
    let gateway = project.serve().await;
    updates(&gateway).await;

    let ok = |rest: &str| format!("HTTP/1.1 200 OK\r\n{rest}").into_bytes();
    for (answer, cause) in [
        (b"HTTP/1.1 503 Busy\r\ncontent-length: 10\r\n\r\nup__second".to_vec(), "HTTP status 503"),
        (ok("content-length: 99\r\n\r\nup__second"), "cut short"),
        (list("blank", "\n"), "is empty"),
        (list("excuse", "# rate limit exceeded\n"), "only comments"),
        (ok("transfer-encoding: chunked\r\n\r\na\r\nup__second\r\n"), "cut short"),
        (ok("\r\nup__second"), "gave no length"),
        (ok("content-length: 999999999\r\n\r\nup__second"), "larger than 128 MiB"),
        (redirect("/again"), "redirected more than 5 times"),
        (list("binary", b"\xff"), "list is not text"),
        (list("harsh", "up__third"), "third works"),
    ] {
        publisher.answer(answer);
        assert!(gateway.process.says(cause).await.contains("keeps its last good copy"));
        let status = gateway.status().await;
        let feed = &status["feeds"][0];
        assert!(feed["stale"] == true && feed["error"].as_str().unwrap().contains(cause), "{status}");
        assert!(status["generation"] == 2 && status["reload_error"].is_null(), "{status}");
        assert_eq!(denied(&gateway).await, ["first"]);
    }
    assert_eq!(denied(&project.serve().await).await, ["first"], "nothing bad was kept");

    publisher.answer(list("two", "up__second"));
    updates(&gateway).await;
    assert_eq!(denied(&gateway).await, ["second"]);
    assert_eq!(feed(&gateway).await["stale"], false);
}

#[tokio::test]
async fn the_copy_serves_restarts_and_commands_without_the_network() {
    let publisher = Publisher::of(list("one", "up__first")).await;
    let tables = subscribed(&publisher, 3600);
    let project = project(&tables);
    assert!(project.run(&["check"]).await.exits(0).stderr.contains("there is no copy yet"));
    assert_eq!(publisher.requests.all().len(), 0);
    let gateway = project.serve().await;
    updates(&gateway).await;

    let later = project.serve().await;
    assert_eq!(denied(&later).await, ["first"]);
    assert_eq!(feed(&later).await, feed(&gateway).await);
    assert!(!project.run(&["check"]).await.exits(0).stderr.contains("stale"));
    fs::copy(project.path("wardpost.toml"), project.path("candidate.toml")).unwrap();
    let replayed = project.run(&["replay", "--candidate", "candidate.toml"]).await.exits(0);
    assert!(replayed.stderr.contains("0 would change, 3 would not"), "{}", replayed.stderr);
    assert_eq!(publisher.requests.all().len(), 1);

    drop((gateway, later));
    let copy = fs::read_dir(project.state().join("feeds")).unwrap().next().unwrap().unwrap().path();
    fs::write(&copy, fs::read_to_string(&copy).unwrap().replace("up__first", "up__third")).unwrap();
    let mended = project.serve().await;
    mended.process.says("it is damaged").await;
    updates(&mended).await;
    assert_eq!(denied(&mended).await, ["first"]);
}

#[tokio::test]
async fn headers_follow_a_redirect_only_within_their_origin_and_are_never_shown() {
    let mirror = Publisher::of(list("one", "up__first")).await;
    let publisher = Publisher::of(redirect("/moved")).await;
    let project = project(&subscribed(&publisher, 1));
    let gateway = project.serve().await;
    assert!(publisher.asked("get /moved").await.contains(KEY));
    gateway.process.says("has no copy: its server redirected").await;

    publisher.answer(redirect(&mirror.url));
    updates(&gateway).await;
    assert_eq!(denied(&gateway).await, ["first"]);
    assert!(!mirror.asked("get /list").await.contains(KEY));
    assert!(!format!("{}{}", gateway.process.stderr(), gateway.status().await).contains(KEY));
}

#[tokio::test]
async fn the_copy_of_the_last_url_serves_until_another_url_has_loaded() {
    let (old, new) = (Publisher::of(list("same", "up__first")).await, Publisher::silent().await);
    let project = project(&subscribed(&old, 3600));
    let gateway = project.serve().await;
    updates(&gateway).await;

    project.configure(&subscribed(&new, 3600));
    gateway.reaches_generation(3).await;
    assert!(!new.asked("get /list").await.contains("if-none-match"));
    for gateway in [&gateway, &project.serve().await] {
        let feed = feed(gateway).await;
        assert!(feed["stale"] == true && feed["last_success"].is_null(), "{feed}");
        assert_eq!(denied(gateway).await, ["first"]);
    }
    new.answer(list("same", "up__second"));
    updates(&gateway).await;
    assert_eq!(denied(&gateway).await, ["second"]);
}

#[tokio::test]
async fn updates_leave_the_history_a_rollback_and_a_refusal_as_they_are() {
    let publisher = Publisher::of(list("one", "up__first")).await;
    let project = project(&subscribed(&publisher, 1));
    let gateway = project.serve().await;
    updates(&gateway).await;
    project.write("more.txt", "up__third");
    project.configure(&(subscribed(&publisher, 1) + "files = [\"more.txt\"]"));
    gateway.reaches_generation(3).await;
    let publish = async |edition: &str, tool: &str| {
        publisher.answer(list(edition, format!("up__{tool}\n{edition}")));
        updates(&gateway).await;
    };
    // More than the history holds.
    for edition in 0..6 {
        publish(&edition.to_string(), "first").await;
    }
    assert_eq!(denied(&gateway).await, ["first", "third"]);

    project.run(&["rollback"]).await.exits(0);
    gateway.process.says("by rollback").await;
    publish("rolled-back", "second").await;
    assert_eq!(denied(&gateway).await, ["second"]);
    assert_eq!(denied(&project.serve().await).await, ["second"]);

    project.configure("[[plugins]]\nbroken");
    gateway.refuses_reload().await;
    publish("refused", "first").await;
    assert_eq!(denied(&gateway).await, ["first"]);
    assert!(gateway.status().await["reload_error"].is_string());
}

#[tokio::test]
async fn a_mistaken_subscription_is_refused_with_its_cause() {
    let good = "name = \"list\", url = \"https://feeds.example/list\"";
    for (feeds, cause) in [
        ("{ name = \"list\", url = \"ftp://feeds.example\" }".to_owned(), "not a plain http"),
        (format!("{{ {good}, refresh_seconds = 0 }}"), "cannot be 0"),
        (format!("{{ {good}, headers.\"a b\" = \"c\" }}"), "cannot be sent"),
        (format!("{{ {good} }}, {{ {good} }}"), "another feed or file"),
    ] {
        let stderr = project(&table(&format!("feeds = [{feeds}]"))).run(&["check"]).await.exits(2).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
}

//! The threat feed, in a running gateway.

use serde_json::json;

use crate::support::{Era, Project, Route};

const FEED: &str =
    "[[plugins]]\nname = \"threats\"\nsource = \"builtin:threat-feed\"\nfiles = [\"blocked.txt\"]\n";

fn project() -> Project {
    let project = Project::with(FEED);
    project.write("blocked.txt", "evil.example\n");
    project
}

#[tokio::test]
async fn a_call_is_denied_and_a_result_alerts() {
    let project = project();
    let gateway = project.serve().await;

    let denied =
        gateway.evaluate(json!({"tool": "web__get", "arguments": {"url": "http://EVIL.example/"}})).await;
    assert_eq!(
        [&denied["verdict"], &denied["reason"], &denied["rule"]],
        ["deny", "threat_intel", "evil.example"]
    );
    assert_eq!([&denied["detail"]["indicator"], &denied["detail"]["feed"]], ["evil.example", "blocked.txt"]);

    let passed =
        gateway.evaluate(json!({"tool": "web__get", "arguments": {}, "result": "See evil.example."})).await;
    assert_eq!([&passed["verdict"], &passed["result"]], ["allow", "See evil.example."]);
    assert_eq!(passed["alerts"][0]["rule"], "evil.example");
}

#[tokio::test]
async fn a_changed_feed_applies_and_a_malformed_one_does_not() {
    let project = project();
    let gateway = project.serve().await;
    let verdict = async |host: &str| {
        gateway.evaluate(json!({"tool": "web__get", "arguments": {"host": host}})).await["verdict"].clone()
    };

    project.replace("blocked.txt", "worse.example\n");
    gateway.reaches_generation(2).await;
    assert_eq!([verdict("evil.example").await, verdict("worse.example").await], ["allow", "deny"]);

    project.replace("blocked.txt", "<html>Bad gateway</html>");
    gateway.refuses_reload().await;
    assert_eq!(verdict("worse.example").await, "deny");
}

#[tokio::test]
async fn wrap_has_the_curated_feed_with_no_configuration() {
    let (project, upstream) = (Project::new(), Route::named("wrap").upstream().await);
    let (_process, client) = project.wrap(&[], &upstream.command(), Era::Older).await;
    let echo =
        async |arguments| client.request("tools/call", json!({"name": "echo", "arguments": arguments})).await;

    let refused = echo(json!({"path": "/etc/./passwd"})).await;
    let detail = &refused.refusal()["detail"];
    assert_eq!([&detail["indicator"], &detail["feed"]], ["/etc/passwd", "curated"]);

    assert_eq!(echo(json!({"text": "Users are in /etc/passwd."})).await.text(), "Users are in /etc/passwd.");
    assert_eq!(upstream.received().iter().filter(|message| message.method() == "tools/call").count(), 1);
}

//! What publishers send to the bundled threat feed: error pages, archives and the pages of a TAXII collection.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::feed;
use super::publisher::{Publisher, list};
use crate::support::{Gateway, Project};

const PLUGIN: &str = "[[plugins]]\nname = \"threats\"\nsource = \"builtin:threat-feed\"\n";

fn subscribed(url: &str) -> Project {
    Project::with(&format!("{PLUGIN}feeds = [{{ name = \"list\", url = {url:?}, refresh_seconds = 1 }}]\n"))
}

/// Which of `a.example` to `c.example` are denied.
async fn denied(gateway: &Gateway) -> String {
    let mut denied = String::new();
    for name in ["a", "b", "c"] {
        let question = json!({"tool": "web__get", "arguments": {"url": format!("http://{name}.example/")}});
        if gateway.evaluate(question).await["verdict"] == "deny" {
            denied += name;
        }
    }
    denied
}

fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(contents.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn page(name: &str, mut envelope: Value, header: &str) -> Vec<u8> {
    let pattern = format!("[domain-name:value = '{name}.example']");
    envelope["objects"] =
        json!([{"type": "indicator", "id": format!("indicator--{name}"), "pattern": pattern}]);
    let body = envelope.to_string();
    format!("HTTP/1.1 200 OK\r\n{header}content-length: {}\r\n\r\n{body}", body.len()).into()
}

#[tokio::test]
async fn an_error_with_status_200_keeps_the_last_good_copy() {
    let publisher = Publisher::of(list("good", "a.example\n")).await;
    let project = subscribed(&publisher.url);
    let gateway = project.serve().await;
    gateway.process.says("is up to date").await;

    let errors = [
        ("# rate limit exceeded\n", "may be an error message"),
        ("<!DOCTYPE html><h1>Slow down</h1>", "HTML"),
        (r#"{"error": "rate limit", "path": "/list"}"#, "not STIX"),
        ("{}", "not in the format of the last copy"),
        (" \n", "is empty"),
        ("[]", "not in the format of the last copy"),
        ("Too many requests. See\nhttps://feeds.example/limits", "more prose than list"),
        (r#"{"response":[]}"#, "not in the format of the last copy"),
        ("Forbidden", "no usable entry"),
        (r#"{"objects":null}"#, "not in the format of the last copy"),
        ("rate_limit.exceeded", "may be an error code"),
        (r#"{"wardpost_feed": 1, "indicators": []}"#, "not in the format of the last copy"),
    ];
    for (number, (body, cause)) in errors.into_iter().enumerate() {
        publisher.answer(list(&format!("error-{number}"), body));
        assert!(gateway.process.says(cause).await.contains("keeps its last good copy"));
        assert_eq!(
            (feed(&gateway).await["stale"].clone(), denied(&gateway).await),
            (json!(true), "a".into())
        );
    }
    assert_eq!(denied(&project.serve().await).await, "a");

    publisher.answer(list("emptied", "# DstIP\n# END 0 entries\n"));
    gateway.process.says("is up to date").await;
    assert_eq!(denied(&gateway).await, "");
}

#[tokio::test]
async fn an_archive_is_read_from_a_file_and_from_a_server() {
    let members =
        [("README.txt", "Do not sell this."), ("csv.txt", "# id,url\n\"1\",\"http://a.example/\"\n")];
    let publisher = Publisher::of(list("one", zip(&members))).await;
    let feeds = format!("feeds = [{{ name = \"list\", url = {:?}, refresh_seconds = 1 }}]", publisher.url);
    let project = Project::with(&format!("{PLUGIN}files = [\"own.zip\"]\n{feeds}\n"));
    let own = zip(&[("b.txt", "b.example"), ("__MACOSX/._b.txt", "\0"), ("more/c.txt", "c.example")]);
    project.write("own.zip", &own);
    let gateway = project.serve().await;
    gateway.process.says("is up to date").await;
    assert_eq!(denied(&gateway).await, "abc");

    publisher.answer(list("cut", &own[..own.len() / 2]));
    gateway.process.says("feed `list` cannot be unpacked").await;
    project.replace("own.zip", zip(&[("README", "Nothing.")]));
    gateway.process.says("feed `own.zip` cannot be unpacked: it holds no feed").await;
    assert_eq!(denied(&gateway).await, "abc");
}

#[tokio::test]
async fn a_taxii_collection_is_followed_to_its_end_and_may_become_empty() {
    let publisher = Publisher::of(page("a", json!({"more": true, "next": "a+b"}), "")).await;
    let added = "x-taxii-date-added-last: 2031-03-25T12:00:00Z\r\n";
    publisher.answer_if("?match[type]=indicator&next=a%2bb ", page("b", json!({"more": true}), added));
    let last = "?match[type]=indicator&added_after=2031-03-25t12%3a00%3a00z ";
    publisher.answer_if(last, page("c", json!({"more": false}), ""));
    let project = subscribed(&format!("{}?match[type]=indicator", publisher.url));
    let gateway = project.serve().await;
    gateway.process.says("is up to date").await;
    assert_eq!((feed(&gateway).await["stale"].clone(), denied(&gateway).await), (json!(false), "abc".into()));
    publisher.asked("application/taxii+json;version=2.1").await;

    for (answer, cause) in [
        (list("error", r#"{"title": "Slow down"}"#), "page 3 is no TAXII envelope"),
        (page("b", json!({"more": true}), added), "more pages than could be followed"),
    ] {
        publisher.answer_if(last, answer);
        gateway.process.says(cause).await;
        assert_eq!(denied(&gateway).await, "abc");
    }
    publisher.answer(list("foreign", r#"{"response": []}"#));
    gateway.process.says("not in the format of the last copy").await;

    publisher.answer(list("empty", "{}"));
    gateway.process.says("is up to date").await;
    assert_eq!(
        (feed(&gateway).await["stale"].clone(), denied(&gateway).await),
        (json!(false), String::new())
    );
}

#[tokio::test]
async fn pages_that_never_end_are_used_if_there_is_no_whole_copy_and_are_stale() {
    let publisher = Publisher::of(page("a", json!({"more": true, "next": "abc"}), "")).await;
    let project = subscribed(&publisher.url);
    let gateway = project.serve().await;
    gateway.process.says("more pages than could be followed").await;
    assert_eq!((feed(&gateway).await["stale"].clone(), denied(&gateway).await), (json!(true), "a".into()));
}

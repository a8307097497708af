//! A publisher is asked once in an interval, however many processes start and whatever it answers.

use std::fs;

use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::publisher::{Publisher, list};
use super::{denied, subscribed, updates};
use crate::containment::faulty_plugin::project;
use crate::support::{AGENT, Process, Project};

fn wrap(project: &Project, configuration: &str) -> Process {
    Process::spawn(&mut project.command(&["wrap", "--config", configuration, "--agent", AGENT, "--", "cat"]))
}

#[tokio::test]
async fn processes_of_several_configurations_share_one_download() {
    let publisher = Publisher::silent().await;
    let project = project(&subscribed(&publisher, 3600));
    fs::copy(project.path("wardpost.toml"), project.path("other.toml")).unwrap();
    let processes =
        ["wardpost.toml", "wardpost.toml", "other.toml", "other.toml"].map(|file| wrap(&project, file));
    join_all(processes.iter().map(|process| process.says("there is no copy yet"))).await;

    publisher.answer(list("one", "up__first"));

    join_all(processes.iter().map(|process| process.says("is up to date"))).await;
    assert_eq!(publisher.requests.all().len(), 1);
}

#[tokio::test]
async fn a_restart_does_not_ask_again_after_a_failure() {
    let status = |head: &str| format!("HTTP/1.1 {head}\r\ncontent-length: 0\r\n\r\n").into_bytes();
    for (answer, refresh_seconds, cause) in [
        (status("429 Slow down"), 3600, "status 429"),
        (status("429 Slow down\r\nretry-after: 7200"), 1, "left alone for 7200 seconds"),
        (status("503 Busy\r\nretry-after: Fri, 01 Jan 2100 00:00:00 GMT"), 1, "left alone for"),
        (list("excuse", "# rate limit exceeded"), 3600, "only comments"),
    ] {
        let publisher = Publisher::of(answer).await;
        let project = project(&subscribed(&publisher, refresh_seconds));
        for _ in 0..3 {
            project.serve().await.process.says(cause).await;
        }
        assert_eq!(publisher.requests.all().len(), 1, "{cause}");
    }
}

#[tokio::test]
async fn a_corrected_key_is_tried_at_once() {
    let publisher = Publisher::of(b"HTTP/1.1 401 No\r\ncontent-length: 0\r\n\r\n".to_vec()).await;
    publisher.answer_if("the-right-key", list("one", "up__first"));
    let project = project(&subscribed(&publisher, 3600));
    let gateway = project.serve().await;
    gateway.process.says("status 401").await;

    project.configure(&subscribed(&publisher, 3600).replace(super::KEY, "the-right-key"));

    updates(&gateway).await;
    assert_eq!(denied(&gateway).await, ["first"]);
}

#[tokio::test]
async fn a_refused_download_is_tried_with_the_next_configuration_and_not_fetched_again() {
    let publisher = Publisher::of(list("one", "up__third")).await;
    let project = project(&subscribed(&publisher, 3600));
    let case = format!(
        "name = \"third works\"\nagent = {AGENT:?}\ntool = \"up__third\"\nexpect.verdict = \"allow\""
    );
    project.write("wardpost.cases.toml", format!("version = 1\n[[case]]\n{case}\n"));
    let gateway = project.serve().await;
    gateway.process.says("third works").await;

    project.replace("wardpost.cases.toml", "version = 1\n");

    updates(&gateway).await;
    assert_eq!((denied(&gateway).await, publisher.requests.all().len()), (vec!["third"], 1));
}

#[tokio::test]
async fn a_feed_with_no_copy_is_asked_for_again_long_before_its_interval_ends() {
    for (answer, cause) in [
        (b"HTTP/1.1 503 Busy\r\ncontent-length: 0\r\n\r\n".to_vec(), "status 503"),
        (list("excuse", "# rate limit exceeded"), "only comments"),
    ] {
        let publisher = Publisher::of(answer).await;
        let project = project(&subscribed(&publisher, 86400));
        let mut first = project.serve().await;
        first.process.says(cause).await;
        first.process.child.kill().await.unwrap();
        publisher.answer(list("one", "up__first"));

        // As if two minutes had passed.
        let mut files =
            fs::read_dir(project.state().join("downloads")).unwrap().map(|file| file.unwrap().path());
        let file = files.find(|file| file.extension().is_some_and(|it| it == "schedule")).unwrap();
        let mut schedule: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        assert_eq!(schedule["version"], 1);
        schedule["attempted"] = json!(Timestamp::now() - SignedDuration::from_mins(2));
        fs::write(file, schedule.to_string()).unwrap();

        let gateway = project.serve().await;
        updates(&gateway).await;
        assert_eq!((denied(&gateway).await, publisher.requests.all().len()), (vec!["first"], 2));
    }
}

//! Runs, as several processes see them.

use wardpost_model::Run;

use super::*;
use crate::RunUpdate;

async fn mark(store: &Store, run: &Run, labels: &[&str]) {
    let labels = labels.iter().map(|label| (*label).to_owned()).collect();
    let run = Some(RunUpdate { id: run.id.clone(), labels, markers: Vec::new() });
    store.commit(Entry { run, ..call("fs__read") }).await.unwrap();
}

async fn idle(site: &Site, minutes: i64) {
    site.run(&format!("UPDATE runs SET last_active = last_active - {}", minutes * 60_000_000)).await;
}

async fn another_process_sees_labels_as_soon_as_they_are_committed(site: Site) {
    let (files, mail) = (site.store().await, site.store().await);
    let (run, other) = (mail.run("coder").await.unwrap().run, mail.run("reviewer").await.unwrap().run);
    assert_ne!(run.id, other.id);

    mark(&files, &run, &["untrusted"]).await;
    mark(&files, &run, &["untrusted", "private"]).await;
    let labels = vec!["private".into(), "untrusted".into()];
    assert_eq!(mail.run("coder").await.unwrap().run, Run { id: run.id, labels });
    assert_eq!(mail.run("reviewer").await.unwrap().run, other);
}

async fn a_run_ends_after_thirty_idle_minutes(site: Site) {
    let store = site.store().await;
    let first = store.run("coder").await.unwrap().run;
    for _ in 0..2 {
        idle(&site, 25).await;
        assert_eq!(store.run("coder").await.unwrap().run.id, first.id);
        mark(&store, &first, &["private"]).await;
    }

    idle(&site, 30).await;
    let second = store.run("coder").await.unwrap().run;
    assert_ne!(second.id, first.id);
    assert!(second.labels.is_empty());
}

async fn a_result_that_outlasts_its_run_marks_the_next_one(site: Site) {
    let store = site.store().await;
    let first = store.run("coder").await.unwrap().run;
    idle(&site, 30).await;
    let second = store.run("coder").await.unwrap().run;
    mark(&store, &first, &["untrusted"]).await;
    let expected = Run { id: second.id, labels: vec!["untrusted".into()] };
    assert_eq!(store.run("coder").await.unwrap().run, expected);
}

async fn a_marker_is_remembered_beyond_its_run_and_process(site: Site) {
    let (store, other) = (site.store().await, site.store().await);
    let id = store.run("coder").await.unwrap().run.id;
    let run = Some(RunUpdate { id, labels: Vec::new(), markers: vec!["[REDACTED — jwt]".into()] });
    store.commit(Entry { run, ..call("fs__read") }).await.unwrap();
    store.reset_runs("coder").await.unwrap();
    assert!(other.is_issued_marker("[REDACTED — jwt]").await.unwrap());
    assert!(!other.is_issued_marker("[REDACTED]").await.unwrap());
}

on_both_engines!(
    a_marker_is_remembered_beyond_its_run_and_process,
    another_process_sees_labels_as_soon_as_they_are_committed,
    a_run_ends_after_thirty_idle_minutes,
    a_result_that_outlasts_its_run_marks_the_next_one,
);

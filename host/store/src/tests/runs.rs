//! Runs, as several processes see them.

use futures_util::future::join_all;
use wardpost_model::{MAX_RUN_LABELS, Run};

use super::*;
use crate::Error;

async fn mark(store: &Store, run: &Run, labels: &[&str]) {
    store.commit(call_in(&run.id, labels)).await.unwrap();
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
    store.commit(AuditEntry { run, ..call("fs__read") }).await.unwrap();
    store.reset_runs("coder").await.unwrap();
    assert!(other.is_issued_marker("[REDACTED — jwt]").await.unwrap());
    assert!(!other.is_issued_marker("[REDACTED]").await.unwrap());
}

/// Each change comes between two commits of the gateway's own, which is when it is most easily taken for one of those.
async fn a_gateway_in_steady_use_sees_each_change_by_another_process(site: Site) {
    let (gateway, other) = (site.store().await, site.store().await);
    let run = gateway.run("coder").await.unwrap().run;
    let next_call = async |id: &str| {
        gateway.commit(call_in(id, &[])).await.unwrap();
        let (state, by_id) = (gateway.run("coder").await.unwrap(), gateway.run_by_id(id).await.unwrap());
        gateway.commit(call_in(id, &[])).await.unwrap();
        (state, by_id.run.labels)
    };
    let (state, labels) = next_call(&run.id).await;
    assert!(!state.may_be_suspended && !state.may_have_approval_decision && labels.is_empty());

    other.set_suspended("coder", true).await.unwrap();
    assert!(next_call(&run.id).await.0.may_be_suspended);
    super::approvals::ask_and_approve(&other).await;
    assert!(next_call(&run.id).await.0.may_have_approval_decision);
    mark(&other, &run, &["private"]).await;
    let (state, labels) = next_call(&run.id).await;
    assert_eq!([state.run.labels, labels], [["private"]; 2]);

    // The old run has this label already, and the new one must get it all the same.
    other.reset_runs("coder").await.unwrap();
    mark(&gateway, &run, &["private"]).await;
    let next = next_call(&run.id).await.0.run;
    assert!(next.id != run.id && next.labels == ["private"], "{next:?}");
}

async fn a_gateway_sees_its_own_changes(site: Site) {
    let store = site.store().await;
    let run = store.run("coder").await.unwrap().run;
    mark(&store, &run, &[]).await;
    assert!(!store.run("coder").await.unwrap().may_have_approval_decision);
    mark(&store, &run, &["private"]).await;
    assert_eq!(store.run("coder").await.unwrap().run.labels, ["private"]);
    super::approvals::ask_and_approve(&store).await;
    assert!(store.run("coder").await.unwrap().may_have_approval_decision);
}

#[tokio::test]
async fn on_sqlite_a_call_neither_reads_its_run_nor_writes_its_label_again() {
    let site = Site::sqlite();
    let store = site.store().await;
    let mut counts = Vec::new();
    for _ in 0..20 {
        let before = store.counters().statements();
        let run = store.run("coder").await.unwrap().run;
        mark(&store, &run, &["private"]).await;
        counts.push(store.counters().statements() - before);
    }
    // BEGIN, the record, the chain's head, the database's size and COMMIT. Once a second the idle clock moves too.
    assert_eq!(counts.iter().min(), Some(&5), "{counts:?}");
}

async fn labels_past_the_limit_are_refused_and_none_is_dropped(site: Site) {
    let stores = [site.store().await, site.store().await];
    let run = stores[0].run("coder").await.unwrap().run;
    let labels: Vec<_> = (0..MAX_RUN_LABELS + 40).map(|number| format!("label{number:03}")).collect();
    let commits = labels
        .iter()
        .zip(stores.iter().cycle())
        .map(|(label, store)| store.commit(call_in(&run.id, &[label])));
    let mut accepted = Vec::new();
    for (label, outcome) in labels.iter().zip(join_all(commits).await) {
        match outcome {
            Ok(()) => accepted.push(label.clone()),
            Err(error) => assert!(matches!(error, Error::TooManyLabels), "{error}"),
        }
    }
    assert_eq!(accepted.len(), MAX_RUN_LABELS);
    assert_eq!(stores[1].run("coder").await.unwrap().run.labels, accepted);
    assert_eq!(site.lines(Filter::default()).await.len(), MAX_RUN_LABELS);
    // A full run goes on with the labels that it has.
    mark(&stores[0], &run, &[&accepted[0]]).await;
}

on_both_engines!(
    a_gateway_in_steady_use_sees_each_change_by_another_process,
    a_gateway_sees_its_own_changes,
    labels_past_the_limit_are_refused_and_none_is_dropped,
    a_marker_is_remembered_beyond_its_run_and_process,
    another_process_sees_labels_as_soon_as_they_are_committed,
    a_run_ends_after_thirty_idle_minutes,
    a_result_that_outlasts_its_run_marks_the_next_one,
);

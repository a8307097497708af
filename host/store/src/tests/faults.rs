//! A database that cannot be written, and then can again.

use super::*;

async fn a_locked_database_fails_commits_and_recovers(site: Site) {
    let store = site.store().await;
    let run = store.run("coder").await.unwrap().run;
    let lock = site.lock().await;

    let error = store.commit(call("refused")).await.unwrap_err().to_string();
    assert!(error.contains("lock"), "{error}");
    assert_eq!(store.run("coder").await.unwrap().run, run);

    drop(lock);
    store.commit(call("after")).await.unwrap();
    assert_eq!(site.tools(Filter::default()).await, ["after"]);
    assert_eq!(site.verify().await, intact(1, 1));
}

async fn a_failed_commit_changes_nothing_and_queued_records_outlast_it(site: Site) {
    let store = site.store().await;
    let run = store.run("coder").await.unwrap().run;
    store.commit(call("before")).await.unwrap();
    // The head is written after the records and the run's labels, so those must be rolled back.
    site.run(match site.location.is_remote() {
        true => "ALTER TABLE chains ADD CONSTRAINT \"no room\" CHECK (seq < 0) NOT VALID",
        false => "CREATE TRIGGER refuse BEFORE UPDATE ON chains BEGIN SELECT RAISE(ABORT, 'no room'); END",
    })
    .await;

    store.enqueue(call("queued")).await;
    let update = RunUpdate { id: run.id.clone(), labels: vec!["private".into()], markers: Vec::new() };
    assert!(store.commit(AuditEntry { run: Some(update), ..call("refused") }).await.is_err());
    assert!(store.check().await.unwrap_err().to_string().contains("no room"));
    assert_eq!(store.run("coder").await.unwrap().run, run);

    let mend = if site.location.is_remote() {
        "ALTER TABLE chains DROP CONSTRAINT \"no room\""
    } else {
        "DROP TRIGGER refuse"
    };
    site.run(mend).await;
    store.check().await.unwrap();
    assert_eq!(site.tools(Filter::default()).await, ["before", "queued"]);
    assert_eq!(site.verify().await, intact(2, 1));
}

on_both_engines!(
    a_locked_database_fails_commits_and_recovers,
    a_failed_commit_changes_nothing_and_queued_records_outlast_it,
);

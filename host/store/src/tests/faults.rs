//! A database that cannot be written, and then can again.

use super::*;
use crate::RunUpdate;

#[tokio::test]
async fn a_locked_database_fails_commits_and_recovers() {
    let folder = Folder::new();
    let store = folder.store().await;
    let run = store.run("coder").await.unwrap();
    let other = folder.raw();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();

    let error = store.commit(call("refused")).await.unwrap_err().to_string();
    assert!(error.contains("locked"), "{error}");
    assert_eq!(store.run("coder").await.unwrap(), run);

    other.execute_batch("ROLLBACK").unwrap();
    store.commit(call("after")).await.unwrap();
    assert_eq!(folder.tools(Filter::default()).await, ["after"]);
    assert_eq!(folder.verify().await, Ok(Verified { records: 1, chains: 1 }));
}

#[tokio::test]
async fn a_failed_commit_changes_nothing_and_queued_records_outlast_it() {
    let folder = Folder::new();
    let store = folder.store().await;
    let run = store.run("coder").await.unwrap();
    store.commit(call("before")).await.unwrap();
    // The head is a transaction's last write, so all the rest must be rolled back.
    let refuse = "CREATE TRIGGER refuse BEFORE INSERT ON chains BEGIN SELECT RAISE(ABORT, 'no room'); END";
    folder.raw().execute_batch(refuse).unwrap();

    store.enqueue(call("queued")).await;
    let update = RunUpdate { id: run.id.clone(), labels: vec!["private".into()], redacted: true };
    assert!(store.commit(Entry { run: Some(update), ..call("refused") }).await.is_err());
    assert!(store.check().await.unwrap_err().to_string().contains("no room"));
    assert_eq!(store.run("coder").await.unwrap(), run);

    folder.raw().execute_batch("DROP TRIGGER refuse").unwrap();
    store.check().await.unwrap();
    assert_eq!(folder.tools(Filter::default()).await, ["before", "queued"]);
    assert_eq!(folder.verify().await, Ok(Verified { records: 2, chains: 1 }));
}

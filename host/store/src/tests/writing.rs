//! Opening a store and appending to it.

use std::os::unix::fs::PermissionsExt;

use tokio::task::JoinSet;
use wardpost_model::sha256_hex;

use super::*;
use crate::Error;

#[tokio::test]
async fn stores_that_start_together_share_one_log() {
    let folder = Folder::new();
    let mut writers = JoinSet::new();
    for _ in 0..8 {
        let path = folder.0.path().to_owned();
        writers.spawn(async move {
            let store = Store::open(&path, false).await.unwrap();
            let run = store.run("coder").await.unwrap();
            for _ in 0..20 {
                store.commit(call("fs__read")).await.unwrap();
            }
            run.id
        });
    }
    let mut runs = writers.join_all().await;
    runs.dedup();
    assert_eq!(runs.len(), 1);
    assert_eq!(folder.verify().await, Ok(Verified { records: 160, chains: 8 }));
}

#[tokio::test]
async fn only_its_owner_can_read_a_new_store() {
    let folder = Folder::new();
    let state = folder.0.path().join("deep/state");
    let store = Store::open(&state, true).await.unwrap();
    store.commit(call("fs__read")).await.unwrap();
    let mode = |name| state.join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("."), mode("wardpost.db"), mode("wardpost.db-wal")], [0o700, 0o600, 0o600]);
}

#[tokio::test]
async fn queued_and_awaited_records_keep_their_order() {
    let folder = Folder::new();
    let store = folder.store().await;
    let tools: Vec<_> = (0..3000).map(|number| format!("tool{number}")).collect();
    for (index, tool) in tools.iter().enumerate() {
        match index % 2000 {
            0 => store.commit(call(tool)).await.unwrap(),
            _ => store.enqueue(call(tool)).await,
        }
    }
    store.flush().await;
    assert_eq!(folder.tools(Filter::default()).await, tools);
    assert_eq!(folder.verify().await, Ok(Verified { records: 3000, chains: 1 }));
}

#[tokio::test]
async fn the_chain_is_the_documented_hash_of_the_listed_lines() {
    let folder = Folder::new();
    let store = folder.store().await;
    store.commit(call("one")).await.unwrap();
    store.commit(call("two")).await.unwrap();
    let start = sha256_hex(format!("1 {}", store.gateway_id()));
    let end = folder.lines(Filter::default()).await.iter().fold(start, |hash, line| sha256_hex(hash + line));
    assert_eq!(folder.raw().query_row("SELECT hash FROM chains", [], |row| row.get(0)), Ok(end));
}

#[tokio::test]
async fn awkward_arguments_and_names_make_one_line_that_verifies() {
    let folder = Folder::new();
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    let arguments = format!("{{\r\n\"lone\": \"\\ud800\",\n\"huge\": 1e999, \"deep\": {deep}}}");
    folder.store().await.commit(call_with("a\0'\n\"é£\u{9b}\x7f", &arguments)).await.unwrap();
    assert!(!folder.lines(Filter::default()).await[0].contains(char::is_control));
    assert_eq!(folder.verify().await, Ok(Verified { records: 1, chains: 1 }));
}

#[tokio::test]
async fn the_write_ahead_log_is_reused() {
    let folder = Folder::new();
    let store = folder.store().await;
    let arguments = format!("\"{}\"", "x".repeat(64 << 10));
    // The header counts how often the log has started again. Unchecked, the loop would write 256 MiB.
    for _ in 0..4096 {
        store.commit(call_with("fs__write", &arguments)).await.unwrap();
        let mut header = [0; 16];
        let mut wal = std::fs::File::open(folder.0.path().join("wardpost.db-wal")).unwrap();
        std::io::Read::read_exact(&mut wal, &mut header).unwrap();
        if header[12..] != [0; 4] {
            return;
        }
    }
    panic!("the write-ahead log never started again");
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let folder = Folder::new();
    folder.store().await;
    folder.raw().execute("INSERT INTO migrations (number) VALUES (999)", []).unwrap();
    let errors =
        [Store::open(folder.0.path(), false).await.err(), AuditLog::open(folder.0.path()).await.err()];
    for error in errors.map(Option::unwrap) {
        assert!(matches!(error, Error::NewerFormat { found: 999, .. }), "{error}");
        assert!(error.to_string().ends_with("upgrade Wardpost"));
    }
}

#[tokio::test]
async fn a_file_that_is_no_database_is_named_and_left_alone() {
    let folder = Folder::new();
    let (path, text) = (folder.0.path().join("wardpost.db"), "not a database\n".repeat(100));
    std::fs::write(&path, &text).unwrap();
    let error = Store::open(folder.0.path(), false).await.err().unwrap().to_string();
    assert!(error.contains("wardpost.db") && error.contains("not a database"), "{error}");
    assert_eq!(std::fs::read_to_string(path).unwrap(), text);
}

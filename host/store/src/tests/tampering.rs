//! What `verify` says about each way of editing the database.

use super::*;

/// Three chains of three records, interleaved: the second chain has rows 2, 5 and 8.
async fn verify_after(sql: &str) -> String {
    let folder = Folder::new();
    let stores = [folder.store().await, folder.store().await, folder.store().await];
    for store in stores.iter().cycle().take(9) {
        store.commit(call("fs__read")).await.unwrap();
    }
    folder.raw().execute_batch(sql).unwrap();
    folder.verify().await.expect_err(sql).to_string().replace(stores[1].gateway_id(), "B")
}

#[tokio::test]
async fn the_first_fault_is_named() {
    let altered = "record 2 of gateway B was altered: it does not match its hash";
    let remove_second = "DELETE FROM records WHERE id IN (2, 5, 8); DELETE FROM chains WHERE number = 2";
    let cases = [
        ("UPDATE records SET body = replace(body, 'allow', 'deny') WHERE id >= 5", altered),
        ("UPDATE records SET hash = 'f' WHERE id = 5", altered),
        ("UPDATE records SET body = x'ff' WHERE id = 5", "row 5 of the log was altered: it is not a record"),
        ("DELETE FROM records WHERE id = 2", "record 1 of gateway B is missing"),
        ("DELETE FROM records WHERE id = 5", "record 2 of gateway B is missing"),
        ("DELETE FROM records WHERE id = 8", "record 3 of gateway B is missing"),
        ("DELETE FROM records WHERE id IN (2, 5, 8)", "record 1 of gateway B is missing"),
        ("DELETE FROM chains WHERE number = 2", "the head of gateway B is missing"),
        ("UPDATE chains SET hash = 'f' WHERE number = 2", "the head of gateway B does not match its records"),
        (
            "UPDATE chains SET seq = 2 WHERE number = 2",
            "record 3 of gateway B was added: its chain has no place for it",
        ),
        (remove_second, "chain 2 is missing, with all of its records"),
        ("DELETE FROM records; DELETE FROM chains", "chain 1 is missing, with all of its records"),
    ];
    for (sql, expected) in cases {
        assert_eq!(verify_after(sql).await, expected, "{sql}");
    }
}

#[tokio::test]
async fn a_record_cannot_be_hidden_from_a_filter() {
    for column in ["seq", "time", "kind", "agent", "tool", "verdict", "reason", "plugin", "call_id"] {
        let fault = verify_after(&format!("UPDATE records SET {column} = 7 WHERE id = 5")).await;
        assert_eq!(
            fault, "record 2 of gateway B was altered: its filter columns disagree with it",
            "{column}"
        );
    }
}

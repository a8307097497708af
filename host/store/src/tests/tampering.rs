//! What `verify` says about each way of editing the database.

use super::*;
use crate::ChainHead;

/// Three chains of three records, interleaved: the second chain has rows 2, 5 and 8.
async fn verify_after(site: &Site, sql: &str) -> String {
    let site = site.another().await;
    let stores = [site.store().await, site.store().await, site.store().await];
    for store in stores.iter().cycle().take(9) {
        store.commit(call("fs__read")).await.unwrap();
    }
    site.run(sql).await;
    site.verify().await.expect_err(sql).to_string().replace(stores[1].gateway_id(), "B")
}

async fn the_first_fault_is_named(site: Site) {
    let altered = "record 2 of gateway B was altered: it does not match its hash";
    let remove_second = "DELETE FROM records WHERE id IN (2, 5, 8); DELETE FROM chains WHERE number = 2";
    let cases = [
        ("UPDATE records SET body = replace(body, 'allow', 'deny') WHERE id >= 5", altered),
        ("UPDATE records SET hash = 'f' WHERE id = 5", altered),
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
        assert_eq!(verify_after(&site, sql).await, expected, "{sql}");
    }
}

async fn a_record_cannot_be_hidden_from_a_filter(site: Site) {
    for column in ["seq", "time", "kind", "agent", "tool", "verdict", "reason", "plugin", "call_id"] {
        let fault = verify_after(&site, &format!("UPDATE records SET {column} = 7 WHERE id = 5")).await;
        assert_eq!(
            fault, "record 2 of gateway B was altered: its filter columns disagree with it",
            "{column}"
        );
    }
}

#[tokio::test]
async fn a_value_of_another_type_is_a_fault() {
    let fault = verify_after(&Site::sqlite(), "UPDATE records SET body = x'ff' WHERE id = 5").await;
    assert_eq!(fault, "row 5 of the log was altered: it is not a record");
}

async fn an_export_shows_a_log_that_was_cut_short_or_rewritten(site: Site) {
    let (log, store) = (async || AuditLog::open(&site.location).await.unwrap(), site.store().await);
    store.commit(call("first")).await.unwrap();
    let (early, _) = log().await.export(Filter::default()).await.unwrap();
    store.commit(call("second")).await.unwrap();
    let (late, _) = log().await.export(Filter::default()).await.unwrap();
    let against = async |heads: &[ChainHead]| {
        log().await.verify(heads).await.unwrap().map_err(|fault| fault.to_string())
    };
    assert_eq!((against(&early).await, against(&late).await), (intact(2, 1), intact(2, 1)));

    let rewind =
        format!("DELETE FROM records WHERE seq = 2; UPDATE chains SET seq = 1, hash = '{}'", early[0].hash);
    site.run(&rewind).await;
    assert_eq!(against(&[]).await, intact(1, 1));
    assert!(
        against(&late).await.unwrap_err().ends_with("had written 2 records at the export, and has 1 now")
    );
    assert!(against(&[ChainHead { seq: 1, ..late[0].clone() }]).await.unwrap_err().contains("rewritten"));
    assert!(
        against(&[ChainHead { gateway: "gone".into(), ..late[0].clone() }])
            .await
            .unwrap_err()
            .contains("has 0 now")
    );
}

on_both_engines!(
    an_export_shows_a_log_that_was_cut_short_or_rewritten,
    the_first_fault_is_named,
    a_record_cannot_be_hidden_from_a_filter,
);

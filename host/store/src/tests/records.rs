//! Stored records read back as the `AuditRecord` that they were written from.

use std::collections::BTreeSet;

use wardpost_model::{AuditRecord, RecordHeader};

use super::*;

fn read_back(line: &str) -> AuditRecord {
    let record: AuditRecord = serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
    assert_eq!(serde_json::to_string(&record).unwrap(), line);
    record
}

#[test]
fn the_records_of_earlier_formats_read_back_byte_for_byte() {
    for export in [
        include_str!("../../../../tests/saved/store-1/export.jsonl"),
        include_str!("../../../../tests/saved/store-2/export.jsonl"),
    ] {
        let records = export.lines().filter(|line| !line.contains(r#""kind":"head""#));
        let kinds: BTreeSet<_> = records.map(|line| read_back(line).event.kind()).collect();
        assert_eq!(Vec::from_iter(kinds), ["admin", "call", "plan", "reload", "result"]);
    }
}

#[tokio::test]
async fn no_arguments_make_a_record_unreadable() {
    let site = Site::sqlite();
    let arguments =
        format!(r#"{{"lone": "\ud800", "huge": 1e999, "deep": {}{}}}"#, "[".repeat(500), "]".repeat(500));
    site.store().await.commit(call_with("fs__read", &arguments)).await.unwrap();
    let record = read_back(&site.lines(Filter::default()).await[0]);
    assert_eq!(record.event.judged().unwrap().arguments.as_ref().unwrap().get(), arguments);
}

#[test]
fn a_later_release_may_add_members_and_kinds() {
    let line = |kind| {
        format!(
            r#"{{"version":1,"time":"2100-01-01T00:00:00Z","new":[1],"gateway":"a","seq":1,"kind":"{kind}","action":"x","by":null,"detail":null,"newer":2}}"#
        )
    };
    assert_eq!(serde_json::from_str::<AuditRecord>(&line("admin")).unwrap().event.kind(), "admin");
    let error = serde_json::from_str::<AuditRecord>(&line("login")).unwrap_err().to_string();
    assert!(error.contains("login"), "{error}");
    assert_eq!(serde_json::from_str::<RecordHeader>(&line("login")).unwrap().kind, "login");
}

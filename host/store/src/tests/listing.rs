//! Reading the log.

use wardpost_model::Reload;

use super::*;
use crate::Error;

async fn each_filter_selects_by_its_field(site: Site) {
    let store = site.store().await;
    let mut denied = judged("mail__send", "{}");
    denied.agent = "intern".into();
    denied.decision.verdict = Outcome::Deny;
    denied.decision.reason = Some("rule_denied".into());
    denied.decision.plugin = Some("rules".into());
    let call_id = denied.call_id;
    let reload = Reload {
        accepted: true,
        generation: 1,
        generation_sha256: String::new(),
        rollback: false,
        error: None,
    };
    let events = [
        Event::Call(judged("fs__read", "{}")),
        Event::Call(denied),
        Event::Result(judged("fs__list", "{}")),
        Event::Reload(reload),
    ];
    for event in events {
        store.commit(AuditEntry { event, run: None }).await.unwrap();
    }
    assert_eq!(site.verify().await, intact(4, 1));

    let second = site.records(Filter::default()).await[1]["time"].as_str().unwrap().parse().ok();
    let text = |text: &str| Some(text.to_owned());
    let files = Some("fs__*".to_owned().try_into().unwrap());
    let all = Filter::default;
    let cases: [(Filter, &[u64]); 12] = [
        (Filter { agent: text("coder"), ..all() }, &[1, 3]),
        (Filter { tool: files.clone(), ..all() }, &[1, 3]),
        (Filter { kind: text("reload"), ..all() }, &[4]),
        (Filter { verdict: text("deny"), ..all() }, &[2]),
        (Filter { reason: text("rule_denied"), ..all() }, &[2]),
        (Filter { plugin: text("rules"), ..all() }, &[2]),
        (Filter { call: Some(call_id), ..all() }, &[2]),
        (Filter { since: second, ..all() }, &[2, 3, 4]),
        (Filter { until: second, ..all() }, &[1]),
        (Filter { last: Some(0), ..all() }, &[]),
        (Filter { last: Some(9), kind: text("call"), ..all() }, &[1, 2]),
        (Filter { last: Some(1), tool: files, ..all() }, &[3]),
    ];
    for (filter, expected) in cases {
        let records = site.records(filter.clone()).await;
        let found: Vec<_> = records.iter().map(|record| record["seq"].as_u64().unwrap()).collect();
        assert_eq!(found, expected, "{filter:?}");
    }
}

async fn the_last_records_are_counted_across_pages(site: Site) {
    let store = site.store().await;
    let tools: Vec<_> = (0..700).map(|number| format!("tool{number}")).collect();
    for tool in &tools {
        store.enqueue(call(tool)).await;
    }
    store.flush().await;
    for count in [255, 256, 257, 699, 700] {
        assert_eq!(site.tools(Filter { last: Some(count), ..Filter::default() }).await, tools[700 - count..]);
    }
}

async fn reading_creates_no_store_and_an_idle_gateway_no_chain(site: Site) {
    assert!(matches!(AuditLog::open(&site.location).await, Err(Error::Missing(_))));
    assert!(site.location.is_remote() || site.folder().read_dir().unwrap().count() == 0);

    site.store().await.check().await.unwrap();
    assert_eq!(site.verify().await, intact(0, 0));
}

on_both_engines!(
    each_filter_selects_by_its_field,
    the_last_records_are_counted_across_pages,
    reading_creates_no_store_and_an_idle_gateway_no_chain,
);

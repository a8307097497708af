//! The dashboard's counts and searches.

use serde_json::Value;

use super::*;
use crate::{Metric, Period, Rollup, Search, SearchPage};

fn tools(found: &SearchPage) -> Vec<Value> {
    found
        .records
        .iter()
        .map(|record| serde_json::from_str::<Value>(record.get()).unwrap()["tool"].clone())
        .collect()
}

async fn each_record_is_counted_once_and_can_be_found(site: Site) {
    let store = site.store().await;
    let mut denied = judged("mail__send", "{}");
    (denied.decision.verdict, denied.decision.reason) = (Outcome::Deny, Some("dlp".into()));
    denied.chain_id = Some("chain".into());
    let denied_id = denied.call_id;
    store.commit(AuditEntry { event: Event::Call(denied), run: None }).await.unwrap();
    for _ in 0..100 {
        store.enqueue(call("fs__read")).await;
    }
    store.flush().await;
    let (rollup, rival) = (Rollup::open(&store).await.unwrap(), Rollup::open(&store).await.unwrap());
    tokio::try_join!(rollup.advance(), rival.advance()).unwrap();

    let period = Period::ending_now(60, 60);
    let totals = rollup.totals(Metric::Verdict, period, 9).await.unwrap();
    assert_eq!(
        Vec::from_iter(totals.iter().map(|(name, it)| (&**name, it.count))),
        [("allow", 100), ("deny", 1)]
    );
    assert_eq!(rollup.series(Metric::Reason, period).await.unwrap()[0].1, "dlp");
    assert_eq!(rollup.chains(true, None, 9).await.unwrap()[0].0, "chain");
    assert_eq!(rollup.call(denied_id).await.unwrap().len(), 1);

    let (text, any) = (|text: &str| Some(text.to_owned()), Search { limit: 60, ..Search::default() });
    for (search, expected) in [
        (Search { tool: Some("mail__*".to_owned().try_into().unwrap()), ..any.clone() }, 1),
        (Search { verdict: text("deny"), reason: text("dlp"), chain: text("chain"), ..any.clone() }, 1),
        (Search { verdict: text("deny"), reason: text("threat_intel"), ..any.clone() }, 0),
        (Search { verdict: text("deny"), agent: text("stranger"), ..any.clone() }, 0),
    ] {
        assert_eq!(
            tools(&rollup.search(search.clone()).await.unwrap()),
            vec!["mail__send"; expected],
            "{search:?}"
        );
    }
    let first = rollup.search(any.clone()).await.unwrap();
    let rest = rollup.search(Search { before: first.next, ..any }).await.unwrap();
    assert_eq!((first.records.len(), rest.records.len(), rest.next), (60, 41, None));
}

/// On SQLite a gateway summarises its own records as it commits them, and reads only the others.
async fn its_own_records_and_those_of_others_are_each_counted_once(site: Site) {
    let stores = [site.store().await, site.store().await];
    let rollups = [Rollup::open(&stores[0]).await.unwrap(), Rollup::open(&stores[1]).await.unwrap()];
    let mut written = 0;
    // Who writes each record, and then who advances the rollup.
    let rounds: [(&[usize], usize); 6] =
        [(&[0, 0], 0), (&[1, 0, 0], 0), (&[0, 1], 0), (&[0, 1, 0, 1], 1), (&[0], 0), (&[1, 1], 1)];
    for (writers, advancer) in rounds {
        for writer in writers {
            let mut denied = judged("mail__send", "{}");
            (denied.decision.verdict, denied.decision.reason) = (Outcome::Deny, Some("dlp".into()));
            denied.chain_id = Some("chain".into());
            stores[*writer].commit(AuditEntry { event: Event::Call(denied), run: None }).await.unwrap();
            written += 1;
        }
        let rollup = &rollups[advancer];
        assert_eq!(rollup.advance().await.unwrap(), 0);
        let totals = rollup.totals(Metric::Reason, Period::ending_now(60, 60), 9).await.unwrap();
        let tagged = Search { reason: Some("dlp".into()), limit: 60, ..Search::default() };
        let found = rollup.search(tagged).await.unwrap().records.len() as i64;
        let (_, latest) = rollup.chains(true, None, 9).await.unwrap()[0];
        assert_eq!([totals[0].1.count, found, latest], [written; 3]);
    }
}

on_both_engines!(
    each_record_is_counted_once_and_can_be_found,
    its_own_records_and_those_of_others_are_each_counted_once,
);

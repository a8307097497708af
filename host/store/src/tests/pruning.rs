//! Removing old records.

use jiff::Timestamp;

use super::*;
use crate::{Fault, PruneReport, PruneRequest};

async fn prune(site: &Site, before: Timestamp, force: bool) -> crate::Result<PruneReport> {
    PruneRequest { before, by: None, force, limit: None }.run(&site.location).await
}

/// Two interleaved chains of several pages, and a moment before the last record of one.
async fn old_and_new(site: &Site) -> Timestamp {
    let stores = [site.store().await, site.store().await];
    for _ in 0..3 {
        for store in &stores {
            for _ in 0..100 {
                store.enqueue(call("old")).await;
            }
            store.flush().await;
        }
    }
    let ([store, _], moment) = (stores, Timestamp::now());
    store.commit(call("new")).await.unwrap();
    moment
}

async fn what_is_left_verifies_and_still_shows_a_loss(site: Site) {
    let moment = old_and_new(&site).await;
    assert_eq!(prune(&site, moment, false).await.unwrap(), PruneReport { records: 600, fault: None });
    assert_eq!(site.tools(Filter::default()).await, ["new"]);
    assert_eq!(site.verify().await, Ok(Verified { records: 2, chains: 2, pruned: 600, heads_pruned: 0 }));
    assert_eq!(site.records(Filter::default()).await[1]["action"], "audit prune");

    assert_eq!(prune(&site, moment, false).await.unwrap(), PruneReport::default());
    site.run("DELETE FROM records WHERE tool = 'new'").await;
    assert!(matches!(site.verify().await, Err(Fault::Missing { seq: 301, .. })));
}

async fn gateways_may_prune_and_verify_at_once(site: Site) {
    let moment = old_and_new(&site).await;
    let (one, another, verified) =
        tokio::join!(prune(&site, moment, false), prune(&site, moment, false), site.verify());
    let (one, another) = (one.unwrap(), another.unwrap());
    assert_eq!((one.records + another.records, one.fault, another.fault), (600, None, None));
    assert_eq!((verified.err(), site.verify().await.unwrap().pruned), (None, 600));
}

async fn evidence_of_tampering_goes_only_by_force(site: Site) {
    let moment = old_and_new(&site).await;
    site.run("UPDATE records SET body = replace(body, 'allow', 'deny') WHERE id = 301").await;
    let stopped = prune(&site, moment, false).await.unwrap();
    assert!(
        matches!(stopped, PruneReport { records: 300, fault: Some(Fault::Altered { .. }) }),
        "{stopped:?}"
    );
    assert_eq!(site.verify().await.err(), stopped.fault);

    assert_eq!(prune(&site, moment, true).await.unwrap(), PruneReport { records: 300, fault: None });
    assert_eq!(site.verify().await.unwrap().pruned, 600);
}

/// Five chains of one old record each, of which the third has a new one too; pruned. The record of that is chain 6.
async fn five_chains_pruned(site: &Site) -> Vec<Store> {
    let mut stores = Vec::new();
    for number in 0..5 {
        stores.push(site.store().await);
        stores[number].commit(call("old")).await.unwrap();
    }
    let moment = Timestamp::now();
    stores[2].commit(call("new")).await.unwrap();
    assert_eq!(prune(site, moment, false).await.unwrap().records, 5);
    stores
}

async fn chain_numbers(site: &Site) -> Vec<i64> {
    let (heads, _) = AuditLog::open(&site.location).await.unwrap().export(Filter::default()).await.unwrap();
    heads.iter().map(|head| head.number).collect()
}

async fn empty_chains_go_and_one_removed_by_hand_is_still_missed(site: Site) {
    five_chains_pruned(&site).await;
    assert_eq!(chain_numbers(&site).await, [3, 6]);
    assert_eq!(site.verify().await, Ok(Verified { records: 2, chains: 2, pruned: 5, heads_pruned: 0 }));

    site.run("DELETE FROM records WHERE kind = 'admin'; DELETE FROM chains WHERE number = 6").await;
    assert_eq!(site.verify().await, Err(Fault::ChainMissing { number: 6 }));
    site.run("DELETE FROM records; DELETE FROM chains WHERE number = 3").await;
    assert_eq!(site.verify().await, Err(Fault::ChainMissing { number: 3 }));
}

async fn an_idle_process_goes_on_with_a_chain_that_was_pruned_whole(site: Site) {
    let stores = five_chains_pruned(&site).await;
    stores[0].check().await.unwrap();
    let (one, another) = tokio::join!(stores[3].commit(call("later")), stores[4].commit(call("later")));
    one.and(another).unwrap();
    assert_eq!(chain_numbers(&site).await, [3, 4, 5, 6]);
    assert_eq!(site.verify().await, Ok(Verified { records: 4, chains: 4, pruned: 5, heads_pruned: 0 }));

    prune(&site, Timestamp::now(), false).await.unwrap();
    stores[1].commit(call("last")).await.unwrap();
    assert_eq!(site.verify().await, Ok(Verified { records: 2, chains: 2, pruned: 9, heads_pruned: 0 }));

    site.run("DELETE FROM records WHERE tool = 'last'; DELETE FROM chains WHERE number = 2").await;
    assert_eq!(site.verify().await, Err(Fault::ChainMissing { number: 2 }));
    stores[1].commit(call("after")).await.unwrap();
    assert!(matches!(site.verify().await, Err(Fault::Missing { seq: 1, .. })));
}

on_both_engines!(
    empty_chains_go_and_one_removed_by_hand_is_still_missed,
    an_idle_process_goes_on_with_a_chain_that_was_pruned_whole,
    what_is_left_verifies_and_still_shows_a_loss,
    gateways_may_prune_and_verify_at_once,
    evidence_of_tampering_goes_only_by_force,
);

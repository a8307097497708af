//! The queue in front of the writer: grouping, cancellation and its bounds.

use futures_util::FutureExt;
use futures_util::future::join_all;

use super::*;

#[tokio::test]
async fn calls_that_are_ready_together_share_commits() {
    let site = Site::sqlite();
    let store = site.store().await;
    let (entries, before) = (Vec::from_iter((0..200).map(|_| call("fs__read"))), store.counters().commits());
    let calls = entries.into_iter().map(|entry| {
        let store = store.clone();
        tokio::spawn(async move { store.commit(entry).await.unwrap() })
    });
    join_all(calls).await.into_iter().for_each(Result::unwrap);
    assert!((1..50).contains(&(store.counters().commits() - before)));
    assert_eq!(site.verify().await, intact(200, 1));
}

async fn a_batch_is_committed_even_if_its_leader_is_cancelled(site: Site) {
    let store = site.store().await;
    store.commit(call("cancelled")).now_or_never();
    store.commit(call("follower")).await.unwrap();
    assert_eq!(site.tools(Filter::default()).await, ["cancelled", "follower"]);
}

async fn large_records_wait_for_room_long_before_a_thousand_are_queued(site: Site) {
    let (store, arguments) = (site.store().await, format!("\"{}\"", "x".repeat(512 << 10)));
    let lock = site.lock().await;
    let is_queued = |_: &u64| store.enqueue(call_with("fs__write", &arguments)).now_or_never().is_some();
    let queued = (0..100).take_while(is_queued).count() as u64;
    // One batch that waits for the lock and one behind it, each of 8 MiB, with every record counted twice.
    assert!((4..=18).contains(&queued), "{queued}");

    let (waiting, ()) = tokio::join!(store.commit(call("waiting")), async { drop(lock) });
    waiting.unwrap();
    assert_eq!(site.verify().await, intact(queued + 1, 1));
}

on_both_engines!(
    a_batch_is_committed_even_if_its_leader_is_cancelled,
    large_records_wait_for_room_long_before_a_thousand_are_queued,
);

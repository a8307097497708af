//! Budgets under concurrent writers.

use futures_util::future::join_all;
use tokio::task::JoinSet;

use super::*;
use crate::engine::Access;
use crate::{Counter, Rollup};

fn counter(name: usize) -> Counter {
    Counter { plugin: "rules".into(), run: "run".into(), name: name.to_string() }
}

/// Each call draws on two of three budgets, in an order of its own, and records labels and markers in two runs.
async fn race(site: Site) {
    const LIMITS: [u64; 3] = [101, 257, 10_000];
    let mut callers = JoinSet::new();
    for gateway in 0..4 {
        let store = site.store().await;
        let runs = [store.run("coder").await.unwrap().run.id, store.run("reviewer").await.unwrap().run.id];
        for caller in 0..16 {
            let (store, runs) = (store.clone(), runs.clone());
            callers.spawn(async move {
                let mut kept = [0; 3];
                for turn in (gateway + caller..).take(15) {
                    let mut drawn = Vec::new();
                    for name in [turn % 3, (turn + 1 + caller % 2) % 3] {
                        let reservation = store.reserve(counter(name), 1, LIMITS[name], None).await.unwrap();
                        drawn.extend(reservation.map(|reservation| (name, reservation)));
                    }
                    let mut entry = call_in(&runs[turn % 2], &["private"]);
                    entry.run.as_mut().unwrap().markers =
                        vec![format!("m{}", turn % 3), format!("m{}", caller % 3)];
                    store.commit(entry).await.unwrap();
                    if turn % 5 == 0 {
                        store.refund(drawn.into_iter().map(|(_, it)| it).collect()).await.unwrap();
                    } else {
                        drawn.iter().for_each(|(name, _)| kept[*name] += 1);
                    }
                }
                kept
            });
        }
    }
    let callers = callers.join_all().await;
    let kept = [0, 1, 2].map(|name| callers.iter().map(|kept| kept[name]).sum::<i64>());
    let store = site.store().await;
    let budgets = Rollup::open(&store).await.unwrap().budgets("run".into()).await.unwrap();
    assert_eq!(Vec::from_iter(budgets.iter().map(|budget| budget.taken)), kept);
    // A late refund may have left a few units. They and those that were kept make exactly the limit.
    for name in [0, 1] {
        let rest = join_all((0..300).map(|_| store.reserve(counter(name), 1, LIMITS[name], None))).await;
        let rest = rest.into_iter().filter_map(Result::unwrap).count();
        assert_eq!(kept[name].unsigned_abs() + rest as u64, LIMITS[name]);
    }
    assert_eq!(site.verify().await, intact(4 * 16 * 15, 4));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn four_gateways_keep_budgets_exact_on_sqlite() {
    race(Site::sqlite()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn four_gateways_keep_budgets_exact_on_postgres() {
    if let Some(site) = Site::postgres().await {
        race(site).await;
    }
}

async fn requests_that_come_together_get_exactly_what_is_left(site: Site) {
    let store = site.store().await;
    for (name, limit) in [0, 1, 7, 31, 32, 33].into_iter().enumerate() {
        let answers = join_all((0..32).map(|_| store.reserve(counter(name), 1, limit, Some(3600)))).await;
        assert_eq!(answers.into_iter().filter_map(Result::unwrap).count() as u64, limit.min(32));
    }
}

#[tokio::test]
async fn on_postgres_a_budget_and_a_known_label_need_no_exclusive_lock() {
    let Some(site) = Site::postgres().await else { return };
    let store = site.store().await;
    let run = store.run("coder").await.unwrap().run;
    store.commit(call_in(&run.id, &["private"])).await.unwrap();

    let _another_gateways_commit = site.lock_with(Access::Shared).await;
    let reservations = join_all((0..4).map(|name| store.reserve(counter(name), 1, 1, None))).await;
    store.commit(call_in(&run.id, &["private"])).await.unwrap();
    store.refund(reservations.into_iter().map(|it| it.unwrap().unwrap()).collect()).await.unwrap();
}

on_both_engines!(requests_that_come_together_get_exactly_what_is_left);

//! Quotas, the order of service and cancellation, on real instances.

use std::sync::Arc;

use futures_util::FutureExt;

use super::Pool;
use crate::bundled::builtin;
use crate::instance::InstanceFactory;
use crate::runtime::Runtime;
use crate::setup::Setup;

async fn pool() -> Arc<Pool> {
    let folder = tempfile::tempdir().unwrap();
    let runtime = Runtime::new(folder.path().into()).unwrap();
    let component = runtime.compile(builtin("delegation-rules").unwrap()).await.unwrap();
    let setup = Setup {
        name: "test".into(),
        settings: "{}".into(),
        files: Vec::new(),
        timeout: Setup::TIMEOUT,
        memory: Setup::MEMORY,
        fresh: false,
    };
    let factory = InstanceFactory::new(component, setup);
    let (first, ..) = factory.instantiate().await.unwrap();
    Pool::new(factory, first)
}

/// The pool grows only while this task waits, since the test's executor has one thread.
#[tokio::test]
async fn agents_take_turns_within_their_quotas_and_leave_nothing_behind() {
    let pool = pool().await;

    // With one instance, `b` is served before the second call of `a`, which came first.
    let (instance, lease) = pool.lease("a").await.unwrap();
    let mut calls = ["a", "a", "b", "c"].map(|agent| Box::pin(pool.lease(agent)));
    assert!(calls.iter_mut().all(|call| call.now_or_never().is_none()));
    let [first_a, mut second_a, b, cancelled_early] = calls;
    drop(cancelled_early);
    lease.give_back(instance);
    let (instance, lease) = first_a.now_or_never().unwrap().unwrap();
    lease.give_back(instance);
    assert!(second_a.as_mut().now_or_never().is_none());

    // `b` is cancelled after it was handed the instance, which then passes on.
    drop(b);
    let mut held = vec![second_a.now_or_never().unwrap().unwrap()];

    // The pool grows for `a` up to its quota, and beyond that only for others.
    let quota = pool.state.lock().capacity / 2;
    while held.len() < quota {
        held.push(pool.lease("a").await.unwrap());
    }
    let mut over_quota = Box::pin(pool.lease("a"));
    assert!(over_quota.as_mut().now_or_never().is_none());
    let (instance, lease) = pool.lease("b").await.unwrap();
    lease.give_back(instance);
    assert!(over_quota.as_mut().now_or_never().is_none());

    // An instance that is not given back frees its place in the quota.
    drop(held.pop());
    held.push(over_quota.now_or_never().unwrap().unwrap());

    held.into_iter().for_each(|(instance, lease)| lease.give_back(instance));
    let state = pool.state.lock();
    assert!(state.holders.is_empty() && state.queues.is_empty());
    assert_eq!(state.idle.len(), quota);
}

#[tokio::test]
async fn a_plugin_that_reserves_gets_more_instances() {
    let pool = pool().await;
    pool.state.lock().capacity = 2;
    let _held = pool.lease("a").await.unwrap();
    let mut waiting = Box::pin(pool.lease("a"));
    assert!(waiting.as_mut().now_or_never().is_none());
    assert!(pool.state.lock().next_queue().is_none());

    pool.expect_reservations();
    assert!(waiting.await.is_ok());
}

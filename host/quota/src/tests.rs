//! Requests past a quota are refused, replies wait, and neither stalls another agent.

use std::pin::pin;

use futures_util::FutureExt;
use wardpost_model::json::Json;

use crate::quota::{SLOT_BYTES, TOTAL_BYTES};
use crate::{LARGE_BYTES, Overloaded, Quotas};

#[test]
fn the_largest_request_fits_alone_and_a_small_one_always() {
    let quota = Quotas::default().of("a", 4);
    let (mut body, request) = (quota.permit(), quota.admit().unwrap());
    body.try_grow(100 * SLOT_BYTES).unwrap();
    assert!(matches!(quota.admit(), Err(Overloaded::Agent { limit: 4, .. })));
    assert!(quota.permit().try_grow(SLOT_BYTES).is_err());
    quota.permit().try_grow(LARGE_BYTES - 1).unwrap();
    drop((body, request));
    quota.permit().try_grow(3 * SLOT_BYTES).unwrap();
}

#[test]
fn one_reply_may_pass_the_limit_and_the_next_waits_for_room() {
    let quotas = Quotas::default();
    let [mut first, mut second, mut third] = [(); 3].map(|()| quotas.of("a", 4).permit());
    first.reserve(3 * SLOT_BYTES).now_or_never().unwrap();
    second.reserve(2 * SLOT_BYTES).now_or_never().unwrap();
    let mut waiting = pin!(third.reserve(2 * SLOT_BYTES));
    assert!(waiting.as_mut().now_or_never().is_none());
    quotas.of("b", 4).permit().reserve(3 * SLOT_BYTES).now_or_never().unwrap();
    drop(first);
    waiting.now_or_never().unwrap();
}

#[test]
fn past_the_total_each_agent_gets_one_large_message() {
    let quotas = Quotas::default();
    let held = ["a", "b", "c", "d", "e"].map(|agent| {
        let mut permit = quotas.of(agent, 512).permit();
        permit.try_grow(TOTAL_BYTES / 4).unwrap();
        permit
    });
    let (quota, mut only) = (quotas.of("f", 512), quotas.of("f", 512).permit());
    only.try_grow(SLOT_BYTES).unwrap();
    assert!(matches!(quota.permit().try_grow(SLOT_BYTES), Err(Overloaded::Gateway)));
    quota.admit().unwrap();
    drop(held);
    quota.permit().try_grow(SLOT_BYTES).unwrap();
}

#[test]
fn a_permit_stays_with_the_edits_and_buffers_of_its_message() {
    let quota = Quotas::default().of("a", 2);
    let (_request, json) = (quota.admit().unwrap(), Json::from_value(&["x".repeat(SLOT_BYTES)].into()));
    quota.permit().attach_to(&json);
    let buffer = json.edit().replace(json.root(), "{}").finish().unwrap().to_bytes();
    drop(json);
    assert!(quota.admit().is_err());
    drop(buffer);
    quota.admit().unwrap();
}

#[test]
fn bodies_that_take_no_slot_are_still_bounded_in_bytes() {
    let quota = Quotas::default().of("a", 2);
    let body =
        || Some(quota.permit()).and_then(|mut permit| permit.try_grow(SLOT_BYTES / 2).ok().map(|()| permit));
    assert_eq!(std::iter::from_fn(body).take(100).collect::<Vec<_>>().len(), 4);
}

#[tokio::test]
async fn large_requests_are_judged_a_few_at_a_time() {
    let quotas = Quotas::default();
    let (quota, other) = (quotas.of("a", 512), quotas.of("b", 512));
    let first = quota.start_judging(32 << 20).await;
    let mut second = pin!(quota.start_judging(1 << 20));
    assert!(second.as_mut().now_or_never().is_none());
    assert!(quota.start_judging(1000).now_or_never().is_some());
    assert!(other.start_judging(32 << 20).now_or_never().is_some());
    drop(first);
    assert!(second.await.is_some());
}

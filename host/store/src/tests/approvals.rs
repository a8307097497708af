//! Requests for approval, as several processes race for them.

use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::{Approval, ApprovalChange, ApprovalDecision, ApprovalOutcome, ApprovalState, HeldCall};

async fn ask(store: &Store, binding: &str) -> (ApprovalOutcome, String) {
    let held = HeldCall {
        call_id: Uuid::now_v7(),
        agent: "coder".into(),
        tool: "mail__send".into(),
        operation: Operation::Write,
        arguments: None,
        arguments_altered: None,
        run: "run".into(),
        labels: Vec::new(),
        person: None,
        delegated_by: Vec::new(),
        holds: Vec::new(),
    };
    let now = Timestamp::now();
    let request = Box::new(Approval::new(held, now, now.checked_add(SignedDuration::from_hours(1)).unwrap()));
    let id = request.id.clone();
    let change = ApprovalChange::Request { binding: binding.into(), request, replaces: None };
    (store.commit_with_approval(call("held"), change).await.unwrap(), id)
}

pub(super) async fn ask_and_approve(store: &Store) {
    let (_, id) = ask(store, "binding").await;
    store
        .decide_approval(&id, ApprovalDecision { approves: true, by: "operator".into(), note: None })
        .await
        .unwrap();
}

async fn an_approval_is_asked_for_once_and_spent_once(site: Site) {
    let stores = [site.store().await, site.store().await, site.store().await];
    let (_, id) = ask(&stores[0], "binding").await;
    assert_eq!(ask(&stores[1], "binding").await.0, ApprovalOutcome::Conflict);
    assert!(
        stores[2].is_pending(&id).await.unwrap() && stores[2].pending_approvals().await.unwrap().len() == 1
    );
    let decision = ApprovalDecision { approves: true, by: "operator".into(), note: None };
    stores[2].decide_approval(id.get(..8).unwrap(), decision).await.unwrap();

    let spend = async |store: &Store| {
        store.commit_with_approval(call("spent"), ApprovalChange::Spend(id.clone())).await.unwrap()
    };
    let outcomes = join_all(stores.iter().cycle().take(21).map(spend)).await;
    assert_eq!(outcomes.iter().filter(|change| **change == ApprovalOutcome::Applied).count(), 1);
    assert_eq!(
        site.tools(Filter { kind: Some("call".into()), ..Filter::default() }).await,
        ["held", "spent"]
    );

    stores[1].carry_approval(id, "next".into(), Timestamp::MAX).await.unwrap();
    assert_eq!(stores[0].approval_for("next").await.unwrap().unwrap().state, ApprovalState::Approved);
}

on_both_engines!(an_approval_is_asked_for_once_and_spent_once);

//! Budgets, tickets, secrets and presence: what one process writes, another finds.

use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::json;
use wardpost_model::credentials::Grant;

use super::*;
use crate::{Counter, CredentialChange, Rollup, SigningKey};

async fn a_budget_is_exact_and_a_ticket_is_taken_once(site: Site) {
    let stores = [site.store().await, site.store().await, site.store().await];
    let counter = Counter { plugin: "rules".into(), run: "run".into(), name: "sends".into() };
    stores[0].issue_ticket("ticket".into(), Timestamp::MAX).await.unwrap();
    assert!(stores[1].has_ticket("ticket").await.unwrap());
    let race = async |store: &Store| {
        (
            store.reserve(counter.clone(), 1, 7, None).await.unwrap(),
            store.take_ticket("ticket".into()).await.unwrap(),
        )
    };
    let (reserved, taken): (Vec<_>, Vec<_>) =
        join_all(stores.iter().cycle().take(30).map(race)).await.into_iter().unzip();
    let mut reserved: Vec<_> = reserved.into_iter().flatten().collect();
    assert_eq!((reserved.len(), taken.iter().filter(|taken| **taken).count()), (7, 1));

    stores[0].refund(reserved.split_off(5)).await.unwrap();
    let budgets = Rollup::open(&stores[1]).await.unwrap().budgets("run".into()).await.unwrap();
    assert_eq!((budgets[0].taken, budgets[0].limit), (5, 7));
}

fn set(value: &str) -> CredentialChange {
    let grant = Grant { agent: "coder".into(), tool: "mail__*".into(), arg: "token".into() };
    CredentialChange::Set {
        value: value.into(),
        expires: crate::Expiry::Unchanged,
        mode: None,
        grant: Some(grant),
    }
}

async fn credentials_are_rotated_and_revoked(site: Site) {
    let (operator, gateway) = (site.store().await, site.store().await);
    for value in ["first", "second"] {
        operator.change_credential("mail", set(value)).await.unwrap();
    }
    gateway.touch_credentials(vec!["mail".into()]).await.unwrap();
    let ((revision, open), facts) =
        (gateway.open_credentials().await.unwrap(), operator.credentials().await.unwrap());
    assert_eq!((revision, open["mail"].value.as_deref(), open["mail"].grants.len()), (2, Some("second"), 1));
    assert!(facts[0].version == 2 && facts[0].last_used.is_some());

    assert!(operator.change_credential("mail", CredentialChange::Withdraw("coder".into())).await.unwrap());
    assert!(operator.change_credential("mail", CredentialChange::Revoke).await.unwrap());
    assert!(gateway.credentials().await.unwrap().is_empty());
}

#[tokio::test]
async fn postgres_announces_a_change() {
    let Some(site) = Site::postgres().await else { return };
    let (operator, gateway) = (site.store().await, site.store().await);
    let (mut changes, never) = (gateway.changes(), Duration::from_secs(3600));
    let heard = async {
        // The first is that it has begun to listen.
        changes.wait(never).await;
        operator.change_credential("mail", set("value")).await.unwrap();
        changes.wait(never).await;
    };
    tokio::time::timeout(Duration::from_secs(60), heard).await.expect("nothing was announced");
}

fn key() -> crate::Result<SigningKey> {
    Ok(SigningKey { id: Uuid::new_v4().to_string(), public: vec![1; 32], private: vec![2; 48] })
}

async fn one_key_signs_until_it_is_rotated(site: Site) {
    let (one, other) = (site.store().await, site.store().await);
    let (first, same) = tokio::try_join!(one.signing_key(key), other.signing_key(key)).unwrap();
    assert_eq!((first.id, first.private), (same.id, vec![2; 48]));
    for (revoke, verifying) in [(false, 2), (true, 1)] {
        one.rotate_signing_key(key().unwrap(), revoke).await.unwrap();
        assert_eq!(other.verifying_keys().await.unwrap().len(), verifying);
    }
}

async fn heartbeats_suspensions_and_resets_reach_the_others(site: Site) {
    let (one, other) = (site.store().await, site.store().await);
    one.write_heartbeat(Some(json!({"generation": 4}))).await.unwrap();
    one.set_suspended("coder", true).await.unwrap();
    assert_eq!(other.heartbeats().await.unwrap()[0].facts["generation"], 4);
    assert!(other.suspensions().await.unwrap().contains_key("coder"));
    one.write_heartbeat(None).await.unwrap();
    one.set_suspended("coder", false).await.unwrap();
    assert!(other.heartbeats().await.unwrap().is_empty() && other.suspensions().await.unwrap().is_empty());

    tokio::try_join!(one.run("coder"), one.named_run("coder", "night"), one.run("coder-2")).unwrap();
    assert_eq!(other.reset_runs("coder").await.unwrap(), 2);
}

on_both_engines!(
    a_budget_is_exact_and_a_ticket_is_taken_once,
    credentials_are_rotated_and_revoked,
    one_key_signs_until_it_is_rotated,
    heartbeats_suspensions_and_resets_reach_the_others,
);

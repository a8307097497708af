//! Forgetting an agent touches no other.

use wardpost_model::credentials::Grant;

use super::*;
use crate::{Counter, CredentialChange, Expiry, SetMode};

async fn only_that_agents_state_is_forgotten(site: Site) {
    let store = site.store().await;
    let spend = async |agent: &str| {
        let counter =
            Counter { plugin: "rules".into(), run: String::new(), name: format!("\"few\" {agent}") };
        store.reserve(counter, 1, 1, Some(3600)).await.unwrap().is_some()
    };
    let mut runs = Vec::new();
    for (agent, mode) in [("coder", SetMode::Add), ("decoder", SetMode::Rotate)] {
        let grant = Some(Grant { agent: agent.into(), tool: "*".into(), arg: "key".into() });
        let set = CredentialChange::Set {
            value: agent.into(),
            expires: Expiry::Unchanged,
            mode: Some(mode),
            grant,
        };
        assert!(store.change_credential("mail", set).await.unwrap() && spend(agent).await);
        runs.push((agent, store.run(agent).await.unwrap().run.id));
    }
    let revision = store.credential_revision().await.unwrap();

    store.forget_agent("coder").await.unwrap();

    assert!(store.credential_revision().await.unwrap() > revision);
    for (agent, run) in runs {
        let is_clean = [
            store.grants_of(agent).await.unwrap().is_empty(),
            store.run(agent).await.unwrap().run.id != run,
            spend(agent).await,
        ];
        assert_eq!(is_clean, [agent == "coder"; 3]);
    }
}

on_both_engines!(only_that_agents_state_is_forgotten);

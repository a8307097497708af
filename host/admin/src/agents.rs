//! `/api/agents` and `/api/gateways`.

use std::collections::BTreeSet;

use axum::Json;
use http::StatusCode;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Key, Table, value};
use wardpost_control::{QUIET_AFTER, forget_agent, other_configuration};
use wardpost_http_server::HttpError;
use wardpost_model::config::Agent;
use wardpost_model::sha256_hex;
use wardpost_store::{Heartbeat, Topic};

use crate::activity::Window;
use crate::comments;
use crate::console::{ACTOR, Answer, Console, State, missing};
use crate::edit::{Edit, Unedited};
use crate::extract::{Body, Parameters, Path};
use crate::session::new_secret;

/// Those of this configuration, and any other that the store knows of.
pub(crate) async fn list(console: State, Parameters(window): Parameters<Window>) -> Answer {
    let generation = console.gateway.generation();
    let (configured, stranger) = (&generation.config().agents, Agent::default());
    let activity = console.activity.by_name(Topic::Agent, window.period()).await?;
    let suspensions = console.store().suspensions().await?;
    let ids: BTreeSet<_> = configured.keys().chain(activity.keys()).chain(suspensions.keys()).collect();
    let describe = |id: &String| {
        let (agent, tally) = (configured.get(id).unwrap_or(&stranger), activity.get(id));
        json!({
            "id": id,
            "configured": configured.contains_key(id),
            "mission": agent.mission,
            "may_call": agent.may_call.spellings(),
            "may_delegate": agent.may_delegate.spellings(),
            "delegated_only": agent.is_delegated_only(),
            "key_env": agent.key_env,
            "has_key": agent.key_env.is_some() || agent.key_sha256.is_some(),
            "suspended_since": suspensions.get(id),
            "calls": tally.map_or(0, |tally| tally.count),
            "denied": tally.map_or(0, |tally| tally.total),
            "last_call": tally.map(|tally| tally.last),
        })
    };
    Ok(Json(ids.into_iter().map(describe).collect()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewAgent {
    id: String,
    mission: Option<String>,
    #[serde(default)]
    may_call: Vec<String>,
    #[serde(default)]
    may_delegate: Vec<String>,
}

pub(crate) async fn create(console: State, Body(agent): Body<NewAgent>) -> Result<Json<Value>, Unedited> {
    let (NewAgent { id, mission, may_call, may_delegate }, key) = (agent, new_secret()?);
    let mut table = Table::from_iter(mission.map(|mission| ("mission", mission)));
    table["key_sha256"] = value(sha256_hex(&key));
    table["may_call"] = value(Array::from_iter(&may_call));
    if !may_delegate.is_empty() {
        table["may_delegate"] = value(Array::from_iter(&may_delegate));
    }
    let edit = Edit {
        action: "agent create",
        detail: json!({"agent": id, "may_call": may_call, "may_delegate": may_delegate}),
        lines: format!("[agents.{}]\n{table}", Key::new(&id)),
        key: Some(key),
        new_agent: Some(id.clone()),
    };
    let add = |document: &mut DocumentMut| {
        if !document.get("agents").is_some_and(Item::is_inline_table) {
            comments::put_last(document, &mut table);
        }
        let mut none = Table::new();
        none.set_implicit(true);
        let agents = document.entry("agents").or_insert(Item::Table(none));
        let table =
            if agents.is_inline_table() { value(table.into_inline_table()) } else { Item::Table(table) };
        match agents.as_table_like_mut().and_then(|agents| agents.insert(&id, table)) {
            Some(_) => Err(HttpError(StatusCode::CONFLICT, format!("there is an agent `{id}` already"))),
            None => Ok(()),
        }
    };
    console.edit(edit, add).await
}

impl Console {
    /// Drops what an earlier agent of this id has left in the store, unless that agent lives on in another configuration.
    pub(crate) async fn clear_agent(&self, id: &str) -> Result<(), HttpError> {
        let store = self.store();
        let other = other_configuration(store, self.gateway.generation().config(), id);
        if let Some(other) = other {
            let cause = format!(
                "{} has an agent `{id}` too, whose credential grants the new one would share; choose another id",
                other.display()
            );
            return if store.grants_of(id).await?.is_empty() {
                Ok(())
            } else {
                Err(HttpError(StatusCode::CONFLICT, cause))
            };
        }
        forget_agent(store, id, Some(ACTOR)).await?;
        if store.suspensions().await?.contains_key(id) {
            self.record("agent resume", json!({"agent": id})).await?;
            store.set_suspended(id, false).await?;
        }
        Ok(())
    }
}

/// The key is then known by its hash, also if it came from a variable before.
pub(crate) async fn rotate_key(console: State, Path(id): Path<String>) -> Result<Json<Value>, Unedited> {
    let key = new_secret()?;
    let hash = sha256_hex(&key);
    let lines = format!(
        "# In [agents.{}], in place of its key_env or key_sha256:\nkey_sha256 = {hash:?}",
        Key::new(&id)
    );
    let edit = Edit {
        action: "agent key rotate",
        detail: json!({"agent": id}),
        lines,
        key: Some(key),
        new_agent: None,
    };
    let replace = |document: &mut DocumentMut| {
        let agent = document
            .get_mut("agents")
            .and_then(|agents| agents.as_table_like_mut()?.get_mut(&id)?.as_table_like_mut());
        let agent = agent.ok_or_else(|| missing(format!("agent `{id}` in this configuration")))?;
        let mut new = toml_edit::Value::from(hash);
        let spelled = if agent.contains_key("key_env") { "key_env" } else { "key_sha256" };
        let mut name = Key::new("key_sha256");
        // The comments above and beside the old line go with the new one.
        if let Some((old_name, Item::Value(old))) = agent.get_key_value(spelled) {
            (*name.leaf_decor_mut(), *new.decor_mut()) = (old_name.leaf_decor().clone(), old.decor().clone());
        }
        agent.remove("key_env");
        *agent.entry_format(&name).or_insert(Item::None) = Item::Value(new);
        Ok(())
    };
    console.edit(edit, replace).await
}

/// Refuses an agent that neither this configuration nor the last month of the store knows.
pub(crate) async fn require(console: &Console, id: &str) -> Result<(), HttpError> {
    let month = wardpost_store::Period::ending_now(24 * 60 * 60, 30);
    let is_known = console.gateway.generation().config().agents.contains_key(id)
        || console.store().suspensions().await?.contains_key(id)
        || console.activity.by_name(Topic::Agent, month).await?.contains_key(id);
    if is_known { Ok(()) } else { Err(missing(format!("agent `{id}`"))) }
}

/// This is store state, so it needs no reload and reaches agents of other configurations.
pub(crate) async fn suspend<const SUSPENDS: bool>(console: State, Path(id): Path<String>) -> Answer {
    require(&console, &id).await?;
    console.record(if SUSPENDS { "agent suspend" } else { "agent resume" }, json!({"agent": id})).await?;
    console.store().set_suspended(&id, SUSPENDS).await?;
    Ok(Json(json!({"suspended": SUSPENDS})))
}

pub(crate) async fn gateways(console: State) -> Answer {
    Ok(Json(fleet(&console).await?.into()))
}

/// Every gateway on the store. One has drifted if it serves this one's configuration file with other contents. In a fleet
/// that is any file of the same name, because machines may keep it in different folders.
pub(crate) async fn fleet(console: &Console) -> Result<Vec<Value>, HttpError> {
    let generation = console.gateway.generation();
    let (path, is_fleet) = (generation.config().source.path(), console.store().location().is_remote());
    let is_ours =
        |other: &std::path::Path| other == path || (is_fleet && other.file_name() == path.file_name());
    let describe = |heartbeat: Heartbeat| {
        let mut gateway = json!(heartbeat);
        let is_this = heartbeat.gateway == console.store().gateway_id();
        let is_quiet = Timestamp::now().duration_since(heartbeat.seen).unsigned_abs() > QUIET_AFTER;
        let differs = is_ours(gateway["configuration"].as_str().unwrap_or_default().as_ref())
            && gateway["generation_sha256"] != generation.policy().sha256();
        (gateway["this"], gateway["quiet"]) = (is_this.into(), is_quiet.into());
        gateway["drifted"] = (differs && !is_this && !is_quiet).into();
        gateway
    };
    Ok(console.store().heartbeats().await?.into_iter().map(describe).collect())
}

//! `/api/agents`: lists, adds and suspends agents, and replaces their keys.

use std::collections::{BTreeSet, HashMap};

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use wardpost_model::{Person, Principal, config};
use wardpost_operations::{KnownAgents, NewAgent};
use wardpost_policy::{GrantList, Rights};
use wardpost_store::Metric;

use crate::access::Admin;
use crate::activity::{PeriodLength, PeriodQuery};
use crate::edits::Edited;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Body, Parameters, Path};
use crate::openapi::List;
use crate::state::{AdminState, State};

/// An agent, with its rights and its activity in the period.
#[derive(Serialize, ToSchema)]
pub(crate) struct Agent {
    id: String,
    /// A person's readable name, if they have called in the last month.
    #[schema(required)]
    name: Option<String>,
    /// False for one that only the store knows of.
    configured: bool,
    #[schema(required)]
    mission: Option<String>,
    /// For a person, those of their latest call.
    groups: Vec<String>,
    /// Its own grants and those of its groups, as are the next two.
    may_call: Vec<String>,
    may_delegate: Vec<String>,
    may_not_call: Vec<String>,
    delegated_only: bool,
    #[schema(required)]
    key_env: Option<String>,
    has_key: bool,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    suspended_since: Option<Timestamp>,
    calls: i64,
    denied: i64,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    last_call: Option<Timestamp>,
}

/// Lists the agents of this configuration, and any other that the store knows of.
pub(crate) async fn list(state: State, Parameters(query): Parameters<PeriodQuery>) -> ApiResult<List<Agent>> {
    let generation = state.gateway.generation();
    let (configured, unconfigured) = (&generation.config().agents, config::Agent::default());
    let activity = state.activity.by_name(Metric::Agent, query.period()).await?;
    let suspensions = state.store().suspensions().await?;
    let people = people(&state).await?;
    let ids: BTreeSet<_> = configured.keys().chain(activity.keys()).chain(suspensions.keys()).collect();
    let describe = |id: &String| {
        let (agent, aggregate) = (configured.get(id).unwrap_or(&unconfigured), activity.get(id));
        let principal = Principal::in_chain(id, people.get(id));
        let rights = Rights::of(generation.config(), &principal);
        Agent {
            id: id.clone(),
            name: principal.person().map(|person| person.name.clone()),
            configured: configured.contains_key(id),
            mission: agent.mission.clone(),
            groups: rights.groups().map(String::from).collect(),
            may_call: rights.spellings(GrantList::MayCall),
            may_delegate: rights.spellings(GrantList::MayDelegate),
            may_not_call: rights.spellings(GrantList::MayNotCall),
            delegated_only: agent.is_delegated_only(),
            key_env: agent.key_env.clone(),
            has_key: agent.key_env.is_some() || agent.key_sha256.is_some(),
            suspended_since: suspensions.get(id).copied(),
            calls: aggregate.map_or(0, |aggregate| aggregate.count),
            denied: aggregate.map_or(0, |aggregate| aggregate.total),
            last_call: aggregate.map(|aggregate| aggregate.last),
        }
    };
    Ok(Json(ids.into_iter().map(describe).collect()))
}

/// Each person as their latest call had them, by their id.
async fn people(state: &AdminState) -> Result<HashMap<String, Person>, ApiError> {
    let month = PeriodLength::Month.ending_now();
    let mut seen = Vec::from_iter(state.activity.by_name(Metric::Person, month).await?);
    seen.sort_by_key(|(_, aggregate)| aggregate.last);
    let read = |(fields, _): &(String, _)| {
        let (sub, name, groups) = serde_json::from_str(fields).ok()?;
        let person = Person { sub, name, groups, issuer_groups: Vec::new() };
        Some((person.id(), person))
    };
    Ok(seen.iter().filter_map(read).collect())
}

/// An agent to add.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CreateAgentRequest {
    id: String,
    mission: Option<String>,
    #[serde(default)]
    groups: Vec<String>,
    #[serde(default)]
    may_call: Vec<String>,
    #[serde(default)]
    may_delegate: Vec<String>,
}

pub(crate) async fn create(
    state: State,
    admin: Admin,
    Body(request): Body<CreateAgentRequest>,
) -> ApiResult<Edited> {
    let CreateAgentRequest { id, mission, groups, may_call, may_delegate } = request;
    let agent = NewAgent { id, mission, groups, may_call, may_delegate };
    Ok(Json(state.editor.create_agent(&admin.operator, agent).await?.into()))
}

pub(crate) async fn rotate_key(state: State, admin: Admin, Path(id): Path<String>) -> ApiResult<Edited> {
    Ok(Json(state.editor.rotate_agent_key(&admin.operator, &id).await?.into()))
}

/// Whether the agent is suspended now.
#[derive(Serialize, ToSchema)]
pub(crate) struct Suspension {
    suspended: bool,
    /// The `sub`, if the id was taken for a person's.
    #[serde(skip_serializing_if = "Option::is_none")]
    person: Option<String>,
}

pub(crate) async fn suspend<const SUSPENDS: bool>(
    state: State,
    admin: Admin,
    Path(id): Path<String>,
) -> ApiResult<Suspension> {
    let agent = known_agents(&state, &id).await?.find_or_person(&id)?;
    admin.operator.set_suspended(&agent, SUSPENDS).await?;
    Ok(Json(Suspension { suspended: SUSPENDS, person: Person::sub_in(agent.id()).map(String::from) }))
}

/// How many runs a reset has ended.
#[derive(Serialize, ToSchema)]
pub(crate) struct RunsReset {
    runs: usize,
}

pub(crate) async fn reset_runs(state: State, admin: Admin, Path(id): Path<String>) -> ApiResult<RunsReset> {
    let agent = known_agents(&state, &id).await?.find(&id)?;
    Ok(Json(RunsReset { runs: admin.operator.reset_runs(&agent).await? }))
}

/// The configured agents and, unless `wanted` is one of them, those that the store has seen in the last month. A request
/// may thus name an agent of another configuration.
pub(crate) async fn known_agents(state: &AdminState, wanted: &str) -> Result<KnownAgents, ApiError> {
    let mut ids: BTreeSet<String> = state.gateway.generation().config().agents.keys().cloned().collect();
    if !ids.contains(wanted) {
        ids.extend(state.store().suspensions().await?.into_keys());
        ids.extend(
            state.activity.by_name(Metric::Agent, PeriodLength::Month.ending_now()).await?.into_keys(),
        );
    }
    Ok(KnownAgents::new(ids, state.gateway.generation().config()))
}

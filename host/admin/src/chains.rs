//! `/api/chains`: delegation chains, each with its calls and its run.

use std::collections::HashMap;

use axum::Json;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::openapi::Object;
use utoipa::{IntoParams, ToSchema};
use wardpost_model::{DELEGATE_TO, cut};
use wardpost_store::Search;

use crate::error::{ApiError, ApiResult};
use crate::extract::Parameters;
use crate::schemas;
use crate::state::{AdminState, State};

const CHAINS_PER_PAGE: u32 = 12;

/// How many of a chain's latest records are read. Every one names its delegators, so the graph is whole without the rest.
const RECORDS: usize = 100;
const OLDER_DENIALS: usize = 10;

/// How much of a task is shown: a line or two.
const TASK_BYTES: usize = 300;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct ChainQuery {
    /// Only those in which something was held or denied.
    #[serde(default)]
    stopped: bool,
    /// The `next` of the page before.
    before: Option<i64>,
}

/// One page of delegation chains.
#[derive(Serialize, ToSchema)]
pub(crate) struct ChainPage {
    chains: Vec<Chain>,
    /// The `before` of the next page; null at the end.
    #[schema(required)]
    next: Option<i64>,
}

/// A delegation chain, with the state of its run.
#[derive(Serialize, ToSchema)]
struct Chain {
    id: String,
    run: String,
    labels: Vec<String>,
    budgets: Vec<Budget>,
    steps: Vec<Step>,
    /// Whether it has earlier records than these.
    is_cut: bool,
}

/// How much a run has used of one budget.
#[derive(Serialize, ToSchema)]
struct Budget {
    plugin: String,
    name: String,
    taken: i64,
    limit: i64,
}

/// A call in a chain, or a result that was not allowed.
#[derive(Serialize, ToSchema)]
struct Step {
    #[schema(format = DateTime)]
    time: String,
    #[schema(schema_with = step_kind)]
    kind: String,
    call_id: String,
    agent: String,
    tool: String,
    #[schema(schema_with = schemas::operation)]
    operation: String,
    #[schema(schema_with = schemas::verdict)]
    verdict: String,
    #[schema(required)]
    reason: Option<String>,
    #[schema(required)]
    message: Option<String>,
    #[schema(required)]
    rule: Option<String>,
    #[schema(value_type = Object)]
    detail: Value,
    /// Whom a hop is to.
    #[schema(required)]
    delegate: Option<String>,
    /// The start of a hop's task.
    #[schema(required)]
    task: Option<String>,
    delegated_by: Vec<String>,
    labels_added: Vec<String>,
}

fn step_kind() -> Object {
    schemas::string_enum(["call", "result"])
}

pub(crate) async fn list(
    state: State,
    Parameters(ChainQuery { stopped, before }): Parameters<ChainQuery>,
) -> ApiResult<ChainPage> {
    let mut ids = state.activity.current().await.chains(stopped, before, CHAINS_PER_PAGE + 1).await?;
    let next =
        ids.split_off(ids.len().min(CHAINS_PER_PAGE as usize)).first().map(|(_, position)| position + 1);
    let mut chains = Vec::new();
    for (id, _) in ids {
        chains.extend(chain(&state, id).await?);
    }
    Ok(Json(ChainPage { chains, next }))
}

/// Reads one chain, or returns None if its records have been pruned.
async fn chain(state: &AdminState, id: String) -> Result<Option<Chain>, ApiError> {
    let digest = state.activity.current().await;
    let latest = Search { chain: Some(id.clone()), limit: RECORDS, ..Search::default() };
    let mut found = digest.search(latest.clone()).await?;
    // Or a worker could push its blocked call off the graph with harmless ones.
    if found.next.is_some() {
        let denials =
            Search { verdict: Some("deny".into()), before: found.next, limit: OLDER_DENIALS, ..latest };
        found.records.extend(digest.search(denials).await?.records);
    }
    let records = found.records.iter().rev().filter_map(|record| Members::parse(record));
    let (steps, runs): (Vec<Step>, Vec<Option<String>>) = records
        .map(|record| (Step::from(&record), record.get::<Option<String>>("run")))
        .filter(|(step, _)| step.kind == "call" || step.verdict != "allow")
        .unzip();
    let Some(run) = runs.into_iter().next().flatten() else { return Ok(None) };
    let labels = state.store().run_by_id(&run).await?.run.labels;
    let budgets = digest.budgets(run.clone()).await?.into_iter();
    let budgets =
        budgets.map(|it| Budget { plugin: it.plugin, name: it.name, taken: it.taken, limit: it.limit });
    Ok(Some(Chain { id, run, labels, budgets: budgets.collect(), steps, is_cut: found.next.is_some() }))
}

/// A JSON object whose members are parsed one at a time. If a record were parsed whole, an agent could keep its call off the
/// graph with arguments that `Value` cannot hold.
struct Members<'a>(HashMap<String, &'a RawValue>);

impl<'a> Members<'a> {
    fn parse(object: &'a RawValue) -> Option<Self> {
        serde_json::from_str(object.get()).ok().map(Self)
    }

    /// The member `name`, or the default if it is missing or is not a `T`.
    fn get<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        self.0.get(name).and_then(|value| serde_json::from_str(value.get()).ok()).unwrap_or_default()
    }
}

impl From<&Members<'_>> for Step {
    fn from(record: &Members<'_>) -> Self {
        let tool: String = record.get("tool");
        let hop = record.0.get("arguments").filter(|_| tool == DELEGATE_TO).and_then(|it| Members::parse(it));
        let argument = |name| Some(cut(&hop.as_ref()?.get::<Option<String>>(name)?, TASK_BYTES).to_owned());
        Self {
            time: record.get("time"),
            kind: record.get("kind"),
            call_id: record.get("call_id"),
            agent: record.get("agent"),
            tool,
            operation: record.get("operation"),
            verdict: record.get("verdict"),
            reason: record.get("reason"),
            message: record.get("message"),
            rule: record.get("rule"),
            detail: record.get("detail"),
            delegate: argument("agent"),
            task: argument("task"),
            delegated_by: record.get("delegated_by"),
            labels_added: record.get("labels_added"),
        }
    }
}

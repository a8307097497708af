//! `/api/chains`: delegation chains, each with its calls and its run.

use std::collections::HashMap;

use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::openapi::Object;
use utoipa::{IntoParams, ToSchema};
use wardpost_model::{AuditRecord, DELEGATE_TO, Decision, Event, Judged, Operation, Outcome, cut};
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
    kind: &'static str,
    call_id: String,
    agent: String,
    tool: String,
    #[schema(schema_with = schemas::operation)]
    operation: Operation,
    #[schema(schema_with = schemas::verdict)]
    verdict: Outcome,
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
    let rollup = state.activity.current().await;
    let latest = Search { chain: Some(id.clone()), limit: RECORDS, ..Search::default() };
    let mut found = rollup.search(latest.clone()).await?;
    // Or a worker could push its blocked call off the graph with harmless ones.
    if found.next.is_some() {
        let denials =
            Search { verdict: Some("deny".into()), before: found.next, limit: OLDER_DENIALS, ..latest };
        found.records.extend(rollup.search(denials).await?.records);
    }
    let records = found.records.iter().rev().filter_map(|record| serde_json::from_str(record.get()).ok());
    let (steps, runs): (Vec<Step>, Vec<String>) = records.filter_map(step_and_run).unzip();
    let Some(run) = runs.into_iter().next() else { return Ok(None) };
    let labels = state.store().run_by_id(&run).await?.run.labels;
    let budgets = rollup.budgets(run.clone()).await?.into_iter();
    let budgets =
        budgets.map(|it| Budget { plugin: it.plugin, name: it.name, taken: it.taken, limit: it.limit });
    Ok(Some(Chain { id, run, labels, budgets: budgets.collect(), steps, is_cut: found.next.is_some() }))
}

/// The step that `record` is, and the id of its run. None for a result that was allowed.
fn step_and_run(AuditRecord { time, event, .. }: AuditRecord) -> Option<(Step, String)> {
    let kind = event.kind();
    let judged = match event {
        Event::Call(judged) => judged,
        Event::Result(judged) if judged.decision.verdict != Outcome::Allow => judged,
        _ => return None,
    };
    let (delegate, task) = (delegation_argument(&judged, "agent"), delegation_argument(&judged, "task"));
    let Judged { call_id, agent, tool, operation, delegated_by, labels_added, run, decision, .. } = *judged;
    let Decision { verdict, reason, message, rule, detail, .. } = decision;
    let (time, call_id, detail) = (time.to_string(), call_id.to_string(), detail.into());
    let step = Step {
        time,
        kind,
        call_id,
        agent,
        tool,
        operation,
        verdict,
        reason,
        message,
        rule,
        detail,
        delegate,
        task,
        delegated_by,
        labels_added,
    };
    Some((step, run))
}

/// The argument `name` of a delegation. It is read alone, since the agent may have sent others that no `Value` can hold.
fn delegation_argument(judged: &Judged, name: &str) -> Option<String> {
    let arguments = judged.arguments.as_ref().filter(|_| judged.tool == DELEGATE_TO)?;
    let members: HashMap<String, &RawValue> = serde_json::from_str(arguments.get()).ok()?;
    let text: String = serde_json::from_str(members.get(name)?.get()).ok()?;
    Some(cut(&text, TASK_BYTES).to_owned())
}

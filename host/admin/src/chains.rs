//! `/api/chains`: delegation chains, each with its calls and its run.

use std::collections::HashMap;

use axum::Json;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use wardpost_http_server::HttpError;
use wardpost_model::{DELEGATE_TO, cut};
use wardpost_store::Search;

use crate::console::{Answer, Console, State};
use crate::extract::Parameters;

const CHAINS: u32 = 12;

/// The latest records of each chain. Every one names its delegators, so the graph is whole without the rest.
const RECORDS: usize = 100;
const OLDER_DENIALS: usize = 10;

/// A line or two of a task.
const TASK_BYTES: usize = 300;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Conditions {
    #[serde(default)]
    stopped: bool,
    before: Option<i64>,
}

pub(crate) async fn list(
    console: State,
    Parameters(Conditions { stopped, before }): Parameters<Conditions>,
) -> Answer {
    let mut ids = console.activity.current().await.chains(stopped, before, CHAINS + 1).await?;
    let next = ids.split_off(ids.len().min(CHAINS as usize)).first().map(|(_, position)| position + 1);
    let mut chains = Vec::new();
    for (id, _) in ids {
        chains.extend(chain(&console, id).await?);
    }
    Ok(Json(json!({"chains": chains, "next": next})))
}

/// None if its records have been pruned.
async fn chain(console: &Console, id: String) -> Result<Option<Value>, HttpError> {
    let digest = console.activity.current().await;
    let latest = Search { chain: Some(id.clone()), limit: RECORDS, ..Search::default() };
    let mut found = digest.search(latest.clone()).await?;
    // Or a worker could push its blocked call off the graph with harmless ones.
    if found.next.is_some() {
        let denials =
            Search { verdict: Some("deny".into()), before: found.next, limit: OLDER_DENIALS, ..latest };
        found.records.extend(digest.search(denials).await?.records);
    }
    let records = found.records.iter().rev().filter_map(|record| read(record));
    let records: Vec<_> =
        records.filter(|record| record["kind"] == "call" || record["verdict"] != "allow").collect();
    let Some(run) = records.first().and_then(|record| record["run"].as_str()) else { return Ok(None) };
    Ok(Some(json!({
        "id": id,
        "run": run,
        "labels": console.store().run_by_id(run).await?.run.labels,
        "budgets": digest.budgets(run.to_owned()).await?,
        "steps": records.iter().map(step).collect::<Value>(),
        "is_cut": found.next.is_some(),
    })))
}

/// Member by member, or an agent could keep its call off the graph with arguments that `Value` cannot hold.
fn read(record: &RawValue) -> Option<Value> {
    members(
        record,
        |name, value| {
            if name == "arguments" { members(value, |_, value| plain(value)) } else { plain(value) }
        },
    )
}

fn members(object: &RawValue, convert: impl Fn(&str, &RawValue) -> Option<Value>) -> Option<Value> {
    let members: HashMap<String, &RawValue> = serde_json::from_str(object.get()).ok()?;
    Some(
        members
            .iter()
            .map(|(name, value)| (name.clone(), convert(name, value).unwrap_or_default()))
            .collect(),
    )
}

fn plain(value: &RawValue) -> Option<Value> {
    serde_json::from_str(value.get()).ok()
}

fn step(record: &Value) -> Value {
    let copied = [
        "time",
        "kind",
        "call_id",
        "agent",
        "tool",
        "operation",
        "verdict",
        "reason",
        "message",
        "rule",
        "detail",
    ];
    let mut step: Value = copied.into_iter().map(|key| (key, record[key].clone())).collect();
    let hop = |key| {
        record["arguments"][key]
            .as_str()
            .filter(|_| record["tool"] == DELEGATE_TO)
            .map(|text| cut(text, TASK_BYTES))
    };
    (step["delegate"], step["task"]) = (json!(hop("agent")), json!(hop("task")));
    for list in ["delegated_by", "labels_added"] {
        step[list] = record.get(list).cloned().unwrap_or(json!([]));
    }
    step
}

//! `/api/records` and `/api/calls`: the audit log.

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use wardpost_http_server::HttpError;
use wardpost_model::config::ToolGlob;
use wardpost_store::{Found, Search};

use crate::console::{State, bad_request, missing};
use crate::extract::{Parameters, Path};

const DEFAULT_LIMIT: usize = 50;

/// As many of the largest records are some twenty megabytes.
const MOST_LIMIT: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Conditions {
    kind: Option<String>,
    agent: Option<String>,
    tool: Option<String>,
    verdict: Option<String>,
    reason: Option<String>,
    chain: Option<String>,
    #[serde(default)]
    disagreed: bool,
    until: Option<Timestamp>,
    before: Option<i64>,
    limit: Option<usize>,
}

#[derive(Serialize)]
pub(crate) struct Page {
    #[serde(flatten)]
    found: Found,
    backlog: i64,
}

pub(crate) async fn search(
    console: State,
    Parameters(conditions): Parameters<Conditions>,
) -> Result<Json<Page>, HttpError> {
    let Conditions { kind, agent, tool, verdict, reason, chain, disagreed, until, before, limit } =
        conditions;
    let tool = tool.map(ToolGlob::try_from).transpose().map_err(bad_request)?;
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MOST_LIMIT).contains(&limit) {
        return Err(bad_request(format!("`limit` is 1 to {MOST_LIMIT}")));
    }
    let search = Search { kind, agent, tool, verdict, reason, chain, disagreed, until, before, limit };
    let found = console.activity.current().await.search(search).await?;
    Ok(Json(Page { found, backlog: console.activity.backlog() }))
}

pub(crate) async fn call(
    console: State,
    Path(id): Path<String>,
) -> Result<Json<Vec<Box<RawValue>>>, HttpError> {
    let id = id.parse().map_err(|_| bad_request("a call's id is a UUID"))?;
    let records = console.activity.current().await.call(id).await?;
    if records.is_empty() { Err(missing("record of this call")) } else { Ok(Json(records)) }
}

//! `/api/log`: reads the whole audit log in order, as `wardpost audit list` does.

use std::ops::RangeInclusive;

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;
use wardpost_model::config::ToolGlob;
use wardpost_store::{AuditLog, Error, Filter};

use crate::error::{ApiResult, bad_request};
use crate::extract::Parameters;
use crate::records::Record;
use crate::schemas;
use crate::state::State;

/// Each request opens the log, so it reads on past the store's own small pages, until it has this much.
const PAGE_BYTES: usize = 4 << 20;

/// Or until it has read this many of them, which may be empty.
const STORE_PAGES: usize = 64;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct LogQuery {
    agent: Option<String>,
    /// The `sub` or name of the person who called, or for whom an agent did.
    person: Option<String>,
    /// A glob.
    tool: Option<String>,
    kind: Option<String>,
    #[param(schema_with = schemas::verdict)]
    verdict: Option<String>,
    reason: Option<String>,
    plugin: Option<String>,
    /// A `call_id`.
    call: Option<Uuid>,
    /// Only those in which a plugin in shadow mode disagreed.
    #[serde(default)]
    disagreed: bool,
    #[param(value_type = Option<String>, format = DateTime)]
    since: Option<Timestamp>,
    #[param(value_type = Option<String>, format = DateTime)]
    until: Option<Timestamp>,
    /// Only this many, the newest of those that match.
    last: Option<usize>,
    /// The `next` of the page before, which had the same conditions.
    cursor: Option<String>,
}

/// One page of the log.
#[derive(Serialize, ToSchema)]
pub(crate) struct LogPage {
    records: Vec<Record>,
    /// The `cursor` of the next page; null at the end. A page may be empty and still have one.
    #[schema(required)]
    next: Option<String>,
}

pub(crate) async fn read(state: State, Parameters(query): Parameters<LogQuery>) -> ApiResult<LogPage> {
    let LogQuery {
        agent,
        person,
        tool,
        kind,
        verdict,
        reason,
        plugin,
        call,
        disagreed,
        since,
        until,
        last,
        cursor,
    } = query;
    let tool = tool.map(ToolGlob::try_from).transpose().map_err(bad_request)?;
    let filter =
        Filter { agent, person, tool, kind, verdict, reason, plugin, call, disagreed, since, until, last };
    state.store().flush().await;
    let log = AuditLog::open(state.store().location()).await?;
    let mut listing = match cursor {
        None => log.list(filter).await?,
        Some(cursor) => {
            log.resume(&filter, ids(&cursor).ok_or_else(|| bad_request("`cursor` is no page's `next`"))?)
        }
    };
    let (mut records, mut bytes) = (Vec::new(), 0);
    for _ in 0..STORE_PAGES {
        let Some(page) = listing.next_page().await? else { break };
        for line in page {
            bytes += line.len();
            let damaged = |_| Error::Unavailable("a record is not JSON; run `wardpost audit verify`".into());
            records.push(Record(RawValue::from_string(line).map_err(damaged)?));
        }
        if bytes >= PAGE_BYTES {
            break;
        }
    }
    let next = listing.unread().map(|ids| format!("{}_{}", ids.start(), ids.end()));
    Ok(Json(LogPage { records, next }))
}

fn ids(cursor: &str) -> Option<RangeInclusive<i64>> {
    let (start, end) = cursor.split_once('_')?;
    Some(start.parse().ok()?..=end.parse().ok()?)
}

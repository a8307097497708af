//! `/api/records` and `/api/calls`: searches the audit log.

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::openapi::schema::{AdditionalProperties, SchemaType};
use utoipa::openapi::{Object, ObjectBuilder, RefOr, Schema, Type};
use utoipa::{IntoParams, PartialSchema, ToSchema};
use wardpost_model::config::ToolGlob;
use wardpost_store::{Search, SearchPage};

use crate::error::{ApiResult, bad_request, not_found};
use crate::extract::{Parameters, Path};
use crate::openapi::List;
use crate::schemas;
use crate::state::State;

const DEFAULT_LIMIT: usize = 50;

/// This many of the largest records are some twenty megabytes.
const MAX_LIMIT: usize = 200;

/// An audit record, passed on byte for byte.
#[derive(Serialize)]
pub(crate) struct Record(pub(crate) Box<RawValue>);

impl PartialSchema for Record {
    fn schema() -> RefOr<Schema> {
        let (string, integer) = (|| Object::with_type(Type::String), || Object::with_type(Type::Integer));
        let nullable = || Object::with_type(SchemaType::from_iter([Type::String, Type::Null]));
        let always = [
            ("version", integer()),
            ("time", schemas::date_time()),
            ("gateway", string()),
            ("seq", integer()),
            ("kind", string()),
        ];
        let by_kind = [
            ("call_id", string()),
            ("agent", string()),
            ("tool", string()),
            ("verdict", schemas::verdict()),
            ("reason", nullable()),
            ("chain_id", nullable()),
        ];
        let record = ObjectBuilder::new()
            .description(Some("An audit record as it is stored. Its other fields depend on its `kind`."))
            .additional_properties(Some(AdditionalProperties::FreeForm(true)));
        let record = always
            .into_iter()
            .fold(record, |record, (name, schema)| record.property(name, schema).required(name));
        by_kind.into_iter().fold(record, |record, (name, schema)| record.property(name, schema)).into()
    }
}

impl ToSchema for Record {}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct RecordQuery {
    kind: Option<String>,
    agent: Option<String>,
    /// A glob.
    tool: Option<String>,
    #[param(schema_with = schemas::verdict)]
    verdict: Option<String>,
    /// That of the decision, or of one of its alerts.
    reason: Option<String>,
    chain: Option<String>,
    /// Only those in which a plugin in shadow mode disagreed.
    #[serde(default)]
    disagreed: bool,
    #[param(value_type = Option<String>, format = DateTime)]
    until: Option<Timestamp>,
    /// The `next` of the page before.
    before: Option<i64>,
    #[param(schema_with = limit_schema)]
    limit: Option<usize>,
}

fn limit_schema() -> Object {
    let integer = ObjectBuilder::new().schema_type(Type::Integer);
    integer.minimum(Some(1)).maximum(Some(MAX_LIMIT)).default(Some(DEFAULT_LIMIT.into())).build()
}

/// One page of audit records.
#[derive(Serialize, ToSchema)]
pub(crate) struct RecordPage {
    records: Vec<Record>,
    /// The `before` of the next page; null at the start of the log. A page may be short, or empty, and still have one.
    #[schema(required)]
    next: Option<i64>,
    /// The time of the oldest record that was looked at.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    searched_to: Option<Timestamp>,
    /// How many records are not yet counted or indexed.
    backlog: i64,
}

pub(crate) async fn search(
    state: State,
    Parameters(query): Parameters<RecordQuery>,
) -> ApiResult<RecordPage> {
    let RecordQuery { kind, agent, tool, verdict, reason, chain, disagreed, until, before, limit } = query;
    let tool = tool.map(ToolGlob::try_from).transpose().map_err(bad_request)?;
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(bad_request(format!("`limit` is 1 to {MAX_LIMIT}")));
    }
    let search = Search { kind, agent, tool, verdict, reason, chain, disagreed, until, before, limit };
    let SearchPage { records, next, searched_to } = state.activity.current().await.search(search).await?;
    let records = records.into_iter().map(Record).collect();
    Ok(Json(RecordPage { records, next, searched_to, backlog: state.activity.backlog() }))
}

pub(crate) async fn call(state: State, Path(id): Path<String>) -> ApiResult<List<Record>> {
    let id = id.parse().map_err(|_| bad_request("a call's id is a UUID"))?;
    let records = state.activity.current().await.call(id).await?;
    if records.is_empty() {
        return Err(not_found("record of this call"));
    }
    Ok(Json(records.into_iter().map(Record).collect()))
}

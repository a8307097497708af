//! `/api/threats`, and the routes that change a threat feed's subscriptions and suppressed indicators.

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use wardpost_generation::Generation;
use wardpost_operations::NewFeed;
use wardpost_runtime::Interface;
use wardpost_store::Metric;

use crate::access::Admin;
use crate::activity::PeriodQuery;
use crate::edits::Edited;
use crate::error::ApiResult;
use crate::extract::{Body, Parameters, Path};
use crate::schemas::member;
use crate::state::State;

const TOP_INDICATORS: u32 = 20;

/// The state of one feed that a plugin subscribes to.
#[derive(Serialize, ToSchema)]
pub(crate) struct Feed {
    plugin: String,
    name: String,
    pub(crate) stale: bool,
    #[schema(required)]
    error: Option<String>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    last_success: Option<Timestamp>,
}

/// The state of every subscription of `generation`.
pub(crate) fn feeds(generation: &Generation) -> impl Iterator<Item = Feed> {
    generation.subscriptions().iter().map(|subscription| {
        let status = subscription.status();
        Feed {
            plugin: subscription.plugin.clone(),
            name: subscription.feed.name.clone(),
            stale: member(status.get("stale")),
            error: member(status.get("error")),
            last_success: member(status.get("last_success")),
        }
    })
}

/// The threat feed plugins, and the indicators that matched most in the period.
#[derive(Serialize, ToSchema)]
pub(crate) struct Threats {
    plugins: Vec<ThreatPlugin>,
    indicators: Vec<IndicatorMatches>,
}

/// A threat feed plugin.
#[derive(Serialize, ToSchema)]
struct ThreatPlugin {
    name: String,
    /// What the plugin says it loaded.
    #[schema(value_type = Object)]
    detail: Map<String, Value>,
    subscriptions: Vec<Feed>,
    suppressed: Vec<String>,
}

/// How often one indicator matched.
#[derive(Serialize, ToSchema)]
struct IndicatorMatches {
    indicator: String,
    /// As the plugin gave it.
    feed: Value,
    /// As the plugin gave it.
    severity: Value,
    /// The plugin that matched. Null for matches that an earlier release counted.
    #[schema(required)]
    plugin: Option<String>,
    count: i64,
    #[schema(value_type = String, format = DateTime)]
    last: Timestamp,
}

pub(crate) async fn overview(state: State, Parameters(query): Parameters<PeriodQuery>) -> ApiResult<Threats> {
    let generation = state.gateway.generation();
    let plugins = generation
        .policy()
        .plugins()
        .filter(|(_, plugin)| plugin.component().interfaces().contains(&Interface::ThreatFeed))
        .map(|(entry, plugin)| ThreatPlugin {
            name: entry.name.clone(),
            detail: plugin.ready().detail.clone(),
            subscriptions: feeds(&generation).filter(|feed| feed.plugin == entry.name).collect(),
            suppressed: member(entry.settings.get("suppress")),
        })
        .collect();
    let totals =
        state.activity.current().await.totals(Metric::Indicator, query.period(), TOP_INDICATORS).await?;
    let indicators = totals.into_iter().map(|(name, aggregate)| {
        let parts: Value = serde_json::from_str(&name).unwrap_or_default();
        IndicatorMatches {
            indicator: member(parts.get(0)),
            feed: parts[1].clone(),
            severity: parts[2].clone(),
            plugin: member(parts.get(3)),
            count: aggregate.count,
            last: aggregate.last,
        }
    });
    Ok(Json(Threats { plugins, indicators: indicators.collect() }))
}

/// A feed to subscribe to.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SubscribeRequest {
    name: String,
    url: String,
    refresh_seconds: Option<u32>,
}

pub(crate) async fn subscribe(
    state: State,
    admin: Admin,
    Path(plugin): Path<String>,
    Body(SubscribeRequest { name, url, refresh_seconds }): Body<SubscribeRequest>,
) -> ApiResult<Edited> {
    let feed = NewFeed { name, url, refresh_seconds };
    Ok(Json(state.editor.subscribe(&admin.operator, &plugin, feed).await?.into()))
}

pub(crate) async fn unsubscribe(
    state: State,
    admin: Admin,
    Path((plugin, name)): Path<(String, String)>,
) -> ApiResult<Edited> {
    Ok(Json(state.editor.unsubscribe(&admin.operator, &plugin, &name).await?.into()))
}

/// The indicator to suppress, or to let match again.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SuppressRequest {
    indicator: String,
}

pub(crate) async fn suppress<const SUPPRESSES: bool>(
    state: State,
    admin: Admin,
    Path(plugin): Path<String>,
    Body(SuppressRequest { indicator }): Body<SuppressRequest>,
) -> ApiResult<Edited> {
    Ok(Json(state.editor.set_suppressed(&admin.operator, &plugin, &indicator, SUPPRESSES).await?.into()))
}

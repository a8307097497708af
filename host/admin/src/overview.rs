//! `/api/overview`: traffic over time, and what needs attention.

use std::collections::HashMap;

use axum::Json;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use utoipa::ToSchema;
use wardpost_store::{Metric, Period};

use crate::activity::PeriodQuery;
use crate::error::{ApiError, ApiResult};
use crate::extract::Parameters;
use crate::gateways::fleet;
use crate::state::{AdminState, State};
use crate::threats::feeds;

const TOP_REASONS: u32 = 8;

/// How early an expiring credential needs attention: time enough to get a new value, over a weekend too.
const EXPIRY_NOTICE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Traffic in the period, and what needs attention.
#[derive(Serialize, ToSchema)]
pub(crate) struct Overview {
    step_seconds: i64,
    steps: Vec<TrafficStep>,
    /// The mean time that plugins took over a call or result.
    #[schema(required)]
    judging_micros: Option<i64>,
    /// The mean time from a call to its result.
    #[schema(required)]
    call_micros: Option<i64>,
    reasons: Vec<ReasonCount>,
    attention: Attention,
    /// How many records are not yet counted or indexed.
    backlog: i64,
}

/// The traffic in one step of the period.
#[derive(Serialize, ToSchema)]
struct TrafficStep {
    #[schema(value_type = String, format = DateTime)]
    time: Timestamp,
    allowed: i64,
    held: i64,
    denied: i64,
    #[schema(required)]
    judging_micros: Option<i64>,
    #[schema(required)]
    call_micros: Option<i64>,
}

/// How often one reason was given.
#[derive(Serialize, ToSchema)]
struct ReasonCount {
    reason: String,
    count: i64,
}

/// How many of each sort of thing wait for the operator.
#[derive(Serialize, ToSchema)]
struct Attention {
    pending_approvals: i64,
    changed_tools: usize,
    refused_reloads: usize,
    stale_feeds: usize,
    plugin_failures: i64,
    expiring_credentials: usize,
    suspended_agents: usize,
    quiet_gateways: usize,
    drifted_gateways: usize,
}

pub(crate) async fn overview(
    state: State,
    Parameters(query): Parameters<PeriodQuery>,
) -> ApiResult<Overview> {
    let (rollup, period) = (state.activity.current().await, query.period());
    let counted = rollup
        .series(Metric::Verdict, period)
        .await?
        .into_iter()
        .chain(rollup.series(Metric::Latency, period).await?);
    let counted: HashMap<_, _> = counted.map(|(step, name, aggregate)| ((step, name), aggregate)).collect();
    let step = |index: i64| {
        let aggregate = |name: &str| counted.get(&(index, name.to_owned())).copied().unwrap_or_default();
        TrafficStep {
            time: Timestamp::from_second(period.start + index * period.step).unwrap_or_default(),
            allowed: aggregate("allow").count,
            held: aggregate("hold").count,
            denied: aggregate("deny").count,
            judging_micros: aggregate("judging").mean(),
            call_micros: aggregate("call").mean(),
        }
    };
    let latency = state.activity.by_name(Metric::Latency, period).await?;
    let reasons = rollup.totals(Metric::Reason, period, TOP_REASONS).await?;
    Ok(Json(Overview {
        step_seconds: period.step,
        steps: (0..period.steps).map(step).collect(),
        judging_micros: latency.get("judging").and_then(|aggregate| aggregate.mean()),
        call_micros: latency.get("call").and_then(|aggregate| aggregate.mean()),
        reasons: reasons
            .into_iter()
            .map(|(reason, aggregate)| ReasonCount { reason, count: aggregate.count })
            .collect(),
        attention: attention(&state, period).await?,
        backlog: state.activity.backlog(),
    }))
}

async fn attention(state: &AdminState, period: Period) -> Result<Attention, ApiError> {
    let (store, generation) = (state.store(), state.gateway.generation());
    let soon = Timestamp::now().checked_add(EXPIRY_NOTICE).unwrap_or_default();
    let (credentials, gateways) = (store.credentials().await?, fleet(state).await?);
    let failures = state.activity.by_name(Metric::Failure, period).await?;
    Ok(Attention {
        pending_approvals: store.count_pending_approvals().await?,
        changed_tools: store.tool_changes().await?.len(),
        refused_reloads: usize::from(state.gateway.reload_error().is_some()),
        stale_feeds: feeds(&generation).filter(|feed| feed.stale).count(),
        plugin_failures: failures.values().map(|aggregate| aggregate.count).sum(),
        expiring_credentials: credentials
            .iter()
            .filter(|it| it.expires.is_some_and(|end| end < soon))
            .count(),
        suspended_agents: store.suspensions().await?.len(),
        quiet_gateways: gateways.iter().filter(|gateway| gateway.quiet).count(),
        drifted_gateways: gateways.iter().filter(|gateway| gateway.drifted).count(),
    })
}

//! `/api/overview`: traffic over time, and what needs attention.

use std::collections::HashMap;

use axum::Json;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use wardpost_http_server::HttpError;
use wardpost_store::{Period, Topic};

use crate::activity::Window;
use crate::agents;
use crate::console::{Answer, Console, State};
use crate::extract::Parameters;

const TOP_REASONS: u32 = 8;

/// Time enough to get a new value, over a weekend too.
const EXPIRY_NOTICE: SignedDuration = SignedDuration::from_hours(7 * 24);

pub(crate) async fn overview(console: State, Parameters(window): Parameters<Window>) -> Answer {
    let (digest, period) = (console.activity.current().await, window.period());
    let counted = digest
        .series(Topic::Verdict, period)
        .await?
        .into_iter()
        .chain(digest.series(Topic::Latency, period).await?);
    let counted: HashMap<_, _> = counted.map(|(step, name, tally)| ((step, name), tally)).collect();
    let step = |index: i64| {
        let tally = |name: &str| counted.get(&(index, name.to_owned())).copied().unwrap_or_default();
        json!({
            "time": Timestamp::from_second(period.start + index * period.step).unwrap_or_default(),
            "allowed": tally("allow").count,
            "held": tally("hold").count,
            "denied": tally("deny").count,
            "judging_micros": tally("judging").mean(),
            "call_micros": tally("call").mean(),
        })
    };
    let latency = console.activity.by_name(Topic::Latency, period).await?;
    let reasons = digest.totals(Topic::Reason, period, TOP_REASONS).await?;
    Ok(Json(json!({
        "step_seconds": period.step,
        "steps": (0..period.steps).map(step).collect::<Value>(),
        "judging_micros": latency.get("judging").and_then(|tally| tally.mean()),
        "call_micros": latency.get("call").and_then(|tally| tally.mean()),
        "reasons": reasons.iter().map(|(reason, tally)| json!({"reason": reason, "count": tally.count})).collect::<Value>(),
        "attention": attention(&console, period).await?,
        "backlog": console.activity.backlog(),
    })))
}

/// How many of each sort of thing wait for the operator.
async fn attention(console: &Console, period: Period) -> Result<Value, HttpError> {
    let (store, generation) = (console.store(), console.gateway.generation());
    let soon = Timestamp::now().checked_add(EXPIRY_NOTICE).unwrap_or_default();
    let credentials = store.credentials().await?;
    let gateways = agents::fleet(console).await?;
    let count = |flag: &str| gateways.iter().filter(|gateway| gateway[flag] == true).count();
    Ok(json!({
        "pending_approvals": store.count_pending_approvals().await?,
        "changed_tools": store.tool_changes().await?.len(),
        "refused_reloads": usize::from(console.gateway.reload_error().is_some()),
        "stale_feeds": generation.subscriptions().iter().filter(|feed| feed.status()["stale"] == true).count(),
        "plugin_failures": console.activity.by_name(Topic::Failure, period).await?.values().map(|it| it.count).sum::<i64>(),
        "expiring_credentials": credentials.iter().filter(|it| it.expires.is_some_and(|end| end < soon)).count(),
        "suspended_agents": store.suspensions().await?.len(),
        "quiet_gateways": count("quiet"),
        "drifted_gateways": count("drifted"),
    }))
}

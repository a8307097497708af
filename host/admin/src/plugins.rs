//! `/api/status`, `/api/plugins` and `/api/rollback`: what is serving, and how it does.

use axum::Json;
use http::StatusCode;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use wardpost_control::{RollbackError, RollbackPlan, roll_back_in};
use wardpost_generation::{Generation, LoadError};
use wardpost_http_server::HttpError;
use wardpost_model::config::Mode;
use wardpost_runtime::Plugin;
use wardpost_store::{Tally, Topic};

use crate::activity::Window;
use crate::console::{ACTOR, Answer, State};
use crate::extract::{Body, Parameters};

/// The judges in their order, and then the allocator.
fn all(generation: &Generation) -> impl Iterator<Item = (Mode, &Plugin)> {
    let judges = generation.policy().plugins().map(|(entry, plugin)| (entry.mode, plugin));
    judges.chain(generation.allocator().map(|allocator| (Mode::Enforce, allocator)))
}

fn describe((mode, plugin): (Mode, &Plugin)) -> Value {
    json!({"name": plugin.setup().name, "sha256": plugin.component().sha256(), "mode": mode, "detail": plugin.ready().detail})
}

/// It reads nothing from the store, so it answers while that is down.
pub(crate) async fn status(console: State) -> Json<Value> {
    let generation = console.gateway.generation();
    Json(json!({
        "generation": generation.number(),
        "plugins": all(&generation).map(describe).collect::<Value>(),
        "feeds": generation.subscriptions().iter().map(|feed| feed.status()).collect::<Value>(),
        "reload_error": console.gateway.reload_error(),
    }))
}

pub(crate) async fn pipeline(console: State, Parameters(window): Parameters<Window>) -> Answer {
    let (generation, period) = (console.gateway.generation(), window.period());
    let times = console.activity.by_name(Topic::Plugin, period).await?;
    let failures = console.activity.by_name(Topic::Failure, period).await?;
    let disagreements = console.activity.by_name(Topic::Disagreement, period).await?;
    let with_activity = |(mode, plugin): (Mode, &Plugin)| {
        let [time, failed, disagreed]: [Tally; 3] = [&times, &failures, &disagreements]
            .map(|tallies| tallies.get(&plugin.setup().name).copied().unwrap_or_default());
        json!({
            "name": plugin.setup().name,
            "sha256": plugin.component().sha256(),
            "mode": mode,
            "interfaces": plugin.component().interfaces().iter().map(|interface| interface.name()).collect::<Value>(),
            "judgements": time.count,
            "mean_micros": time.mean(),
            "slowest_micros": time.mean().and(Some(time.most)),
            "failures": failed.count,
            "disagreements": disagreed.count,
        })
    };
    let path = generation.config().source.path().to_string_lossy();
    let reload_error = console.gateway.reload_error();
    let plan = RollbackPlan::preview(&console.store().history(&path), &path, reload_error.is_some()).await?;
    Ok(Json(json!({
        "configuration": path,
        "generation": generation.number(),
        "generation_sha256": generation.policy().sha256(),
        "reload_error": reload_error,
        "warnings": generation.warnings(),
        "rolled_back": console.gateway.is_rolled_back().await?,
        "previous": plan.as_ref().map(|plan| plan.to),
        "rollback": plan,
        "plugins": all(&generation).map(with_activity).collect::<Value>(),
    })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RollbackRequest {
    /// The generation that the caller was shown as the previous one.
    to: Option<Timestamp>,
}

pub(crate) async fn roll_back(console: State, Body(request): Body<Option<RollbackRequest>>) -> Answer {
    let _alone = console.editing.lock().await;
    let path = console.gateway.generation().config().source.path().to_owned();
    let to = request.and_then(|request| request.to);
    match roll_back_in(console.store(), path, to, ACTOR).await {
        Ok(plan) => Ok(Json(json!(plan))),
        Err(RollbackError::Load(LoadError::Store(error))) => Err(error.into()),
        Err(error) => Err(HttpError(StatusCode::CONFLICT, error.to_string())),
    }
}

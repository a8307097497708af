//! `/api/status`, `/api/plugins` and `/api/rollback`: the generation that is serving, and its plugins' statistics.

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use wardpost_control::RollbackPlan;
use wardpost_generation::Generation;
use wardpost_model::config::Mode;
use wardpost_runtime::Plugin;
use wardpost_store::{Aggregate, Metric};

use crate::access::Admin;
use crate::activity::PeriodQuery;
use crate::error::ApiResult;
use crate::extract::{OptionalBody, Parameters};
use crate::schemas;
use crate::state::State;
use crate::threats::{Feed, feeds};

/// The plugins in the order in which they judge, and then the allocator.
fn plugins(generation: &Generation) -> impl Iterator<Item = (Mode, &Plugin)> {
    let judges = generation.policy().plugins().map(|(entry, plugin)| (entry.mode, plugin));
    judges.chain(generation.allocator().map(|allocator| (Mode::Enforce, allocator)))
}

/// The generation that is serving.
#[derive(Serialize, ToSchema)]
pub(crate) struct Status {
    generation: u64,
    plugins: Vec<PluginStatus>,
    feeds: Vec<Feed>,
    #[schema(required)]
    reload_error: Option<String>,
}

/// A loaded plugin.
#[derive(Serialize, ToSchema)]
struct PluginStatus {
    name: String,
    sha256: String,
    #[schema(schema_with = schemas::mode)]
    mode: Mode,
    /// What the plugin says it loaded.
    #[schema(value_type = Object)]
    detail: Map<String, Value>,
}

/// Reads nothing from the store, so it answers while that is down.
pub(crate) async fn status(state: State) -> ApiResult<Status> {
    let generation = state.gateway.generation();
    let describe = |(mode, plugin): (Mode, &Plugin)| PluginStatus {
        name: plugin.setup().name.clone(),
        sha256: plugin.component().sha256().to_owned(),
        mode,
        detail: plugin.ready().detail.clone(),
    };
    Ok(Json(Status {
        generation: generation.number(),
        plugins: plugins(&generation).map(describe).collect(),
        feeds: feeds(&generation).collect(),
        reload_error: state.gateway.reload_error(),
    }))
}

/// The configuration that is serving, and its plugins in order.
#[derive(Serialize, ToSchema)]
pub(crate) struct Pipeline {
    configuration: String,
    generation: u64,
    generation_sha256: String,
    #[schema(required)]
    reload_error: Option<String>,
    warnings: Vec<String>,
    /// Whether a rollback keeps this gateway's files from serving.
    rolled_back: bool,
    /// When the generation that a rollback returns to first served.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    previous: Option<Timestamp>,
    /// What a rollback would do now.
    #[schema(required)]
    rollback: Option<Rollback>,
    plugins: Vec<PluginActivity>,
}

/// A plugin, with its latency and failures in the period.
#[derive(Serialize, ToSchema)]
struct PluginActivity {
    name: String,
    sha256: String,
    #[schema(schema_with = schemas::mode)]
    mode: Mode,
    interfaces: Vec<String>,
    judgements: i64,
    #[schema(required)]
    mean_micros: Option<i64>,
    #[schema(required)]
    slowest_micros: Option<i64>,
    failures: i64,
    disagreements: i64,
}

pub(crate) async fn pipeline(
    state: State,
    Parameters(query): Parameters<PeriodQuery>,
) -> ApiResult<Pipeline> {
    let (generation, period) = (state.gateway.generation(), query.period());
    let times = state.activity.by_name(Metric::Plugin, period).await?;
    let failures = state.activity.by_name(Metric::Failure, period).await?;
    let disagreements = state.activity.by_name(Metric::Disagreement, period).await?;
    let describe = |(mode, plugin): (Mode, &Plugin)| {
        let [time, failed, disagreed]: [Aggregate; 3] = [&times, &failures, &disagreements]
            .map(|tallies| tallies.get(&plugin.setup().name).copied().unwrap_or_default());
        PluginActivity {
            name: plugin.setup().name.clone(),
            sha256: plugin.component().sha256().to_owned(),
            mode,
            interfaces: plugin.component().interfaces().iter().map(|it| it.name().to_owned()).collect(),
            judgements: time.count,
            mean_micros: time.mean(),
            slowest_micros: time.mean().and(Some(time.most)),
            failures: failed.count,
            disagreements: disagreed.count,
        }
    };
    let path = generation.config().source.path().to_string_lossy().into_owned();
    let reload_error = state.gateway.reload_error();
    let plan = RollbackPlan::preview(&state.store().history(&path), &path, reload_error.is_some()).await?;
    Ok(Json(Pipeline {
        configuration: path,
        generation: generation.number(),
        generation_sha256: generation.policy().sha256().to_owned(),
        reload_error,
        warnings: generation.warnings().to_vec(),
        rolled_back: state.gateway.is_rolled_back().await?,
        previous: plan.as_ref().map(|plan| plan.to),
        rollback: plan.map(Rollback::from),
        plugins: plugins(&generation).map(describe).collect(),
    }))
}

/// What a rollback does.
#[derive(Serialize, ToSchema)]
pub(crate) struct Rollback {
    /// When the generation that it returns to first served.
    #[schema(value_type = String, format = DateTime)]
    to: Timestamp,
    /// What it removes, changes and brings back, for people.
    changes: Vec<String>,
    /// Set if the latest change to the files was refused, so that it undoes an earlier one.
    #[schema(required)]
    warning: Option<String>,
}

impl From<RollbackPlan> for Rollback {
    fn from(RollbackPlan { to, changes, warning }: RollbackPlan) -> Self {
        Self { to, changes, warning: warning.map(String::from) }
    }
}

/// The generation to return to.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RollbackRequest {
    /// `previous` of /api/plugins. If that is another generation by now, the answer is 409.
    #[schema(value_type = Option<String>, format = DateTime)]
    to: Option<Timestamp>,
}

pub(crate) async fn roll_back(
    state: State,
    admin: Admin,
    OptionalBody(request): OptionalBody<RollbackRequest>,
) -> ApiResult<Rollback> {
    let to = request.and_then(|request| request.to);
    Ok(Json(state.editor.roll_back(&admin.operator, to).await?.into()))
}

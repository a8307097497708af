//! The admin API, and the dashboard that uses it.

mod activity;
mod agents;
mod api;
mod approvals;
mod chains;
mod comments;
mod credentials;
mod edit;
mod extract;
mod lists;
mod overview;
mod pages;
mod plugins;
mod records;
mod session;
mod threats;
mod tools;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use http::StatusCode;
use serde_json::Value;
use wardpost_model::{Admin, Event};
use wardpost_store::{Entry, Store};

use activity::Activity;
use extract::{Body, Parameters, Path};
pub(crate) use session::login_link;

use crate::Gateway;
use crate::http::Refusal;

/// Whom the log names for what is done here. The key is shared, so nothing more is known.
const ACTOR: &str = "admin key";

/// What the admin's routes share.
pub(crate) struct Console {
    gateway: Gateway,
    activity: Activity,
    /// Held while the configuration is edited and until it has been reloaded.
    editing: tokio::sync::Mutex<()>,
}

type State = axum::extract::State<Arc<Console>>;
type Answer = Result<Json<Value>, Refusal>;

/// The routes under `/api`, the pages and their assets.
pub(crate) async fn router(gateway: Gateway) -> Result<Router, wardpost_store::Error> {
    let activity = Activity::start(&gateway.shared.store).await?;
    let console = Arc::new(Console { gateway, activity, editing: Default::default() });
    let api = api::router().layer(middleware::from_fn_with_state(console.clone(), session::admin_only));
    let routes = pages::routes()
        .route("/login", get(session::follow_link).post(session::log_in))
        .route("/logout", post(session::log_out))
        .nest("/api", api);
    Ok(routes.layer(middleware::map_response(pages::protect)).with_state(console))
}

impl Console {
    fn store(&self) -> &Store {
        &self.gateway.shared.store
    }

    /// Records that `action` is about to be done. What cannot be recorded is not done.
    async fn record(&self, action: &'static str, detail: Value) -> Result<(), Refusal> {
        let event = Event::Admin(Admin { action, by: Some(ACTOR.into()), detail });
        Ok(self.store().commit(Entry { event, run: None }).await?)
    }
}

fn bad_request(cause: impl ToString) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, cause.to_string())
}

fn missing(what: impl std::fmt::Display) -> Refusal {
    Refusal(StatusCode::NOT_FOUND, format!("there is no {what}"))
}

impl From<wardpost_store::Error> for Refusal {
    fn from(error: wardpost_store::Error) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, error.to_string())
    }
}

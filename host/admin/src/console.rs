//! What the admin's routes share.

use std::sync::Arc;

use axum::Json;
use http::StatusCode;
use serde_json::Value;
use wardpost_control::Gateway;
use wardpost_http_server::HttpError;
use wardpost_model::{Admin, Event};
use wardpost_store::{Entry, Store};

use crate::activity::Activity;

/// Whom the log names for what is done here. The key is shared, so nothing more is known.
pub(crate) const ACTOR: &str = "admin key";

/// The gateway as its administrator sees it.
pub(crate) struct Console {
    pub(crate) gateway: Gateway,
    pub(crate) activity: Activity,
    /// Held while the configuration is edited and until it has been reloaded.
    pub(crate) editing: tokio::sync::Mutex<()>,
}

pub(crate) type State = axum::extract::State<Arc<Console>>;
pub(crate) type Answer = Result<Json<Value>, HttpError>;

impl Console {
    pub(crate) fn store(&self) -> &Store {
        self.gateway.store()
    }

    /// Records that `action` is about to be done. What cannot be recorded is not done.
    pub(crate) async fn record(&self, action: &'static str, detail: Value) -> Result<(), HttpError> {
        let event = Event::Admin(Admin { action, by: Some(ACTOR.into()), detail });
        Ok(self.store().commit(Entry { event, run: None }).await?)
    }
}

pub(crate) fn bad_request(cause: impl ToString) -> HttpError {
    HttpError(StatusCode::BAD_REQUEST, cause.to_string())
}

pub(crate) fn missing(what: impl std::fmt::Display) -> HttpError {
    HttpError(StatusCode::NOT_FOUND, format!("there is no {what}"))
}

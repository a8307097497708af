//! The routes under `/api`, and their description.

use std::sync::Arc;

use axum::routing::{MethodRouter, delete, get, post, put};
use axum::{Json, Router};
use http::StatusCode;
use serde_json::{Value, json};
use wardpost_http_server::HttpError;

use crate::console::{Answer, Console, missing};
use crate::{agents, approvals, chains, credentials, overview, plugins, records, threats, tools};

fn routes() -> Vec<(&'static str, MethodRouter<Arc<Console>>)> {
    vec![
        ("/openapi.json", get(describe)),
        ("/status", get(plugins::status)),
        ("/overview", get(overview::overview)),
        ("/records", get(records::search)),
        ("/calls/{id}", get(records::call)),
        ("/chains", get(chains::list)),
        ("/threats", get(threats::overview)),
        ("/plugins/{plugin}/feeds", post(threats::subscribe)),
        ("/plugins/{plugin}/feeds/{name}", delete(threats::unsubscribe)),
        ("/plugins/{plugin}/suppress", post(threats::suppress::<true>)),
        ("/plugins/{plugin}/unsuppress", post(threats::suppress::<false>)),
        ("/agents", get(agents::list).post(agents::create)),
        ("/agents/{id}/key", post(agents::rotate_key)),
        ("/agents/{id}/suspend", post(agents::suspend::<true>)),
        ("/agents/{id}/resume", post(agents::suspend::<false>)),
        ("/gateways", get(agents::gateways)),
        ("/approvals", get(approvals::list)),
        ("/approvals/{id}/approve", post(approvals::decide::<true>)),
        ("/approvals/{id}/deny", post(approvals::decide::<false>)),
        ("/tool-changes", get(tools::list)),
        ("/tool-changes/{sha256}/accept", post(tools::accept)),
        ("/credentials", get(credentials::list)),
        ("/credentials/{id}", put(credentials::set).delete(credentials::revoke)),
        ("/credentials/{id}/grants", post(credentials::grant)),
        ("/plugins", get(plugins::pipeline)),
        ("/rollback", post(plugins::roll_back)),
    ]
}

pub(crate) fn router() -> Router<Arc<Console>> {
    let wrong_method =
        async || HttpError(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method".into());
    routes()
        .into_iter()
        .fold(Router::new(), |router, (path, methods)| router.route(path, methods))
        .method_not_allowed_fallback(wrong_method)
        .fallback(async || missing("such route; /api/openapi.json lists them"))
}

/// It lists every route, so that one which the file leaves out shows as having no operations.
async fn describe() -> Answer {
    let mut description: Value = serde_json::from_str(include_str!("../openapi.json"))
        .map_err(|error| HttpError(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    description["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    for (path, _) in routes() {
        let item = &mut description["paths"][format!("/api{path}")];
        if item.is_null() {
            *item = json!({});
        }
    }
    Ok(Json(description))
}

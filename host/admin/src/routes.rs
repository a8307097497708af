//! Puts the admin API, the login and the pages together.

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};
use wardpost_control::Gateway;

use crate::state::AdminState;
use crate::{api, openapi, pages, session};

/// The routes under `/api`, the pages and their assets.
pub async fn router(gateway: Gateway) -> Result<Router, wardpost_store::Error> {
    let state = Arc::new(AdminState::start(gateway).await?);
    let api = api::router().layer(middleware::from_fn_with_state(state.clone(), session::admin_only));
    let routes = pages::routes()
        .route("/login", get(session::follow_link).post(session::log_in))
        .route("/logout", post(session::log_out))
        .nest(openapi::PREFIX, api);
    Ok(routes.layer(middleware::map_response(pages::add_security_headers)).with_state(state))
}

//! Puts the admin API, the login and the pages together.

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};
use wardpost_control::Gateway;

use crate::activity::Activity;
use crate::console::Console;
use crate::{api, pages, session};

/// The routes under `/api`, the pages and their assets.
pub async fn router(gateway: Gateway) -> Result<Router, wardpost_store::Error> {
    let activity = Activity::start(gateway.store()).await?;
    let console = Arc::new(Console { gateway, activity, editing: Default::default() });
    let api = api::router().layer(middleware::from_fn_with_state(console.clone(), session::admin_only));
    let routes = pages::routes()
        .route("/login", get(session::follow_link).post(session::log_in))
        .route("/logout", post(session::log_out))
        .nest("/api", api);
    Ok(routes.layer(middleware::map_response(pages::protect)).with_state(console))
}

//! Puts the admin API, the login and the pages together.

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};
use wardpost_control::Gateway;

use crate::state::AdminState;
use crate::{access, api, connect, login, openapi, pages, sign_in};

/// The routes under `/api`, the pages and their assets.
pub async fn router(gateway: Gateway) -> Result<Router, wardpost_store::Error> {
    let state = Arc::new(AdminState::start(gateway).await?);
    let api = api::router().layer(middleware::from_fn_with_state(state.clone(), access::authenticate));
    let routes = pages::routes()
        .route("/login", get(login::follow_link).post(login::log_in))
        .route("/login/issuer", get(sign_in::begin))
        .route(sign_in::CALLBACK, get(sign_in::finish))
        .route("/connect/{upstream}", get(connect::begin))
        .route(connect::CALLBACK, get(connect::finish))
        .route("/logout", post(login::log_out))
        .nest(openapi::PREFIX, api);
    Ok(routes.layer(middleware::map_response(pages::add_security_headers)).with_state(state))
}

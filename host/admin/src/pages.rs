//! Serves the dashboard's files from the binary. They hold no data: the pages get that from `/api`.

use std::sync::Arc;

use axum::Router;
use axum::response::{Html, Response};
use axum::routing::get;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use http::uri::PathAndQuery;
use http::{HeaderMap, HeaderValue, Uri};

use crate::login::or_login_page;
use crate::state::{AdminState, State};

const PAGES: [&str; 9] = [
    "/",
    "/audit",
    "/delegation-chains",
    "/threat-intel",
    "/agents",
    "/approvals",
    "/credentials",
    "/plugins",
    "/crisis",
];

/// Only our own files run, nothing is loaded from elsewhere, and no script may turn a string into markup.
const SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types 'none'";

macro_rules! assets {
    ($($name:literal),* $(,)?) => {
        [$((concat!("/assets/", $name), include_str!(concat!("../dashboard/", $name)))),*]
    };
}

const ASSETS: &[(&str, &str)] = &assets![
    "icon.svg",
    "style.css",
    "main.js",
    "login.js",
    "api.js",
    "access.js",
    "people.js",
    "dom.js",
    "format.js",
    "widgets.js",
    "dialog.js",
    "chart.js",
    "record.js",
    "graph.js",
    "pages/overview.js",
    "pages/audit.js",
    "pages/chains.js",
    "pages/threats.js",
    "pages/agents.js",
    "pages/approvals.js",
    "pages/credentials.js",
    "pages/plugins.js",
    "pages/crisis.js",
];

pub(crate) fn routes() -> Router<Arc<AdminState>> {
    let routes = PAGES.into_iter().fold(Router::new(), |routes, path| routes.route(path, get(page)));
    ASSETS.iter().fold(routes, |routes, &(path, text)| {
        let kind = match path.rsplit('.').next() {
            Some("svg") => "image/svg+xml",
            Some("css") => "text/css; charset=utf-8",
            _ => "text/javascript; charset=utf-8",
        };
        routes.route(path, get(([(CONTENT_TYPE, kind)], text)))
    })
}

async fn page(state: State, uri: Uri, headers: HeaderMap) -> Response {
    let here = uri.path_and_query().map_or("/", PathAndQuery::as_str);
    or_login_page(&state.gateway, &headers, here, Html(include_str!("../dashboard/index.html"))).await
}

/// Adds the security headers that every response of the admin has.
pub(crate) async fn add_security_headers(mut response: Response) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, SECURITY_POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

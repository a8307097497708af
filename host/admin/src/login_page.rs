//! The login page, and the way back from it to where a visitor wanted to go.

use axum::response::{Html, IntoResponse, Response};
use http::StatusCode;
use url::form_urlencoded::byte_serialize;
use wardpost_control::Gateway;
use wardpost_http_server::HttpError;

/// Room for any of the dashboard's links. It must fit in a cookie once it is encoded.
const NEXT_BYTES: usize = 1024;

/// `next` if it is a path on this gateway, and else the first page. Browsers read `//host` and `/\host` as another site,
/// and drop tabs and line breaks before they do.
pub(crate) fn local_path(next: &str) -> &str {
    let is_plain =
        next.len() <= NEXT_BYTES && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

/// The path and query that sign a person in at the issuer, and then lead to the local path `next`.
pub fn sign_in_link(next: &str) -> String {
    format!("/login/issuer?next={}", byte_serialize(local_path(next).as_bytes()).collect::<String>())
}

/// The page, with status 401 or else the `problem` that led to it. A sign-in at the issuer ends at `next`.
pub(crate) fn login_page(gateway: &Gateway, next: &str, problem: Option<HttpError>) -> Response {
    let generation = gateway.generation();
    let issuer = generation.config().auth.as_ref().filter(|auth| auth.client_id.is_some()).map(|auth| {
        let host = auth.issuer.split('/').nth(2).unwrap_or_default();
        format!(r#"<a class="issuer" href="{}">Sign in with {}</a>"#, sign_in_link(next), escaped(host))
    });
    let (status, notice) = match problem {
        None => (StatusCode::UNAUTHORIZED, String::new()),
        Some(HttpError(status, cause)) => {
            let log_out = r#"<button id="logout" type="button">Log out</button>"#;
            let way_out = if status == StatusCode::FORBIDDEN { log_out } else { "" };
            (status, format!(r#"<p class="notice bad" role="alert">{}.</p>{way_out}"#, escaped(&cause)))
        }
    };
    let page = include_str!("../dashboard/login.html");
    (status, Html(page.replace("<!-- sign-in -->", &(notice + &issuer.unwrap_or_default())))).into_response()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

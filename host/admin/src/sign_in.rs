//! `/login/issuer` and `/login/callback`: signs a person in at the issuer.
//!
//! A sign-in that is under way is only a cookie. Its `state`, `nonce` and PKCE verifier are hashes of that cookie under the
//! store's master key. So any gateway on the store can finish it, only the browser that began it can, and a visitor who
//! does not sign in writes nothing to the store.

use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use http::{HeaderMap, StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use url::form_urlencoded;
use wardpost_control::Gateway;
use wardpost_generation::Generation;
use wardpost_http_server::HttpError;
use wardpost_identity::{AuthorizationResponse, SignIn, SignInError, SignInSecrets};
use wardpost_model::cut;
use wardpost_operations::new_secret;

use crate::cookies::{self, Cookie, SameSite, SetCookie};
use crate::error::ApiError;
use crate::extract::Parameters;
use crate::login::start_session;
use crate::login_page::{local_path, login_page, sign_in_link};
use crate::session::Session;
use crate::state::State;

/// The path of the redirect URI, which is registered at the issuer.
pub(crate) const CALLBACK: &str = "/login/callback";

/// Time to find a password and a second factor.
const FLOW_LIFETIME: SignedDuration = SignedDuration::from_mins(15);

/// Enough of a `state` to give each tab's sign-in its own cookie.
const COOKIE_ID_BYTES: usize = 8;

/// A sign-in that is under way: the value of its cookie, which is a form with `ends`, `salt` and `next`.
struct Flow(String);

impl Flow {
    fn new(next: &str) -> Result<Self, ApiError> {
        let ends = Timestamp::now().as_second() + FLOW_LIFETIME.as_secs();
        let fields = [("ends", ends.to_string()), ("salt", new_secret()?), ("next", local_path(next).into())];
        Ok(Self(form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()))
    }

    /// The one with this `state`, if the request's browser began it and it has not ended.
    fn find(gateway: &Gateway, headers: &HeaderMap, state: &str) -> Option<Self> {
        let flow = Self(cookies::get(headers, &cookie_name(state))?.into());
        let ends: i64 = flow.field("ends").parse().ok()?;
        (flow.secrets(gateway).state == state && Timestamp::now().as_second() < ends).then_some(flow)
    }

    fn field(&self, name: &str) -> String {
        let field = form_urlencoded::parse(self.0.as_bytes()).find(|(key, _)| key == name);
        field.map(|(_, value)| value.into_owned()).unwrap_or_default()
    }

    fn secrets(&self, gateway: &Gateway) -> SignInSecrets {
        let hash = |purpose| gateway.store().keyed_hash(&["sign-in", purpose, &self.0]);
        // One hash has 32 characters, and a verifier needs 43.
        let verifier = hash("verifier 1") + &hash("verifier 2");
        SignInSecrets { state: hash("state"), nonce: hash("nonce"), verifier }
    }

    fn cookie(&self, gateway: &Gateway, headers: &HeaderMap, lifetime: SignedDuration) -> SetCookie {
        let name = &cookie_name(&self.secrets(gateway).state);
        let value = if lifetime.is_zero() { "" } else { &self.0 };
        Cookie { name, value, path: CALLBACK, lifetime, same_site: SameSite::Lax }.set(gateway, headers)
    }
}

fn cookie_name(state: &str) -> String {
    format!("wardpost_sign_in_{}", cut(state, COOKIE_ID_BYTES))
}

#[derive(Deserialize)]
pub(crate) struct Start {
    #[serde(default)]
    next: String,
    /// Set once the browser has been sent to `public_url`. A proxy may hide that it has arrived there.
    moved: Option<String>,
}

pub(crate) async fn begin(
    state: State,
    headers: HeaderMap,
    Parameters(start): Parameters<Start>,
) -> Response {
    let (gateway, generation) = (&state.gateway, state.gateway.generation());
    // The cookie must be set at the host to which the issuer sends the browser back.
    if let Some(public) = &generation.config().gateway.public_url
        && start.moved.is_none()
        && !public.eq_ignore_ascii_case(&cookies::origin(gateway, &headers))
    {
        return Redirect::to(&format!("{public}{}&moved=1", sign_in_link(&start.next))).into_response();
    }
    let redirect = async {
        let (client, flow) = (client(gateway, &generation, &headers).await?, Flow::new(&start.next)?);
        let url = client.authorization_url(flow.secrets(gateway));
        Ok(([flow.cookie(gateway, &headers, FLOW_LIFETIME)], Redirect::to(url.as_str())).into_response())
    };
    redirect.await.unwrap_or_else(|error| failure_page(gateway, &start.next, error))
}

pub(crate) async fn finish(
    state: State,
    headers: HeaderMap,
    Parameters(response): Parameters<AuthorizationResponse>,
) -> Response {
    let (gateway, generation) = (&state.gateway, state.gateway.generation());
    let Some(flow) = Flow::find(gateway, &headers, &response.state) else {
        let cause = "it took too long, has been used already, or began in another browser";
        return failure_page(gateway, "/", HttpError(StatusCode::BAD_REQUEST, cause.into()).into());
    };
    let (next, spent) = (flow.field("next"), flow.cookie(gateway, &headers, SignedDuration::ZERO));
    let redirect = async {
        let client = client(gateway, &generation, &headers).await?;
        let signed_in = client.finish(response, flow.secrets(gateway)).await?;
        let cookie = start_session(gateway, &headers, Session::Issuer(signed_in), "issuer").await?;
        Ok(([cookie], Redirect::to(local_path(&next))).into_response())
    };
    let outcome = redirect.await.unwrap_or_else(|error| failure_page(gateway, &next, error));
    (AppendHeaders([spent]), outcome).into_response()
}

async fn client<'a>(
    gateway: &Gateway,
    generation: &'a Generation,
    headers: &HeaderMap,
) -> Result<SignIn<'a>, SignInError> {
    let config = generation.config();
    let absent = || SignInError::Unconfigured("the configuration has no [auth] table".into());
    let (issuer, auth) = generation.issuer().zip(config.auth.as_ref()).ok_or_else(absent)?;
    let origin = config.gateway.public_url.clone().unwrap_or_else(|| cookies::origin(gateway, headers));
    SignIn::new(issuer, auth, origin + CALLBACK).await
}

fn failure_page(gateway: &Gateway, next: &str, error: ApiError) -> Response {
    let ApiError::Http(HttpError(status, cause)) = error else { return error.into_response() };
    login_page(gateway, next, Some(HttpError(status, format!("The sign-in failed: {cause}"))))
}

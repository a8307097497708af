//! Authenticates requests by their bearer keys and access tokens.

use std::sync::Arc;

use http::request::Parts;
use http::{HeaderMap, StatusCode, header};
use wardpost_control::Gateway;
use wardpost_engine::Caller;
use wardpost_generation::Generation;
use wardpost_identity::{AccessTokens, TokenError};
use wardpost_model::Principal;
use wardpost_quota::{Quota, Quotas};

use crate::error::{HttpError, Rejection};
use crate::resource::challenge;
use crate::unauthenticated::Admission;

/// The agent whose key a request carries or the person whose token it does, and the generation that says so.
pub struct Authenticated {
    /// The agent or person, with the chain token and the run name in its headers.
    pub caller: Caller,
    /// The generation that knows its key, and is to judge the request.
    pub generation: Arc<Generation>,
}

/// The key in a request's `Authorization` header.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key)
}

/// Whether a request carries the key of an agent or of the admin.
pub(crate) fn has_valid_key(gateway: &Gateway, headers: &HeaderMap) -> bool {
    let generation = gateway.generation();
    let keys = generation.authenticator();
    bearer(headers).is_some_and(|key| keys.agent(key).is_some() || keys.is_admin(key))
}

/// The answer to a request that lacks the key of an `agent` or of the `admin`.
pub fn unauthorized(whose: &str) -> HttpError {
    HttpError(
        StatusCode::UNAUTHORIZED,
        format!("the key is missing or wrong; send `Authorization: Bearer <{whose} key>`"),
    )
}

/// Whom `bearer` names under `generation`.
async fn identify(generation: &Generation, bearer: Option<&str>) -> Result<Principal, HttpError> {
    let (config, tokens) = (generation.config(), generation.access_tokens());
    let token = bearer.filter(|bearer| tokens.is_some() && AccessTokens::is_jwt(bearer)).map(str::trim);
    let person = token.and_then(|token| tokens?.remembered(token));
    if let Some(principal) = person.or_else(|| generation.authenticator().agent(bearer?).cloned()) {
        return Ok(principal);
    }
    let (Some(auth), Some(tokens)) = (&config.auth, tokens) else { return Err(unauthorized("agent")) };
    let Some(token) = token else {
        let advice = "sign in at the issuer and send its JWT access token, or an agent's key, as `Authorization: Bearer`";
        return Err(HttpError(
            StatusCode::UNAUTHORIZED,
            format!("the key or token is missing or wrong; {advice}"),
        ));
    };
    // Boxed, so that the future of a request with a key or a known token stays small.
    Box::pin(tokens.verify(token, auth, config)).await.map_err(|error| match error {
        TokenError::Invalid(_) => HttpError(StatusCode::UNAUTHORIZED, error.to_string()),
        // A 401 would make the client throw away a token that may be good.
        TokenError::Issuer(_) => HttpError(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("the token cannot be checked, because {error}"),
        ),
    })
}

impl Authenticated {
    /// Authenticates a request that has just arrived, and lifts the limits on its connection.
    pub async fn of_request(gateway: &Gateway, request: &Parts) -> Result<Self, Rejection> {
        let Parts { headers, uri, extensions, .. } = request;
        let sender = Self::new(gateway, headers).await.map_err(|error| {
            let challenge = (error.0 == StatusCode::UNAUTHORIZED).then(|| {
                challenge(gateway.generation().config(), uri.path(), headers, bearer(headers).is_some())
            });
            Rejection { error, challenge: challenge.flatten() }
        })?;
        extensions.get::<Arc<Admission>>().inspect(|admission| admission.authenticate());
        Ok(sender)
    }

    /// Looks the key or token in `headers` up in the current generation.
    pub async fn new(gateway: &Gateway, headers: &HeaderMap) -> Result<Self, HttpError> {
        let generation = gateway.generation();
        let principal = identify(&generation, bearer(headers)).await?;
        let text =
            |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned());
        let caller = Caller {
            principal,
            chain_token: text("wardpost-chain"),
            run_name: text("wardpost-run"),
            window: None,
        };
        Ok(Self { caller, generation })
    }

    /// The agent's quota among `quotas`, under this generation's limit.
    pub fn quota(&self, quotas: &Quotas) -> Quota {
        quotas.of(self.caller.principal.id(), self.generation.config().requests_per_agent)
    }
}

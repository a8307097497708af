//! Authenticates requests by their bearer keys.

use std::sync::Arc;

use http::{HeaderMap, StatusCode, header};
use wardpost_control::Gateway;
use wardpost_engine::Caller;
use wardpost_generation::Generation;
use wardpost_quota::{Quota, Quotas};

use crate::error::HttpError;

/// The agent whose key a request carries, and the generation that says so.
pub struct Authenticated {
    /// The agent, with the chain token and the run name in its headers.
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

impl Authenticated {
    /// Looks the request's key up in the current generation.
    pub fn new(gateway: &Gateway, headers: &HeaderMap) -> Result<Self, HttpError> {
        let generation = gateway.generation();
        let principal = bearer(headers).and_then(|key| generation.authenticator().agent(key));
        let text =
            |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned());
        let caller = Caller {
            principal: principal.ok_or_else(|| unauthorized("agent"))?.clone(),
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

//! Keeps a request open while its user logs in.

use std::time::Duration;

use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, timeout_at};
use wardpost_mcp::{LoginCause, Role, UpstreamError};
use wardpost_model::json::JsonError;
use wardpost_oauth::LoginChange;

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::reply::Reply;

/// The key of Wardpost's own question among a client's `inputResponses`.
pub(crate) const ELICITATION_KEY: &str = "wardpost/connect";

/// From the start of a login. Clients give up on a handshake after 30 to 60 seconds.
const PATIENCE: Duration = Duration::from_secs(25);

/// What a client has answered when it was asked to open a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consent {
    NotAsked,
    Given,
    Refused,
}

/// Takes that answer out of the context's request, since it is not for the upstream.
pub(crate) fn take_consent(context: &mut RequestContext) -> Result<Consent, JsonError> {
    let Some(answer) = context.request.at(&["params", "inputResponses", ELICITATION_KEY]) else {
        return Ok(Consent::NotAsked);
    };
    let is_given = answer.get("action").and_then(|action| action.as_str()).is_some_and(|it| it == "accept");
    context.request = context.request.removing(&["params"], |key| key == "inputResponses")?;
    Ok(if is_given { Consent::Given } else { Consent::Refused })
}

/// One request's waits for logins: at most one for each cause, so that a server which is never content ends them.
pub(crate) struct LoginWait {
    consent: Consent,
    causes: Vec<LoginCause>,
}

impl LoginWait {
    pub(crate) fn new(consent: Consent) -> Self {
        Self { consent, causes: Vec::new() }
    }

    /// Waits if `outcome` is the need of a login that someone is known to be making. Returns whether to try again.
    pub(crate) async fn for_login(
        &mut self,
        context: &RequestContext,
        outcome: &Result<Reply, ProxyError>,
    ) -> bool {
        let Err(ProxyError::Upstream(upstream, UpstreamError::LoginRequired(needed))) = outcome else {
            return false;
        };
        if context.request.role() != Role::Request || self.causes.contains(&needed.cause) {
            return false;
        }
        self.causes.push(needed.cause);
        let changed = own_change(context.client.frontend.gateway.tokens().changes(), context, upstream);
        let login = match context.client.frontend.login.get() {
            Some(login) => login.begin(true).await,
            None => None,
        };
        let since = match (login.as_ref().and_then(|login| login.opened), self.consent) {
            (_, Consent::Given) => Instant::now(),
            (Some(opened), Consent::NotAsked) => opened.into(),
            _ => return false,
        };
        let ended = async {
            match login {
                Some(mut login) => drop(login.ended.changed().await),
                None => std::future::pending().await,
            }
        };
        let waiting = async {
            tokio::select! {
                biased;
                _ = context.cancel.wait() => false,
                () = context.client.closed.cancelled() => false,
                () = changed => true,
                () = ended => false,
            }
        };
        timeout_at(since + PATIENCE, waiting).await.unwrap_or(false)
    }
}

async fn own_change(mut changes: Receiver<LoginChange>, context: &RequestContext, upstream: &str) {
    let is_anothers =
        |change: LoginChange| change.upstream != upstream || !change.concerns(context.caller.principal.id());
    while changes.recv().await.is_ok_and(is_anothers) {}
}

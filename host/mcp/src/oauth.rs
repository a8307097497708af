//! What the HTTP transport needs of whoever keeps an upstream's OAuth tokens.

use std::any::Any;
use std::sync::Arc;

use ::http::header::WWW_AUTHENTICATE;
use ::http::{HeaderValue, Response, StatusCode};
use futures_util::future::BoxFuture;
use wardpost_model::json::{Json, JsonError, Node};

use crate::error::UpstreamError;

/// How an upstream gets its tokens. Two with the same fingerprint are equal.
#[derive(Clone)]
pub struct OAuthSpec {
    /// Differs for any two settings that call for different tokens.
    pub fingerprint: String,
    /// Whether each agent or person has an account of their own.
    pub is_personal: bool,
    /// Where the accounts come from.
    pub source: Arc<dyn TokenSource>,
}

impl PartialEq for OAuthSpec {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for OAuthSpec {}

/// Makes the accounts of one upstream.
pub trait TokenSource: Any + Send + Sync {
    /// The account that `agent` uses. The id is empty for Wardpost's own requests.
    fn account(&self, agent: &str) -> Arc<dyn Account>;
}

/// The tokens of one account at one upstream.
pub trait Account: Send + Sync {
    /// False while the upstream has shown no need of a token, so that a request can skip [`Self::token`].
    fn may_have_token(&self) -> bool;

    /// The token to send now, if there is one.
    fn token(self: Arc<Self>) -> BoxFuture<'static, Result<Option<AccessToken>, UpstreamError>>;

    /// A token to try in place of the one that the server has rejected.
    fn replacement(
        self: Arc<Self>,
        rejection: Rejection,
    ) -> BoxFuture<'static, Result<AccessToken, UpstreamError>>;

    /// The error for a request whose replacement token was rejected too.
    fn give_up(self: Arc<Self>, rejection: Rejection) -> BoxFuture<'static, UpstreamError>;

    /// Grows with each login and logout. A session must not outlast the login that it began under.
    fn login_number(&self) -> u64;

    /// The same, after a look for a login that has not been heard of yet.
    fn latest_login_number(self: Arc<Self>) -> BoxFuture<'static, u64>;

    /// The document of `body` without the tokens that it echoes. None if it echoes none.
    fn scrub(&self, body: Node<'_>) -> Result<Option<Json>, JsonError>;
}

/// A token, ready to be sent.
#[derive(Clone)]
pub struct AccessToken {
    /// The value of the `Authorization` header.
    pub header: HeaderValue,
    /// Differs for each token that was issued, even if the text is the same.
    pub serial: u128,
}

/// A server's refusal of a request for want of a good token. The request has not run.
pub struct Rejection {
    /// The serial of the token that the request had.
    pub sent: Option<u128>,
    /// The `WWW-Authenticate` header, or nothing.
    pub challenge: String,
    /// Whether the token is good, but not for this.
    pub lacks_scope: bool,
}

impl Rejection {
    /// The rejection that `response` is, if it is one.
    pub fn of<B>(response: &Response<B>, sent: Option<&AccessToken>) -> Option<Self> {
        let lacks_scope = response.status() == StatusCode::FORBIDDEN;
        if !lacks_scope && response.status() != StatusCode::UNAUTHORIZED {
            return None;
        }
        let lines = response.headers().get_all(WWW_AUTHENTICATE).iter();
        let challenge = Vec::from_iter(lines.filter_map(|line| line.to_str().ok())).join(", ");
        (!lacks_scope || challenge.contains("insufficient_scope")).then(|| Self {
            sent: sent.map(|token| token.serial),
            challenge,
            lacks_scope,
        })
    }
}

//! One holder's tokens for one upstream, as a running process sees them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use http::StatusCode;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::timeout;
use wardpost_mcp::oauth::{AccessToken, Account, Rejection};
use wardpost_mcp::{LoginCause, LoginRequired, UpstreamError};
use wardpost_model::json::{Json, JsonError, Node};
use wardpost_store::Secret;

use crate::challenge::Challenge;
use crate::connection::{self, Connection};
use crate::echoes::Echoes;
use crate::error::Error;
use crate::holder::Holder;
use crate::server::ProtectedServer;
use crate::shared::{LoginChange, Shared};
use crate::token_endpoint::Tokens;
use crate::{renewal, sealed};

/// How long a request waits for a new token while its old one is still good.
const EARLY_RENEWAL_WAIT: Duration = Duration::from_secs(2);

/// How long what has just failed is not repeated: an early renewal, or one whose token the upstream rejected.
const PAUSE: Duration = Duration::from_secs(10);

/// An [`Account`] whose tokens are in the store. Once it is known to need them, each request reads them there, so
/// that a login, a logout or another gateway's refresh counts at once.
pub(crate) struct StoredAccount {
    shared: Arc<Shared>,
    server: Arc<ProtectedServer>,
    holder: Holder,
    /// The name of its connection in the store.
    name: String,
    /// What is announced when the connection changes.
    change: LoginChange,
    /// Whether the store has been asked.
    is_loaded: AtomicBool,
    /// Whether the upstream has been seen to take tokens.
    is_protected: AtomicBool,
    login_number: AtomicU64,
    state: Mutex<State>,
    /// Held during a renewal.
    renewing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// The store's version of `connection`.
    version: Option<i64>,
    connection: Option<Arc<Connection>>,
    echoes: Arc<Echoes>,
    /// How the last renewal failed, and when.
    failure: Option<(Error, Instant)>,
    /// The serial of a new token that the upstream rejected, and when.
    rejected: Option<(Option<u128>, Instant)>,
    /// The challenge that the store was last told of, and when.
    remembered: Option<(String, Instant)>,
}

impl StoredAccount {
    pub(crate) fn new(
        shared: Arc<Shared>,
        server: Arc<ProtectedServer>,
        upstream: &str,
        caller: &str,
    ) -> Self {
        let holder = server.holder(caller);
        let caller = (holder != Holder::Everyone).then(|| caller.to_owned());
        let (is_loaded, login_number, state, renewing) = Default::default();
        Self {
            name: connection::name(&server, &holder),
            change: LoginChange { upstream: upstream.into(), caller },
            is_protected: server.is_declared.into(),
            shared,
            server,
            holder,
            is_loaded,
            login_number,
            state,
            renewing,
        }
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.is_loaded.load(Ordering::Relaxed)
    }

    /// The connection as the store has it now.
    pub(crate) async fn load(&self) -> Result<Option<Arc<Connection>>, Error> {
        let secret = match self.shared.store(self.server.is_machine()).await {
            Ok(store) => store.secret(&self.name).await?,
            Err(wardpost_store::Error::Missing(_)) => None,
            Err(error) => return Err(error.into()),
        };
        self.adopt(secret.as_ref())
    }

    fn adopt(&self, secret: Option<&Secret>) -> Result<Option<Arc<Connection>>, Error> {
        let (mut state, version) = (self.state.lock(), secret.map(|secret| secret.version));
        if version != state.version {
            let next =
                secret.map(sealed::decode::<Connection>).transpose()?.filter(|it| it.fits(&self.server));
            if let Some(tokens) = next.as_ref().and_then(|it| it.tokens.as_ref()) {
                self.is_protected.store(true, Ordering::Relaxed);
                if !state.echoes.knows(&tokens.access) {
                    let unusable = || Error::Unusable("its token is too long to keep from agents".into());
                    state.echoes = state.echoes.with(&tokens.access).ok_or_else(unusable)?.into();
                }
            }
            let login = |connection: Option<&Connection>| connection.and_then(|it| it.login);
            if self.is_loaded() && login(next.as_ref()) != login(state.connection.as_deref()) {
                state.remembered = None;
                self.login_number.fetch_add(1, Ordering::Relaxed);
                let _ = self.shared.changes.send(self.change.clone());
            }
            (state.version, state.connection) = (version, next.map(Arc::new));
        }
        self.is_loaded.store(true, Ordering::Relaxed);
        Ok(state.connection.clone())
    }

    async fn current_token(self: Arc<Self>) -> Result<Option<AccessToken>, UpstreamError> {
        // A command that needs no store opens it only for an upstream that asks for a token.
        if self.shared.store.get().is_none() && !self.is_protected.load(Ordering::Relaxed) {
            return Ok(None);
        }
        // While the store is down no call is allowed, so the last token can do no harm.
        let connection = self.load().await.unwrap_or_else(|_| self.state.lock().connection.clone());
        let tokens = connection.as_ref().and_then(|it| it.tokens.as_ref());
        let is_due = tokens.is_none_or(|tokens| tokens.renew_at <= Timestamp::now());
        if !is_due || !connection.as_ref().map_or(self.server.is_machine(), |it| it.is_renewable()) {
            return Ok(tokens.and_then(Tokens::access_token));
        }
        let stale = tokens.map(|tokens| tokens.serial.as_u128());
        let Some(good) = tokens.filter(|tokens| !tokens.has_expired()) else {
            return self.renewed(stale).await.map_err(|error| self.failure(&error));
        };
        let has_just_failed = self.state.lock().failure.as_ref().is_some_and(|(_, at)| at.elapsed() < PAUSE);
        if !has_just_failed
            && let Ok(Ok(Some(token))) = timeout(EARLY_RENEWAL_WAIT, self.renewed(stale)).await
        {
            return Ok(Some(token));
        }
        Ok(good.access_token())
    }

    /// A token other than the one with the serial `stale`, if there can be one. Safe to cancel.
    async fn renewed(self: &Arc<Self>, stale: Option<u128>) -> Result<Option<AccessToken>, Error> {
        let renewal = tokio::spawn(self.clone().renew(stale, Instant::now())).await;
        renewal.map_err(|_| Error::Unavailable("the gateway is stopping".into()))??;
        Ok(self.stored_token().await?.filter(|token| Some(token.serial) != stale))
    }

    async fn stored_token(&self) -> Result<Option<AccessToken>, Error> {
        Ok(self.load().await?.and_then(|connection| connection.tokens.as_ref()?.access_token()))
    }

    async fn renew(self: Arc<Self>, stale: Option<u128>, asked: Instant) -> Result<(), Error> {
        let _turn = self.renewing.lock().await;
        // Those who waited for a renewal share its failure, instead of each trying in turn.
        if let Some((error, _)) = self.state.lock().failure.clone().filter(|(_, at)| *at > asked) {
            return Err(error);
        }
        let _running = self.shared.refreshing.read().await;
        let store = self.shared.store(self.server.is_machine()).await?;
        let outcome = renewal::renew(store, &self.server, &self.holder, stale).await;
        if let Err(error) = &outcome {
            tracing::warn!(
                "upstream {} has no new OAuth token for {}: {error}",
                self.change.upstream,
                self.holder
            );
        }
        self.state.lock().failure = outcome.clone().err().map(|error| (error, Instant::now()));
        outcome
    }

    async fn replace(self: Arc<Self>, rejection: Rejection) -> Result<AccessToken, UpstreamError> {
        let is_bearer = rejection.challenge.to_ascii_lowercase().contains("bearer");
        // A server of MCP 2025-03-26 need not say how to authenticate.
        let may_be_oauth = is_bearer || (rejection.challenge.is_empty() && !self.server.has_headers);
        self.is_protected.fetch_or(may_be_oauth, Ordering::Relaxed);
        let connection = self.load().await.map_err(|error| self.failure(&error))?;
        if !self.is_protected.load(Ordering::Relaxed) {
            return Err(UpstreamError::Status(StatusCode::UNAUTHORIZED));
        }
        let stored = connection.as_ref().and_then(|it| it.tokens.as_ref()).filter(|it| !it.has_expired());
        if let Some(newer) =
            stored.and_then(Tokens::access_token).filter(|it| Some(it.serial) != rejection.sent)
        {
            return Ok(newer);
        }
        let was_new = self
            .state
            .lock()
            .rejected
            .is_some_and(|(serial, at)| serial == rejection.sent && at.elapsed() < PAUSE);
        if !rejection.lacks_scope
            && !was_new
            && connection.map_or(self.server.is_machine(), |it| it.is_renewable())
        {
            let renewed = self.renewed(rejection.sent).await.map_err(|error| self.failure(&error))?;
            if let Some(token) = renewed {
                return Ok(token);
            }
        }
        Err(self.refusal(&rejection).await)
    }

    /// The error for a request that no token at hand will do for.
    async fn refusal(&self, rejection: &Rejection) -> UpstreamError {
        self.remember(&rejection.challenge).await;
        let cause = match (self.state.lock().connection.is_some(), rejection.lacks_scope) {
            (false, _) => LoginCause::NotConnected,
            (true, false) => LoginCause::Ended,
            (true, true) => LoginCause::InsufficientScope,
        };
        match (self.server.is_machine(), rejection.lacks_scope) {
            (false, _) => self.login_required(cause),
            (true, false) => {
                UpstreamError::NoToken("it rejects those that its authorization server issues".into())
            }
            (true, true) => UpstreamError::NoToken(
                "this request needs more `scopes` than its `oauth` table gives (insufficient_scope)".into(),
            ),
        }
    }

    async fn remember(&self, challenge: &str) {
        let is_known = |(last, at): &(String, Instant)| last == challenge && at.elapsed() < PAUSE;
        if self.state.lock().remembered.as_ref().is_some_and(is_known) {
            return;
        }
        if let Some(store) = self.shared.store.get()
            && Challenge::remember(store, &self.server, &self.holder, challenge).await.is_ok()
        {
            self.state.lock().remembered = Some((challenge.into(), Instant::now()));
        }
    }

    fn failure(&self, error: &Error) -> UpstreamError {
        match (error, self.server.login_command(&self.holder).filter(|_| self.server.is_machine())) {
            (_, Some(command)) => {
                UpstreamError::NoToken(format!("{}; `{command}` shows more", error.summary()))
            }
            (Error::Refused { .. }, None) => self.login_required(LoginCause::Ended),
            (_, None) => UpstreamError::NoToken(error.summary()),
        }
    }

    fn login_required(&self, cause: LoginCause) -> UpstreamError {
        UpstreamError::LoginRequired(Box::new(LoginRequired {
            cause,
            is_personal: self.holder != Holder::Everyone,
            command: self.server.login_command(&self.holder),
            path: self.server.connect_path(&self.holder),
        }))
    }
}

impl Account for StoredAccount {
    fn may_have_token(&self) -> bool {
        !self.is_loaded() || self.is_protected.load(Ordering::Relaxed)
    }

    fn token(self: Arc<Self>) -> BoxFuture<'static, Result<Option<AccessToken>, UpstreamError>> {
        Box::pin(self.current_token())
    }

    fn replacement(
        self: Arc<Self>,
        rejection: Rejection,
    ) -> BoxFuture<'static, Result<AccessToken, UpstreamError>> {
        Box::pin(self.replace(rejection))
    }

    fn give_up(self: Arc<Self>, rejection: Rejection) -> BoxFuture<'static, UpstreamError> {
        if !rejection.lacks_scope {
            self.state.lock().rejected = Some((rejection.sent, Instant::now()));
        }
        Box::pin(async move { self.refusal(&rejection).await })
    }

    fn login_number(&self) -> u64 {
        self.login_number.load(Ordering::Relaxed)
    }

    fn latest_login_number(self: Arc<Self>) -> BoxFuture<'static, u64> {
        Box::pin(async move {
            if self.shared.store.get().is_some() && self.may_have_token() {
                let _ = self.load().await;
            }
            self.login_number()
        })
    }

    fn scrub(&self, body: Node<'_>) -> Result<Option<Json>, JsonError> {
        let echoes = self.state.lock().echoes.clone();
        echoes.scrub(body)
    }
}

//! The login that `wrap URL` starts when its server asks for one.

use std::time::Instant;

use futures_util::future::BoxFuture;
use tokio::sync::{Mutex, broadcast, watch};
use tokio::task::JoinHandle;
use wardpost_control::Gateway;
use wardpost_oauth::{LoginChange, PendingLogin, protected_server};
use wardpost_operations::Operator;
use wardpost_proxy::{LocalLogin, LoginUnderWay};

use super::browser;
use super::loopback::LoopbackLogin;
use crate::user;

/// How often the browser is opened within the lifetime of one login: for the first, and for wider scopes. After that
/// there is only the link, so that neither a server nor an agent can keep opening windows.
const WINDOWS: usize = 3;

/// Logs the user of `wrap` in, one login at a time.
pub(crate) struct WrapLogin {
    gateway: Gateway,
    upstream: String,
    agent: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last: Option<Started>,
    /// When the browser was lately opened.
    opened: Vec<Instant>,
}

struct Started {
    login: LoginUnderWay,
    task: JoinHandle<()>,
    /// The logins and logouts since it began.
    changes: broadcast::Receiver<LoginChange>,
}

impl WrapLogin {
    pub(crate) fn new(gateway: Gateway, upstream: String, agent: String) -> Self {
        Self { gateway, upstream, agent, state: Mutex::default() }
    }

    async fn start(&self, can_wait: bool) -> Option<LoginUnderWay> {
        let mut state = self.state.lock().await;
        if let Some(last) = state.last.as_ref().filter(|last| !last.task.is_finished()) {
            if last.changes.is_empty() {
                return Some(last.login.clone());
            }
            // Another process has logged in or out, so this login may ask for the wrong scopes.
            last.task.abort();
        }
        let changes = self.gateway.tokens().changes();
        let (gateway, upstream) = (self.gateway.clone(), self.upstream.clone());
        let server = protected_server(gateway.generation().upstream(&upstream)?)?;
        let operator = Operator::new(gateway.store().clone(), &user::actor());
        let begun = LoopbackLogin::begin(operator, (*server).clone(), server.holder(&self.agent)).await;
        let login = begun
            .inspect_err(|error| tracing::error!("cannot log in to upstream {upstream}: {error}"))
            .ok()?;

        tracing::info!("upstream {upstream} needs a login; open {}", login.url());
        state.opened.retain(|time| time.elapsed() < PendingLogin::LIFETIME);
        let opened = (can_wait && state.opened.len() < WINDOWS).then(Instant::now);
        if let Some(now) = opened {
            state.opened.push(now);
            browser::open(login.url());
        }
        let (running, ended) = watch::channel(());
        let under_way = LoginUnderWay { link: login.link.clone(), opened, ended };
        let task = tokio::spawn(async move {
            match login.finish().await {
                Ok(()) => tracing::info!("logged in to upstream {upstream}"),
                Err(error) => tracing::error!("cannot log in to upstream {upstream}: {error}"),
            }
            // The requests that wait must hear of the login before they hear that it is over.
            gateway.tokens().catch_up().await;
            drop(running);
        });
        state.last = Some(Started { login: under_way.clone(), task, changes });
        Some(under_way)
    }
}

impl LocalLogin for WrapLogin {
    fn begin(&self, can_wait: bool) -> BoxFuture<'_, Option<LoginUnderWay>> {
        Box::pin(self.start(can_wait))
    }
}

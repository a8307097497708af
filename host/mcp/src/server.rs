//! The state that all connections to one server share.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::catalog::Catalog;
use crate::credentials::Credentials;
use crate::http::HttpClient;
use crate::oauth::Account;
use crate::spec::{SpecError, Transport, UpstreamSpec};

/// One server's settings and HTTP client. It lasts across reloads while its [`UpstreamSpec`] is unchanged.
#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) spec: UpstreamSpec,
    /// None for a child process.
    pub(crate) http: Option<Arc<HttpClient>>,
    pub(crate) credentials: Credentials,
    /// The tools as last listed for any agent, so no agent may be shown them.
    pub(crate) last_listed: Arc<Mutex<Option<Arc<Catalog>>>>,
}

impl Server {
    pub(crate) fn new(spec: UpstreamSpec, credentials: &Credentials) -> Result<Arc<Self>, SpecError> {
        let http = match &spec.transport {
            _ if spec.expansion.fault.is_some() => None,
            Transport::Stdio { command, .. } if command.is_empty() => return Err(SpecError::NoCommand),
            Transport::Stdio { .. } => None,
            Transport::Http { url, kind, headers, ca_pem } => {
                Some(HttpClient::new(url, *kind, headers, ca_pem.as_deref(), credentials)?.into())
            }
        };
        Ok(Self { spec, http, credentials: credentials.clone(), last_listed: Arc::default() }
            .with_account_of(""))
    }

    /// This server as `agent` reaches it: a copy with the agent's own account, if each has one.
    pub(crate) fn for_agent(self: &Arc<Self>, agent: &str) -> Arc<Self> {
        match self.spec.oauth.as_ref().is_some_and(|oauth| oauth.is_personal) {
            true => Self::clone(self).with_account_of(agent),
            false => self.clone(),
        }
    }

    fn with_account_of(mut self, agent: &str) -> Arc<Self> {
        if let (Some(client), Some(oauth)) = (&mut self.http, &self.spec.oauth) {
            Arc::make_mut(client).account = Some(oauth.source.account(agent));
        }
        Arc::new(self)
    }

    /// Whose OAuth tokens it is sent.
    pub(crate) fn account(&self) -> Option<&Arc<dyn Account>> {
        self.http.as_ref()?.account.as_ref()
    }
}

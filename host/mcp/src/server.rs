//! The state that all connections to one server share.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::catalog::Catalog;
use crate::credentials::Credentials;
use crate::http::HttpClient;
use crate::spec::{SpecError, Transport, UpstreamSpec};

/// One server's settings and HTTP client. It lasts across reloads while its [`UpstreamSpec`] is unchanged.
pub(crate) struct Server {
    pub(crate) spec: UpstreamSpec,
    /// None for a child process.
    pub(crate) http: Option<Arc<HttpClient>>,
    pub(crate) credentials: Credentials,
    /// The tools as last listed for any agent, so no agent may be shown them.
    pub(crate) last_listed: Mutex<Option<Arc<Catalog>>>,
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
        Ok(Arc::new(Self { spec, http, credentials: credentials.clone(), last_listed: Mutex::default() }))
    }
}

//! The settings of one upstream server.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use wardpost_http_client::EndpointError;
use wardpost_model::config::{Expansion, HttpTransport};
use wardpost_model::json::Limits;

use crate::environment::Inheritance;
use crate::oauth::OAuthSpec;

/// The settings that a connection depends on. A reload that leaves them equal keeps the connection.
#[derive(Clone, PartialEq, Eq)]
pub struct UpstreamSpec {
    /// The configured name.
    pub name: String,
    /// Where the server is.
    pub transport: Transport,
    /// Whether all agents use the same processes or sessions.
    pub is_shared: bool,
    /// How long a request may go with neither answer nor progress.
    pub timeout: Duration,
    /// The limits on the server's messages.
    pub limits: Limits,
    /// The values that variables gave to `transport`, or why they gave none.
    pub expansion: Expansion,
    /// Where its OAuth tokens come from. None for a server that is sent none.
    pub oauth: Option<OAuthSpec>,
}

/// The transport to a server. It has no `Debug`, because headers and variables hold secrets.
#[derive(Clone, PartialEq, Eq)]
pub enum Transport {
    /// A child process.
    Stdio {
        /// The program and its arguments.
        command: Vec<String>,
        /// Added to its environment, with credentials filled in.
        env: BTreeMap<String, String>,
        /// What it gets of the gateway's environment.
        inherited: Inheritance,
        /// Where it runs, if not where the gateway does.
        folder: Option<PathBuf>,
    },
    /// An HTTP endpoint.
    Http {
        /// An `http` or `https` URL.
        url: String,
        /// Its transport, unless that is to be found out.
        kind: Option<HttpTransport>,
        /// Sent with every request, with credentials filled in.
        headers: BTreeMap<String, String>,
        /// Certificates to trust besides the system's.
        ca_pem: Option<Vec<u8>>,
    },
}

/// The error for an invalid [`UpstreamSpec`].
#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    /// There is nothing to run.
    #[error("its command is empty")]
    NoCommand,
    /// The URL, a header or the certificates are invalid.
    #[error(transparent)]
    Http(#[from] EndpointError),
}

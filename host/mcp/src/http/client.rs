//! The HTTP client of one upstream, which fills credentials into the headers of each request.

use std::collections::BTreeMap;
use std::sync::Arc;

use ::http::{HeaderMap, Method, Response};
use bytes::Bytes;
use wardpost_http_client::{Body, Endpoint, EndpointError, Target, insert_sensitive};
use wardpost_model::config::HttpTransport;
use wardpost_model::credentials::OPENING;

use super::bearer;
use super::negotiation::Negotiation;
use crate::credentials::{Credentials, filled};
use crate::error::UpstreamError;
use crate::oauth::Account;

/// An [`Endpoint`] whose headers may name credentials.
#[derive(Clone)]
pub(crate) struct HttpClient {
    pub(super) endpoint: Arc<Endpoint>,
    pub(crate) transport: Arc<Negotiation>,
    /// The headers with placeholders.
    templates: BTreeMap<String, String>,
    credentials: Credentials,
    /// Whose OAuth tokens it sends.
    pub(crate) account: Option<Arc<dyn Account>>,
    /// The only login of that account that it sends them for.
    login: u64,
}

impl HttpClient {
    pub(crate) fn new(
        url: &str,
        transport: Option<HttpTransport>,
        headers: &BTreeMap<String, String>,
        ca_pem: Option<&[u8]>,
        credentials: &Credentials,
    ) -> Result<Self, EndpointError> {
        let (templates, fixed) = headers.clone().into_iter().partition(|(_, text)| text.contains(OPENING));
        Ok(Self {
            endpoint: Endpoint::new(url, &fixed, ca_pem)?.into(),
            transport: Negotiation::new(transport).into(),
            templates,
            credentials: credentials.clone(),
            account: None,
            login: 0,
        })
    }

    /// This client for a session that begins under the login with this number.
    pub(crate) fn under_login(self: &Arc<Self>, login: u64) -> Arc<Self> {
        if login == self.login { self.clone() } else { Arc::new(Self { login, ..Self::clone(self) }) }
    }

    /// Sends a request for `target`, which by default is the upstream's `url`.
    pub(crate) async fn send(
        &self,
        target: Option<&Target>,
        method: Method,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response<Body>, UpstreamError> {
        if !self.templates.is_empty() {
            insert_sensitive(&mut headers, &filled(&self.templates, &self.credentials)?).map_err(
                |error| UpstreamError::Unreachable(format!("with its credential filled in, {error}")),
            )?;
        }
        let exchange = |headers| self.endpoint.send_to(target, method.clone(), headers, body.clone());
        bearer::send(self.account.as_ref(), self.login, headers, exchange).await
    }
}

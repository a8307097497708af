//! The HTTP client of one upstream, which fills credentials into the headers of each request.

use std::collections::BTreeMap;

use ::http::{HeaderMap, Method, Response};
use bytes::Bytes;
use wardpost_http_client::{Body, Endpoint, EndpointError, Target, insert_sensitive};
use wardpost_model::config::HttpTransport;
use wardpost_model::credentials::OPENING;

use super::negotiation::Negotiation;
use crate::credentials::{Credentials, filled};
use crate::error::UpstreamError;

/// An [`Endpoint`] whose headers may name credentials.
pub(crate) struct HttpClient {
    pub(super) endpoint: Endpoint,
    pub(crate) transport: Negotiation,
    /// The headers with placeholders.
    templates: BTreeMap<String, String>,
    credentials: Credentials,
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
            endpoint: Endpoint::new(url, &fixed, ca_pem)?,
            transport: Negotiation::new(transport),
            templates,
            credentials: credentials.clone(),
        })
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
        Ok(self.endpoint.send_to(target, method, headers, body).await?)
    }
}

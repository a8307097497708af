//! The HTTP client of one upstream, which fills credentials into the headers of each request.

use std::collections::BTreeMap;

use ::http::{HeaderMap, Method, Response};
use bytes::Bytes;
use wardpost_http_client::{Body, Endpoint, EndpointError, insert_sensitive};
use wardpost_model::credentials::OPENING;

use crate::credentials::{Credentials, filled};
use crate::error::UpstreamError;

/// An [`Endpoint`] whose headers may name credentials.
pub(crate) struct HttpClient {
    endpoint: Endpoint,
    /// The headers with placeholders.
    templates: BTreeMap<String, String>,
    credentials: Credentials,
}

impl HttpClient {
    pub(crate) fn new(
        url: &str,
        headers: &BTreeMap<String, String>,
        ca_pem: Option<&[u8]>,
        credentials: &Credentials,
    ) -> Result<Self, EndpointError> {
        let (templates, fixed) = headers.clone().into_iter().partition(|(_, text)| text.contains(OPENING));
        Ok(Self {
            endpoint: Endpoint::new(url, &fixed, ca_pem)?,
            templates,
            credentials: credentials.clone(),
        })
    }

    pub(crate) async fn send(
        &self,
        method: Method,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response<Body>, UpstreamError> {
        if !self.templates.is_empty() {
            insert_sensitive(&mut headers, &filled(&self.templates, &self.credentials)?).map_err(
                |error| UpstreamError::Unreachable(format!("with its credential filled in, {error}")),
            )?;
        }
        Ok(self.endpoint.send(method, headers, body).await?)
    }
}

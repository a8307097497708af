//! Makes every request of OAuth. The upstream chooses where they go, so each address is checked first.

use std::net::IpAddr;
use std::time::Duration;

use http::{HeaderName, HeaderValue, Request, Response};
use rmcp::transport::auth::{OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest};
use tokio::net::lookup_host;
use tokio::time::timeout;
use url::{Host, Url};
use wardpost_http_client::fetch;
use wardpost_model::config::is_secure_url;

use crate::error::Error;
use crate::server::ProtectedServer;

/// Where only a proxy can resolve outside names, a lookup may never be answered.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

impl ProtectedServer {
    /// Sends `request` if its address is allowed, and reads the response, whatever its status.
    pub(crate) async fn fetch(&self, mut request: Request<Vec<u8>>) -> Result<Response<Vec<u8>>, Error> {
        let origin = self.check_address(&request.uri().to_string()).await?.origin();
        for (name, value) in self.headers.iter().filter(|_| origin == self.url.origin()) {
            if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
                request.headers_mut().entry(name).or_insert(value);
            }
        }
        let response = fetch(request, self.ca_pem.as_deref()).await;
        response.map_err(|error| Error::Unavailable(format!("{} {error}", origin.ascii_serialization())))
    }

    /// Refuses a URL that is insecure, or leads into a network that the operator has not named.
    ///
    /// A name may resolve differently when the connection is made. But then it is an https URL, and no request is
    /// sent to a server that lacks the name's certificate.
    pub(crate) async fn check_address(&self, url: &str) -> Result<Url, Error> {
        let parsed =
            Url::parse(url).ok().filter(|parsed| is_secure_url(url) && is_secure_url(parsed.as_str()));
        let url = parsed
            .ok_or_else(|| Error::Unusable("its OAuth metadata names a URL that is not https".into()))?;
        if !self.is_named_by_operator(&url) {
            self.check_resolved(&url, &resolve(&url).await)?;
        }
        Ok(url)
    }

    fn is_named_by_operator(&self, url: &Url) -> bool {
        let issuer = self.settings.issuer.as_deref().and_then(|issuer| Url::parse(issuer).ok());
        url.origin() == self.url.origin() || issuer.is_some_and(|issuer| issuer.origin() == url.origin())
    }

    fn check_resolved(&self, url: &Url, addresses: &[IpAddr]) -> Result<(), Error> {
        let policy = OAuthAddressPolicy::new(&self.url);
        let is_unprotected = url.scheme() != "https" && addresses.is_empty();
        if !is_unprotected && addresses.iter().all(|&address| policy.allows_resolved_ip(address)) {
            return Ok(());
        }
        Err(Error::Unusable(format!(
            "its OAuth metadata names {}, which is a private address; if that is your authorization server, give it \
             as `issuer` in the upstream's `oauth` table",
            url.origin().ascii_serialization()
        )))
    }
}

/// Empty if the name cannot be resolved here.
async fn resolve(url: &Url) -> Vec<IpAddr> {
    match url.host() {
        Some(Host::Ipv4(address)) => vec![address.into()],
        Some(Host::Ipv6(address)) => vec![address.into()],
        Some(Host::Domain(name)) => match timeout(LOOKUP_TIMEOUT, lookup_host((name, 0))).await {
            Ok(Ok(found)) => found.map(|address| address.ip()).collect(),
            _ => Vec::new(),
        },
        None => Vec::new(),
    }
}

impl OAuthHttpClient for ProtectedServer {
    fn execute(&self, operation: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move { Ok(self.fetch(operation.request).await?) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(url: &str) -> ProtectedServer {
        ProtectedServer::at(url, &Default::default()).unwrap()
    }

    /// Nothing is resolved or sent here.
    fn allows(server: &ProtectedServer, url: &str, addresses: &[&str]) -> bool {
        let (url, addresses) = (url.parse().unwrap(), addresses.iter().map(|it| it.parse().unwrap()));
        server.is_named_by_operator(&url) || server.check_resolved(&url, &Vec::from_iter(addresses)).is_ok()
    }

    #[test]
    fn a_public_server_cannot_name_a_private_one() {
        let public = server("https://mcp.example/mcp");
        assert!(allows(&public, "https://login.example/token", &["203.0.113.7"]));
        for private in ["127.0.0.1", "10.1.2.3", "169.254.0.1", "::1", "::ffff:192.168.0.1", "fd00::1"] {
            assert!(!allows(&public, "https://login.example/token", &["203.0.113.7", private]), "{private}");
        }
        assert!(!allows(&public, "http://localhost:1/token", &[]));
    }

    #[test]
    fn the_operator_may_name_a_private_one() {
        let mut internal = server("https://mcp.example/mcp");
        assert!(allows(&internal, "https://mcp.example/token", &["10.1.2.3"]));
        internal.settings.issuer = Some("https://login.example/realm".into());
        assert!(allows(&internal, "https://login.example/token", &["10.1.2.3"]));
        assert!(!allows(&internal, "https://login.example:8443/token", &["10.1.2.3"]));
    }
}

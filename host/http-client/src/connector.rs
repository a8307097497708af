//! Opens TCP connections, with TLS for `https` URLs.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioIo;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tower_service::Service;

use crate::error::{EndpointError, RequestError};

/// Long enough for three lost SYNs; a host that is gone should not cost a whole request timeout.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;

/// Opens connections to one server.
pub(crate) struct Connector {
    https: HttpsConnector<HttpConnector>,
    uri: Uri,
}

impl Connector {
    /// `ca_pem` holds certificates to trust besides the system's.
    pub(crate) fn new(uri: Uri, ca_pem: Option<&[u8]>) -> Result<Self, EndpointError> {
        let roots = match uri.scheme_str() {
            Some("https") => roots(ca_pem)?,
            Some("http") => RootCertStore::empty(),
            _ => return Err(EndpointError::Url),
        };
        let tls = ClientConfig::builder_with_provider(tls_provider())
            .with_safe_default_protocol_versions()
            .map_err(|error| EndpointError::Certificates(error.to_string()))?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1();
        Ok(Self { https: builder.wrap_connector(tcp), uri })
    }

    pub(crate) async fn connect(&self) -> Result<Stream, RequestError> {
        let mut https = self.https.clone();
        let connecting = async {
            std::future::poll_fn(|context| https.poll_ready(context)).await?;
            https.call(self.uri.clone()).await
        };
        connecting.await.map_err(|error| {
            let causes = std::iter::successors(Some(&*error as &dyn Error), |&error| error.source());
            RequestError::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
        })
    }
}

/// The cryptography behind every TLS connection of the gateway.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds in seconds and needs no CMake"
)]
pub fn tls_provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

fn roots(ca_pem: Option<&[u8]>) -> Result<RootCertStore, EndpointError> {
    let unusable = |error: &dyn Error| EndpointError::Certificates(error.to_string());
    let mut roots = RootCertStore::empty();
    if let Some(pem) = ca_pem {
        for certificate in CertificateDer::pem_slice_iter(pem) {
            roots.add(certificate.map_err(|error| unusable(&error))?).map_err(|error| unusable(&error))?;
        }
        if roots.is_empty() {
            return Err(EndpointError::Certificates("it holds no PEM certificate".into()));
        }
    }
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Ok(roots)
}

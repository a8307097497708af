//! The settings of outgoing TLS: its cryptography, and the certificates that it trusts.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::error::EndpointError;

/// Reading the system's store takes hundreds of files. A certificate that is added to it still needs no restart.
const SYSTEM_ROOTS_LIFETIME: Duration = Duration::from_secs(10 * 60);

/// The cryptography behind every TLS connection of the gateway.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds in seconds and needs no CMake"
)]
pub fn tls_provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

pub(crate) fn client_config(roots: Arc<RootCertStore>) -> Result<Arc<ClientConfig>, EndpointError> {
    let builder = ClientConfig::builder_with_provider(tls_provider())
        .with_safe_default_protocol_versions()
        .map_err(|error| EndpointError::Certificates(error.to_string()))?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth().into())
}

/// The system's roots, and those in `ca_pem`.
pub(crate) fn roots(ca_pem: Option<&[u8]>) -> Result<Arc<RootCertStore>, EndpointError> {
    let Some(pem) = ca_pem else { return Ok(system_roots()) };
    let unusable = |error: &dyn Error| EndpointError::Certificates(error.to_string());
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem) {
        roots.add(certificate.map_err(|error| unusable(&error))?).map_err(|error| unusable(&error))?;
    }
    if roots.is_empty() {
        return Err(EndpointError::Certificates("it holds no PEM certificate".into()));
    }
    roots.extend(system_roots().roots.iter().cloned());
    Ok(roots.into())
}

/// Those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name, or else those of the operating system.
fn system_roots() -> Arc<RootCertStore> {
    static LAST_READ: Mutex<Option<(Instant, Arc<RootCertStore>)>> = Mutex::new(None);
    let mut last_read = LAST_READ.lock();
    last_read.take_if(|(time, _)| time.elapsed() > SYSTEM_ROOTS_LIFETIME);
    last_read.get_or_insert_with(|| (Instant::now(), read_system_roots().into())).1.clone()
}

fn read_system_roots() -> RootCertStore {
    let (found, mut roots) = (rustls_native_certs::load_native_certs(), RootCertStore::empty());
    roots.add_parsable_certificates(found.certs);
    if roots.is_empty() {
        let cause = found.errors.first().map(|error| format!(" ({error})")).unwrap_or_default();
        tracing::warn!("the system trusts no certificate{cause}; check SSL_CERT_FILE and SSL_CERT_DIR");
    }
    roots
}

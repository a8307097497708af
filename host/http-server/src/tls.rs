//! The gateway's own certificate, which is read again when it is renewed.
//!
//! It is no part of a generation, because the store keeps a copy of those files for `rollback`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;
use wardpost_model::config::{Config, ConfigError};
use wardpost_watch::{Stamp, stamp};

/// Reading may fail for a passing cause, such as no free descriptors; trying at every connection would slow them all.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// What `serve` terminates TLS with.
pub struct Tls {
    /// The certificate chain and the key.
    files: [PathBuf; 2],
    seen: [Stamp; 2],
    /// When the files that were last seen could not be read.
    failed: Option<Instant>,
    acceptor: TlsAcceptor,
}

impl Tls {
    /// None if the configuration names no certificate.
    pub fn load(config: &Config) -> Result<Option<Self>, ConfigError> {
        let Some(files) = config.gateway.tls_cert.clone().zip(config.gateway.tls_key.clone()) else {
            return Ok(None);
        };
        let files: [PathBuf; 2] = files.into();
        let seen = files.each_ref().map(|file| stamp(file));
        let acceptor = read(&files).map_err(|cause| config.source.error("/gateway/tls_cert", cause))?;
        Ok(Some(Self { files, seen, failed: None, acceptor }))
    }

    pub(crate) fn acceptor(&mut self) -> TlsAcceptor {
        let now = self.files.each_ref().map(|file| stamp(file));
        let has_changed = std::mem::replace(&mut self.seen, now) != now;
        if has_changed || self.failed.is_some_and(|failed| failed.elapsed() >= RETRY_AFTER) {
            match read(&self.files) {
                Ok(renewed) => (self.acceptor, self.failed) = (renewed, None),
                Err(cause) => {
                    self.failed = Some(Instant::now());
                    if has_changed {
                        tracing::error!("the earlier certificate keeps serving: {cause}");
                    }
                }
            }
        }
        self.acceptor.clone()
    }
}

fn read([chain_file, key_file]: &[PathBuf; 2]) -> Result<TlsAcceptor, String> {
    let unreadable =
        |what, file: &PathBuf, error| format!("cannot read a PEM {what} from {}: {error}", file.display());
    let chain = CertificateDer::pem_file_iter(chain_file).and_then(Iterator::collect);
    let chain = chain.map_err(|error| unreadable("certificate", chain_file, error))?;
    let key =
        PrivateKeyDer::from_pem_file(key_file).map_err(|error| unreadable("private key", key_file, error))?;
    let settings = ServerConfig::builder_with_provider(wardpost_http_client::tls_provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| {
            format!("{} and {} cannot serve TLS: {error}", chain_file.display(), key_file.display())
        })?;
    Ok(Arc::new(settings).into())
}

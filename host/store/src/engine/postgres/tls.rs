//! Decides whose certificate a PostgreSQL server may show.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
    verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::{Decode, Encode};
use x509_cert::{Certificate, Version};

use super::certificate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trust<'a> {
    /// Encrypts, and verifies nothing.
    Anyone,
    /// The system's authorities, for the host's name. They would sign for anyone's own name.
    System,
    /// The authorities in this PEM file, or a server that shows one of its certificates itself.
    File { path: &'a Path, checks_name: bool },
}

#[derive(Debug)]
struct Verifier {
    /// None trusts anyone.
    roots: Option<RootCertStore>,
    /// The certificates in `sslrootcert`.
    listed: Vec<Certificate>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

pub(super) fn settings(trust: Trust<'_>) -> Result<ClientConfig, String> {
    #[expect(deprecated, reason = "the gateway's other TLS uses ring too, and says why")]
    let provider = rustls::crypto::ring::default_provider();
    let (mut roots, mut listed) = (RootCertStore::empty(), Vec::new());
    match trust {
        Trust::Anyone => {}
        Trust::System => _ = roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
        Trust::File { path, .. } => {
            let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .map_err(|error| format!("cannot read sslrootcert {}: {error}", path.display()))?;
            listed = parse_all(&certificates);
            if roots.add_parsable_certificates(certificates).0 == 0 {
                return Err(format!("sslrootcert {} holds no PEM certificate", path.display()));
            }
        }
    }
    let verifier = Verifier {
        roots: Some(roots).filter(|_| trust != Trust::Anyone),
        listed,
        checks_name: !matches!(trust, Trust::File { checks_name: false, .. }),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder =
        ClientConfig::builder_with_provider(Arc::new(provider)).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

fn parse(der: &CertificateDer<'_>) -> Option<Certificate> {
    Certificate::from_der(der).ok()
}

fn parse_all(certificates: &[CertificateDer<'_>]) -> Vec<Certificate> {
    certificates.iter().filter_map(parse).collect()
}

/// The certificate, if rustls cannot read it and so cannot find its key.
fn unknown_to_rustls(der: &CertificateDer<'_>) -> Option<Certificate> {
    ParsedCertificate::try_from(der).err().and_then(|_| parse(der))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        // libpq's laxer rules are for the operator's own authority. Public ones keep to those of rustls.
        let (own, issuers) = (parse(shown).filter(|_| !self.listed.is_empty()), parse_all(intermediates));
        match &own {
            Some(own) if self.listed.contains(own) => certificate::check_validity(own, now)?,
            Some(own) if own.tbs_certificate.version == Version::V1 => {
                certificate::verify_issuers(own, &issuers, &self.listed, now, self.algorithms.all)?;
            }
            _ => {
                let shown = ParsedCertificate::try_from(shown)?;
                verify_server_cert_signed_by_trust_anchor(
                    &shown,
                    roots,
                    intermediates,
                    now,
                    self.algorithms.all,
                )?;
            }
        }
        // rustls holds only the alternative names against an authority's limits, so then only those count.
        let is_unconstrained = issuers.len() == intermediates.len()
            && !issuers.iter().chain(&self.listed).any(certificate::constrains_names);
        match own.filter(|_| is_unconstrained) {
            _ if !self.checks_name => {}
            Some(own) if certificate::is_for_host(&own, &name.to_str()) => {}
            Some(_) => return Err(CertificateError::NotValidForName.into()),
            None => verify_server_name(&ParsedCertificate::try_from(shown)?, name)?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(shown) = unknown_to_rustls(shown) else {
            return verify_tls12_signature(message, shown, signed, &self.algorithms);
        };
        let is_signed = self.algorithms.mapping.iter().any(|(scheme, algorithms)| {
            *scheme == signed.scheme
                && certificate::has_signed(&shown, message, signed.signature(), algorithms)
        });
        is_signed.then(HandshakeSignatureValid::assertion).ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(shown) = unknown_to_rustls(shown) else {
            return verify_tls13_signature(message, shown, signed, &self.algorithms);
        };
        let key = shown
            .tbs_certificate
            .subject_public_key_info
            .to_der()
            .map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(
            message,
            &SubjectPublicKeyInfoDer::from(key),
            signed,
            &self.algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

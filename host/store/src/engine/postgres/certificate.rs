//! What libpq accepts of a server's certificate and rustls does not: version 1 of X.509, and a host in the Common Name.
//!
//! The commands in PostgreSQL's own manual make such certificates.

use std::net::IpAddr;

use rustls::CertificateError;
use rustls::pki_types::{SignatureVerificationAlgorithm, UnixTime};
use x509_cert::Certificate;
use x509_cert::der::Encode;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, NameConstraints, SubjectAltName};
use x509_cert::spki::AlgorithmIdentifierOwned;

pub(super) type Algorithms<'a> = &'a [&'static dyn SignatureVerificationAlgorithm];

/// As many intermediate authorities as rustls follows.
const MAX_INTERMEDIATES: u8 = 6;

/// Whether the key in `signer` made `signature`, by one of `algorithms`.
pub(super) fn has_signed(
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
    algorithms: Algorithms<'_>,
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    let (Some(kind), Some(key)) = (identifier(&key.algorithm), key.subject_public_key.as_bytes()) else {
        return false;
    };
    algorithms.iter().any(|algorithm| {
        *algorithm.public_key_alg_id() == *kind && algorithm.verify_signature(key, message, signature).is_ok()
    })
}

/// As rustls writes it: the two fields without the sequence around them.
fn identifier(algorithm: &AlgorithmIdentifierOwned) -> Option<Vec<u8>> {
    Some([algorithm.oid.to_der().ok()?, algorithm.parameters.to_der().ok()?].concat())
}

pub(super) fn check_validity(certificate: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    let validity = &certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet);
    }
    if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired);
    }
    Ok(())
}

/// Follows the issuers of a version 1 certificate to one of `roots`.
pub(super) fn verify_issuers(
    shown: &Certificate,
    intermediates: &[Certificate],
    roots: &[Certificate],
    now: UnixTime,
    algorithms: Algorithms<'_>,
) -> Result<(), CertificateError> {
    let mut subject = shown;
    for depth in 0..=MAX_INTERMEDIATES {
        check_validity(subject, now)?;
        let is_issuer =
            |issuer: &&Certificate| may_issue(issuer, depth) && has_issued(issuer, subject, algorithms);
        if roots.iter().filter(is_issuer).any(|root| check_validity(root, now).is_ok()) {
            return Ok(());
        }
        // Only a root is taken for an authority without saying that it is one.
        let mut authorities =
            intermediates.iter().filter(|issuer| issuer.tbs_certificate.extensions.is_some());
        subject = authorities.find(is_issuer).ok_or(CertificateError::UnknownIssuer)?;
    }
    Err(CertificateError::UnknownIssuer)
}

/// Whether it may sign certificates with `depth` authorities below it. One with limits that are not checked here may not.
fn may_issue(issuer: &Certificate, depth: u8) -> bool {
    let fields = &issuer.tbs_certificate;
    let Some(extensions) = &fields.extensions else { return true };
    let understood = [BasicConstraints::OID, KeyUsage::OID];
    let is_authority = fields.get::<BasicConstraints>().ok().flatten().is_some_and(|(_, constraints)| {
        constraints.ca && constraints.path_len_constraint.is_none_or(|most| depth <= most)
    });
    is_authority
        && fields.get::<KeyUsage>().is_ok_and(|usage| usage.is_none_or(|(_, usage)| usage.key_cert_sign()))
        && !constrains_names(issuer)
        && extensions.iter().all(|extension| !extension.critical || understood.contains(&extension.extn_id))
}

fn has_issued(issuer: &Certificate, subject: &Certificate, algorithms: Algorithms<'_>) -> bool {
    let (Ok(message), Some(signature), Some(kind)) = (
        subject.tbs_certificate.to_der(),
        subject.signature.as_bytes(),
        identifier(&subject.signature_algorithm),
    ) else {
        return false;
    };
    let named: Vec<_> = algorithms.iter().copied().filter(|it| *it.signature_alg_id() == *kind).collect();
    issuer.tbs_certificate.subject == subject.tbs_certificate.issuer
        && has_signed(issuer, &message, signature, &named)
}

/// Whether this authority may sign only for some names.
pub(super) fn constrains_names(authority: &Certificate) -> bool {
    authority
        .tbs_certificate
        .extensions
        .iter()
        .flatten()
        .any(|extension| extension.extn_id == NameConstraints::OID)
}

/// Whether it is for `host` by libpq's rule: the Common Name counts only if no alternative name is of the host's type.
pub(super) fn is_for_host(certificate: &Certificate, host: &str) -> bool {
    let fields = &certificate.tbs_certificate;
    let Ok(alternatives) = fields.get::<SubjectAltName>() else { return false };
    let address = host.parse().ok().map(|address| match address {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    });
    let mut uses_common_name = true;
    for name in alternatives.iter().flat_map(|(_, names)| &names.0) {
        let (matches, is_of_type) = match name {
            GeneralName::DnsName(name) => (matches_host(name.as_str(), host), address.is_none()),
            GeneralName::IpAddress(octets) => {
                (address.as_deref() == Some(octets.as_bytes()), address.is_some())
            }
            _ => continue,
        };
        if matches {
            return true;
        }
        uses_common_name &= !is_of_type;
    }
    let common_name =
        fields.subject.0.iter().flat_map(|part| part.0.iter()).find(|field| field.oid == COMMON_NAME);
    uses_common_name
        && common_name
            .is_some_and(|name| str::from_utf8(name.value.value()).is_ok_and(|name| matches_host(name, host)))
}

/// A leading `*` stands for one label.
fn matches_host(name: &str, host: &str) -> bool {
    match (name.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((label, rest))) => !label.is_empty() && rest.eq_ignore_ascii_case(domain),
        _ => name.eq_ignore_ascii_case(host),
    }
}

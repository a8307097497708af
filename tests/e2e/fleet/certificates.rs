//! Certificates of the kinds that PostgreSQL servers have.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, SigningKey};
use x509_cert::der::asn1::BitString;
use x509_cert::der::{Decode, Encode};
use x509_cert::{Certificate, Version};

/// A name and a key, for which certificates can be made.
pub(super) struct Subject {
    pub(super) params: CertificateParams,
    pub(super) key: KeyPair,
}

impl Subject {
    pub(super) fn new(common_name: &str, alternative_names: &[&str]) -> Self {
        let names: Vec<_> = alternative_names.iter().map(ToString::to_string).collect();
        let mut params = CertificateParams::new(names).unwrap();
        params.distinguished_name.push(DnType::CommonName, common_name);
        Self { params, key: KeyPair::generate().unwrap() }
    }

    pub(super) fn authority(common_name: &str) -> Self {
        let mut subject = Self::new(common_name, &[]);
        subject.params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        subject
    }

    fn signed_by(&self, issuer: &Self) -> rcgen::Certificate {
        self.params.signed_by(&self.key, &Issuer::from_params(&issuer.params, &issuer.key)).unwrap()
    }

    /// A certificate of X.509 version 3, as PEM.
    pub(super) fn version_3(&self, issuer: &Self) -> String {
        self.signed_by(issuer).pem()
    }

    /// One of version 1, as `openssl x509 -req` long made them.
    pub(super) fn version_1(&self, issuer: &Self) -> String {
        let mut certificate = Certificate::from_der(self.signed_by(issuer).der()).unwrap();
        let fields = &mut certificate.tbs_certificate;
        (fields.version, fields.extensions) = (Version::V1, None);
        let signature = issuer.key.sign(&fields.to_der().unwrap()).unwrap();
        certificate.signature = BitString::from_bytes(&signature).unwrap();
        let der = certificate.to_der().unwrap();
        let lines: String = der.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
        format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
    }
}

//! Signs the JWT with which a client that has a private key authenticates (RFC 7523).

use std::path::Path;

use jiff::Timestamp;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;
use uuid::Uuid;

use crate::error::Error;

const TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

/// Room for clocks that disagree.
const LIFETIME_SECONDS: i64 = 300;

/// The parameters that prove `client` to `issuer`. The key is read each time, so that it can be replaced.
pub(crate) fn parameters(
    file: &Path,
    client: &str,
    issuer: &str,
) -> Result<[(&'static str, String); 2], Error> {
    let pem = std::fs::read_to_string(file)
        .map_err(|error| Error::Setting(format!("its `private_key_file` cannot be read: {error}")))?;
    let unusable = || {
        Error::Setting(
            "its `private_key_file` holds no RSA, P-256 or Ed25519 key that starts with `BEGIN PRIVATE KEY`; \
             `openssl pkcs8 -topk8 -nocrypt` converts one"
                .into(),
        )
    };
    let key = PrivatePkcs8KeyDer::from_pem_slice(pem.trim_start_matches('\u{feff}').trim_start().as_bytes())
        .map_err(|_| unusable())?;
    let (key, now) = (key.secret_pkcs8_der(), Timestamp::now().as_second());
    let claims = json!({
        "iss": client, "sub": client, "aud": issuer, "iat": now, "exp": now + LIFETIME_SECONDS, "jti": Uuid::new_v4(),
    });
    wardpost_jose::install();
    let readings = [
        (Algorithm::ES256, EncodingKey::from_ec_der(key)),
        (Algorithm::RS256, EncodingKey::from_rsa_der(key)),
        (Algorithm::EdDSA, EncodingKey::from_ed_der(key)),
    ];
    let signed =
        readings.iter().find_map(|(kind, key)| jsonwebtoken::encode(&Header::new(*kind), &claims, key).ok());
    Ok([("client_assertion_type", TYPE.into()), ("client_assertion", signed.ok_or_else(unusable)?)])
}

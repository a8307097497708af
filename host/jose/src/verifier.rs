//! Verifies with a public key.

use jsonwebtoken::crypto::JwtVerifier;
use jsonwebtoken::errors::{ErrorKind, Result};
use jsonwebtoken::signature::{Error, Verifier};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use ring::signature::{
    self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm,
};

struct RingVerifier {
    algorithm: Algorithm,
    key: PublicKey,
}

enum PublicKey {
    Curve(UnparsedPublicKey<Vec<u8>>),
    Rsa(&'static RsaParameters, RsaPublicKeyComponents<Vec<u8>>),
}

pub(crate) fn new(algorithm: &Algorithm, key: &DecodingKey) -> Result<Box<dyn JwtVerifier>> {
    if key.family() != algorithm.family() {
        return Err(ErrorKind::InvalidAlgorithm.into());
    }
    let key = match algorithm {
        Algorithm::EdDSA => curve(&signature::ED25519, key),
        Algorithm::ES256 => curve(&signature::ECDSA_P256_SHA256_FIXED, key),
        Algorithm::ES384 => curve(&signature::ECDSA_P384_SHA384_FIXED, key),
        Algorithm::RS256 => rsa(&signature::RSA_PKCS1_2048_8192_SHA256, key),
        Algorithm::RS384 => rsa(&signature::RSA_PKCS1_2048_8192_SHA384, key),
        Algorithm::RS512 => rsa(&signature::RSA_PKCS1_2048_8192_SHA512, key),
        Algorithm::PS256 => rsa(&signature::RSA_PSS_2048_8192_SHA256, key),
        Algorithm::PS384 => rsa(&signature::RSA_PSS_2048_8192_SHA384, key),
        Algorithm::PS512 => rsa(&signature::RSA_PSS_2048_8192_SHA512, key),
        _ => Err(ErrorKind::UnsupportedAlgorithm.into()),
    }?;
    Ok(Box::new(RingVerifier { algorithm: *algorithm, key }))
}

fn curve(algorithm: &'static dyn VerificationAlgorithm, key: &DecodingKey) -> Result<PublicKey> {
    Ok(PublicKey::Curve(UnparsedPublicKey::new(algorithm, key.try_get_as_bytes()?.to_vec())))
}

fn rsa(parameters: &'static RsaParameters, key: &DecodingKey) -> Result<PublicKey> {
    let DecodingKeyKind::RsaModulusExponent { n, e } = key.kind() else {
        return Err(ErrorKind::InvalidKeyFormat.into());
    };
    // Some issuers publish a modulus with the zero byte that Java puts in front, which ring refuses.
    let unsigned = |number: &[u8]| number.iter().copied().skip_while(|byte| *byte == 0).collect();
    Ok(PublicKey::Rsa(parameters, RsaPublicKeyComponents { n: unsigned(n), e: unsigned(e) }))
}

impl Verifier<Vec<u8>> for RingVerifier {
    fn verify(&self, message: &[u8], given: &Vec<u8>) -> std::result::Result<(), Error> {
        let verified = match &self.key {
            PublicKey::Curve(key) => key.verify(message, given),
            PublicKey::Rsa(parameters, key) => key.verify(parameters, message, given),
        };
        verified.map_err(|_| Error::new())
    }
}

impl JwtVerifier for RingVerifier {
    fn algorithm(&self) -> Algorithm {
        self.algorithm
    }
}

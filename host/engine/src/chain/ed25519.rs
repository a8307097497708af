//! Gives the JOSE crate ring's Ed25519, which TLS has brought along already, and no other algorithm.

use jsonwebtoken::Algorithm;
use jsonwebtoken::crypto::{CryptoProvider, JwtSigner, JwtVerifier, KeyUtils};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::signature::{Error, Signer, Verifier};
use ring::rand::SystemRandom;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use wardpost_model::{cut, sha256_hex};
use wardpost_store::SigningKey;

struct Ed25519Signer(Ed25519KeyPair);
struct Ed25519Verifier(UnparsedPublicKey<Vec<u8>>);

static PROVIDER: CryptoProvider = CryptoProvider {
    signer_factory: |_, key| {
        Ok(Box::new(Ed25519Signer(
            Ed25519KeyPair::from_pkcs8(key.as_bytes()).map_err(|_| ErrorKind::InvalidEddsaKey)?,
        )))
    },
    verifier_factory: |_, key| {
        Ok(Box::new(Ed25519Verifier(UnparsedPublicKey::new(&ED25519, key.try_get_as_bytes()?.to_vec()))))
    },
    key_utils: KeyUtils::new_unimplemented(),
};

/// Must precede any signing or verifying. Calling it again does nothing.
pub(crate) fn install() {
    let _ = PROVIDER.install_default();
}

/// None if the system has no randomness to give.
pub(crate) fn generate() -> Option<SigningKey> {
    let private = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new()).ok()?.as_ref().to_vec();
    let public = Ed25519KeyPair::from_pkcs8(&private).ok()?.public_key().as_ref().to_vec();
    Some(SigningKey { id: cut(&sha256_hex(&public), 16).to_owned(), public, private })
}

impl Signer<Vec<u8>> for Ed25519Signer {
    fn try_sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.0.sign(message).as_ref().to_vec())
    }
}

impl Verifier<Vec<u8>> for Ed25519Verifier {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> Result<(), Error> {
        self.0.verify(message, signature).map_err(|_| Error::new())
    }
}

impl JwtSigner for Ed25519Signer {
    fn algorithm(&self) -> Algorithm {
        Algorithm::EdDSA
    }
}

impl JwtVerifier for Ed25519Verifier {
    fn algorithm(&self) -> Algorithm {
        Algorithm::EdDSA
    }
}

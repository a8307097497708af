//! Gives the JOSE crate the signatures of ring, which TLS has brought along already. It has no HMAC, so no token can
//! pass by using a public key as a shared secret.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod signer;
mod verifier;

use jsonwebtoken::crypto::{CryptoProvider, KeyUtils};

static PROVIDER: CryptoProvider = CryptoProvider {
    signer_factory: signer::new,
    verifier_factory: verifier::new,
    key_utils: KeyUtils::new_unimplemented(),
};

/// Must precede any signing or verifying. Calling it again does nothing.
pub fn install() {
    let _ = PROVIDER.install_default();
}

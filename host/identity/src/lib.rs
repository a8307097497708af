//! Verifies the tokens of an OpenID Connect issuer, and says which person they name.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod access_tokens;
mod claims;
mod discovery;
mod error;
mod issuer;
mod keys;
mod sign_in;

pub use access_tokens::AccessTokens;
pub use claims::Claims;
pub use discovery::Metadata;
pub use error::{IssuerError, TokenError};
pub use issuer::Issuer;
pub use sign_in::{AuthorizationResponse, SignIn, SignInError, SignInSecrets, SignedIn};

//! Why an issuer or a token is of no use.

/// The issuer's metadata or keys could not be had.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the issuer {0}")]
pub struct IssuerError(pub(crate) String);

/// Why a token names nobody. No message quotes the token.
#[derive(Clone, Debug, thiserror::Error)]
pub enum TokenError {
    /// The token is at fault.
    #[error("the token {0}")]
    Invalid(&'static str),
    /// It could not be checked.
    #[error(transparent)]
    Issuer(#[from] IssuerError),
}

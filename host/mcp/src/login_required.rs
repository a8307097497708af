//! The error of an upstream that wants someone to log in.

use std::fmt;

/// An upstream's need of a login, and how to meet it.
#[derive(Clone, Debug)]
pub struct LoginRequired {
    /// Why it is needed.
    pub cause: LoginCause,
    /// Whether the account is the caller's own.
    pub is_personal: bool,
    /// The command that logs in. A person who signs in to the gateway has none.
    pub command: Option<String>,
    /// The path and query at which a gateway connects the account.
    pub path: String,
}

/// Why an upstream needs a login.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoginCause {
    /// There has been none.
    #[error("it answered with HTTP status 401 and no account is connected")]
    NotConnected,
    /// The token can be neither used nor refreshed.
    #[error("the last one has expired or was revoked")]
    Ended,
    /// The request needs scopes that the token lacks.
    #[error("this request needs more permissions than the last one gave (insufficient_scope)")]
    InsufficientScope,
}

impl fmt::Display for LoginRequired {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "needs a login, because {}", self.cause)?;
        self.command.iter().try_for_each(|command| write!(formatter, "; run `{command}`"))
    }
}

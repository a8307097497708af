//! The reasons for which a credential cannot be filled in.

/// Why a placeholder cannot be filled in. An agent that has no grant learns nothing of what exists.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unresolvable {
    /// What follows `${credential:` is no id and brace.
    #[error(
        "a placeholder is not of the form ${{credential:ID}}; write $${{credential: to send that as text"
    )]
    Malformed,
    /// It does not exist, or not for this use.
    #[error(
        "the credential `{0}` does not exist, or is not granted to this agent for this tool and argument"
    )]
    Ungranted(String),
    /// It was never set, or it was revoked.
    #[error("the credential `{0}` is not set")]
    Unknown(String),
    /// Its time is over.
    #[error("the credential `{0}` has expired")]
    Expired(String),
    /// The values would make the call too large.
    #[error("the call has too many placeholders")]
    TooMany,
    /// It was encrypted under another master key.
    #[error("the credential `{0}` cannot be decrypted with this gateway's master key")]
    Unreadable(String),
}

//! The limits on a message, and the errors of checking one.

/// The limits on the size and nesting of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most bytes in one message.
    pub bytes: usize,
    /// The most arrays and objects inside one another.
    pub depth: usize,
}

impl Limits {
    /// For text that Wardpost made itself, or edited after checking it.
    pub const NONE: Self = Self { bytes: u32::MAX as usize, depth: usize::MAX };
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 32 << 20, depth: 128 }
    }
}

/// Why some bytes are not acceptable JSON.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JsonError {
    /// Past [`Limits::bytes`].
    #[error("the message is larger than the limit of {0} bytes (limits.message_bytes)")]
    TooLarge(usize),
    /// Past [`Limits::depth`].
    #[error("the message is nested deeper than the limit of {0} (limits.nesting)")]
    TooDeep(usize),
    /// The bytes are not text.
    #[error("the message is not valid UTF-8 at byte {0}")]
    NotUtf8(usize),
    /// The text is not JSON.
    #[error("the message is not valid JSON: {0}")]
    Malformed(String),
    /// Parsers disagree on which of two values wins, so the one judged might not be the one used.
    #[error("the message has the duplicate key {0:?} in one object")]
    DuplicateKey(String),
}

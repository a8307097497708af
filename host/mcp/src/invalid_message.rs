//! The error of parsing a message.

use wardpost_model::json::JsonError;

use crate::id_scanner::IdScanner;
use crate::protocol::code;

/// Why some bytes are not an acceptable message, with what could be learnt of the message that they were meant as.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct InvalidMessage {
    /// The JSON-RPC error code.
    pub code: i32,
    /// The cause.
    pub reason: String,
    /// Whether the cause is the size limit.
    pub too_large: bool,
    /// The JSON text of the message's id, where it can be known.
    pub id: Option<String>,
    /// Whether it was meant as a response, and so must not be answered.
    pub is_response: bool,
    /// Whether it was meant as a request or notification.
    pub has_method: bool,
}

impl InvalidMessage {
    pub(crate) fn unreadable(error: JsonError, scanner: IdScanner) -> Self {
        let mut invalid = Self::invalid(error.to_string(), scanner);
        match error {
            JsonError::NotUtf8(_) | JsonError::Malformed(_) => invalid.code = code::PARSE_ERROR,
            JsonError::TooLarge(_) => invalid.too_large = true,
            JsonError::TooDeep(_) | JsonError::DuplicateKey(_) => {}
        }
        invalid
    }

    pub(crate) fn invalid(reason: String, scanner: IdScanner) -> Self {
        Self {
            code: code::INVALID_REQUEST,
            reason,
            too_large: false,
            id: scanner.id(),
            is_response: scanner.is_response(),
            has_method: scanner.has_method(),
        }
    }

    /// The reason up to where it starts to quote the sender.
    pub(crate) fn without_quotes(&self) -> &str {
        self.reason.split('"').next().unwrap_or_default().trim_end()
    }
}

//! Collects the pieces of one message, and stops keeping them at the size limit.

use wardpost_model::json::{JsonError, Limits};

use crate::id_scanner::IdScanner;
use crate::invalid_message::InvalidMessage;

/// The bytes of one message as they arrive. Past the size limit it only looks for the message's id.
pub(super) struct MessageBuffer {
    pub(super) limits: Limits,
    bytes: Vec<u8>,
    oversize: Option<IdScanner>,
}

impl MessageBuffer {
    /// `expected` is the length that the sender announced, or 0.
    pub(super) fn new(limits: Limits, expected: usize) -> Self {
        let bytes = Vec::with_capacity(if expected <= limits.bytes { expected } else { 0 });
        Self { limits, bytes, oversize: None }
    }

    pub(super) fn push(&mut self, piece: &[u8]) {
        // One byte more leaves room for the carriage return that may end a line.
        if self.oversize.is_none() && self.bytes.len() + piece.len() > self.limits.bytes.saturating_add(1) {
            self.oversize = Some(IdScanner::of(&std::mem::take(&mut self.bytes)));
        }
        match &mut self.oversize {
            Some(scanner) => scanner.push(piece),
            None => self.bytes.extend_from_slice(piece),
        }
    }

    /// Ends the message and takes its bytes.
    pub(super) fn finish(&mut self) -> Result<Vec<u8>, InvalidMessage> {
        match self.oversize.take() {
            Some(scanner) => Err(InvalidMessage::unreadable(JsonError::TooLarge(self.limits.bytes), scanner)),
            None => Ok(std::mem::take(&mut self.bytes)),
        }
    }
}

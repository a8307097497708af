//! Lets the CSV parser read `"a", "b"`, as ThreatFox and MalwareBazaar write their rows.
//!
//! To the parser a quote opens a cell only as its first byte. So such a quote changes places with the first space before
//! it. Cells are trimmed later, every offset stays as it is in the file, and the file is not copied.

use std::io::{self, Read};

/// Where the parser is after the bytes so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    RowStart,
    CellStart,
    Unquoted,
    Quoted,
    /// The quote closed the cell, unless another follows.
    AfterQuote,
}

/// A reader that moves each opening quote to the start of its cell.
pub(super) struct SpacedQuotes<'a> {
    text: &'a [u8],
    delimiter: u8,
    offset: usize,
    state: State,
    is_comment: bool,
    /// The offset of the last quote that was moved.
    moved: Option<usize>,
}

impl<'a> SpacedQuotes<'a> {
    pub(super) fn new(text: &'a str, delimiter: u8) -> Self {
        Self {
            text: text.as_bytes(),
            delimiter,
            offset: 0,
            state: State::RowStart,
            is_comment: false,
            moved: None,
        }
    }

    fn next_byte(&mut self) -> Option<u8> {
        let rest = self.text.get(self.offset..)?;
        let mut byte = *rest.first()?;
        if self.state == State::RowStart {
            self.is_comment = byte == b'#';
        }
        if self.moved == Some(self.offset) {
            byte = b' ';
        } else if byte == b' ' && matches!(self.state, State::RowStart | State::CellStart) && !self.is_comment
        {
            let spaces = rest.iter().take_while(|byte| **byte == b' ').count();
            if rest.get(spaces) == Some(&b'"') {
                (byte, self.moved) = (b'"', Some(self.offset + spaces));
            }
        }
        self.state = match (self.state, byte) {
            (State::Quoted, b'"') => State::AfterQuote,
            (State::Quoted, _) | (State::RowStart | State::CellStart | State::AfterQuote, b'"') => {
                State::Quoted
            }
            (_, b'\n' | b'\r') => State::RowStart,
            _ if byte == self.delimiter => State::CellStart,
            _ => State::Unquoted,
        };
        self.offset += 1;
        Some(byte)
    }
}

impl Read for SpacedQuotes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        for place in buffer {
            let Some(byte) = self.next_byte() else { break };
            *place = byte;
            filled += 1;
        }
        Ok(filled)
    }
}

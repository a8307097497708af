//! Finds the id of a message that cannot be parsed or kept, so that its request alone can be failed.

use serde_json::Value;

use crate::id::MAX_ID_BYTES;

/// A streaming scanner that reads the outermost object's members from any bytes, in constant memory.
#[derive(Default)]
pub(crate) struct IdScanner {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The start of the outermost key or scalar value being read.
    token: Vec<u8>,
    in_id: bool,
    id: Vec<u8>,
    ids: usize,
    has_method: bool,
    is_rpc: bool,
}

impl IdScanner {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let mut scanner = Self::default();
        scanner.push(bytes);
        scanner
    }

    pub(crate) fn push(&mut self, mut bytes: &[u8]) {
        loop {
            if self.in_string && !self.escaped && (self.depth != 1 || self.token.len() > MAX_ID_BYTES) {
                bytes = &bytes[memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len())..];
            }
            let Some((&byte, rest)) = bytes.split_first() else { return };
            self.step(byte);
            bytes = rest;
        }
    }

    fn step(&mut self, byte: u8) {
        if self.in_string {
            self.in_string = self.escaped || byte != b'"';
            self.escaped = !self.escaped && byte == b'\\';
            return self.keep(byte);
        }
        match byte {
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => {
                self.end_value();
                self.depth = self.depth.saturating_sub(1);
            }
            b',' => self.end_value(),
            b':' if self.depth == 1 => {
                self.in_id = self.token == br#""id""#;
                self.ids += usize::from(self.in_id);
                self.has_method |= self.token == br#""method""#;
                self.is_rpc |= self.token == br#""jsonrpc""# || self.token == br#""result""#;
                self.token.clear();
            }
            b' ' | b'\t' | b'\r' | b'\n' => {}
            _ => {
                self.in_string = byte == b'"';
                self.keep(byte);
            }
        }
    }

    fn keep(&mut self, byte: u8) {
        if self.depth == 1 && self.token.len() <= MAX_ID_BYTES {
            self.token.push(byte);
        }
    }

    fn end_value(&mut self) {
        if self.depth == 1 {
            if std::mem::take(&mut self.in_id) {
                self.id = self.token.clone();
            }
            self.token.clear();
        }
    }

    pub(crate) fn id(&self) -> Option<String> {
        let usable = matches!(serde_json::from_slice(&self.id), Ok(Value::String(_) | Value::Number(_)));
        (usable && self.ids == 1 && self.id.len() <= MAX_ID_BYTES)
            .then(|| String::from_utf8_lossy(&self.id).into_owned())
    }

    pub(crate) fn has_method(&self) -> bool {
        self.has_method
    }

    /// A JSON log line that happens to have an id is not one.
    pub(crate) fn is_response(&self) -> bool {
        self.is_rpc && !self.has_method
    }
}

//! Messages as server-sent events.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use wardpost_model::json::{JsonError, Limits};

use crate::id_scanner::IdScanner;
use crate::invalid_message::InvalidMessage;
use crate::message::Message;

/// Room for a field's name, and for an `id` line after data that fills the limit.
const FIELD_BYTES: usize = 1024;

/// Encodes `message` as one event.
pub fn to_event(message: &Message) -> Bytes {
    message.json().guarded([b"event: message\ndata: ", &message.to_line()[..], b"\n\n"].concat())
}

/// Decodes an event stream that arrives in pieces.
pub(crate) struct Events {
    limits: Limits,
    line: Vec<u8>,
    line_is_blank: bool,
    after_return: bool,
    /// None until the event has a `data` line.
    data: Option<Vec<u8>>,
    oversize: bool,
    /// Whether the stream answers many requests, so that an oversize event must be read on for its id.
    is_multiplexed: bool,
    scanner: Option<IdScanner>,
    is_endpoint: bool,
    /// The data of an `endpoint` event, with which a stream of the HTTP+SSE transport begins.
    pub(crate) endpoint: Option<Vec<u8>>,
    id: Option<Vec<u8>>,
    ready: VecDeque<Result<Message, InvalidMessage>>,
    /// The id of the last whole event, from which a broken stream can be resumed.
    pub(crate) last_id: Option<Vec<u8>>,
    /// How long the server wants us to wait before resuming.
    pub(crate) retry: Option<Duration>,
}

impl Events {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            line: Vec::new(),
            line_is_blank: true,
            after_return: false,
            data: None,
            oversize: false,
            is_multiplexed: false,
            scanner: None,
            is_endpoint: false,
            endpoint: None,
            id: None,
            ready: VecDeque::new(),
            last_id: None,
            retry: None,
        }
    }

    /// For a stream that carries the answers to many requests.
    pub(crate) fn multiplexed(limits: Limits) -> Self {
        Self { is_multiplexed: true, ..Self::new(limits) }
    }

    /// Drops the half-read event of a stream that broke.
    pub(crate) fn restart(&mut self) {
        *self = Self { last_id: self.last_id.take(), retry: self.retry, ..Self::new(self.limits) };
    }

    /// The size of the event that is being read.
    pub(crate) fn buffered_bytes(&self) -> usize {
        self.data.as_ref().map_or(0, Vec::len) + self.line.len()
    }

    pub(crate) fn pop(&mut self) -> Option<Result<Message, InvalidMessage>> {
        self.ready.pop_front()
    }

    pub(crate) fn push(&mut self, mut piece: &[u8]) {
        while let Some((&first, rest)) = piece.split_first() {
            if std::mem::take(&mut self.after_return) && first == b'\n' {
                piece = rest;
                continue;
            }
            let Some(end) = memchr::memchr2(b'\n', b'\r', piece) else { return self.extend_line(piece) };
            self.extend_line(&piece[..end]);
            self.end_line();
            self.after_return = piece[end] == b'\r';
            piece = &piece[end + 1..];
        }
    }

    fn extend_line(&mut self, part: &[u8]) {
        let starts_line = self.line_is_blank;
        self.line_is_blank &= part.is_empty();
        if let Some(scanner) = &mut self.scanner {
            scanner.push(part.strip_prefix(b"data:").filter(|_| starts_line).unwrap_or(part));
        }
        if self.oversize {
            return;
        }
        if self.buffered_bytes() + part.len() <= self.limits.bytes.saturating_add(FIELD_BYTES) {
            return self.line.extend_from_slice(part);
        }
        if self.is_multiplexed {
            let scanner = self.scanner.insert(IdScanner::of(self.data.as_deref().unwrap_or_default()));
            scanner.push(self.line.strip_prefix(b"data:").unwrap_or(&self.line));
            scanner.push(part.strip_prefix(b"data:").filter(|_| starts_line).unwrap_or(part));
        } else {
            // Said at once, because the line may never end.
            self.report_oversize(IdScanner::default());
        }
        (self.oversize, self.line, self.data) = (true, Vec::new(), None);
    }

    fn report_oversize(&mut self, scanner: IdScanner) {
        self.ready
            .push_back(Err(InvalidMessage::unreadable(JsonError::TooLarge(self.limits.bytes), scanner)));
    }

    fn end_line(&mut self) {
        if std::mem::replace(&mut self.line_is_blank, true) {
            return self.end_event();
        }
        let mut whole = std::mem::take(&mut self.line);
        let line = whole.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&whole);
        let (field, value) = line.split_at(memchr::memchr(b':', line).unwrap_or(line.len()));
        let value = value.strip_prefix(b": ").or(value.strip_prefix(b":")).unwrap_or(value);
        match field {
            b"data" => match &mut self.data {
                Some(data) => {
                    data.push(b'\n');
                    data.extend_from_slice(value);
                }
                None => {
                    let field_bytes = whole.len() - value.len();
                    whole.drain(..field_bytes);
                    self.data = Some(whole);
                }
            },
            b"event" => self.is_endpoint = value.trim_ascii() == b"endpoint",
            b"id" if value.len() <= FIELD_BYTES => self.id = Some(value.to_vec()),
            b"retry" => self.retry = String::from_utf8_lossy(value).parse().ok().map(Duration::from_millis),
            _ => {}
        }
    }

    fn end_event(&mut self) {
        self.oversize = false;
        self.last_id = self.id.take().or(self.last_id.take());
        if let Some(scanner) = self.scanner.take() {
            self.report_oversize(scanner);
        }
        let is_endpoint = std::mem::take(&mut self.is_endpoint) && self.is_multiplexed;
        match self.data.take().filter(|data| !data.trim_ascii().is_empty()) {
            Some(data) if is_endpoint => self.endpoint = Some(data),
            Some(data) => self.ready.push_back(Message::parse(data, self.limits)),
            None => {}
        }
    }
}

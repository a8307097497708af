//! Lines and server-sent events give the same messages however the bytes are split, and survive being sent on.

#![no_main]

// The decoder of events is private to `wardpost-mcp`.
#[path = "../../host/mcp/src"]
#[allow(dead_code, unfulfilled_lint_expectations, unused_imports, reason = "only part of the crate is here")]
mod included {
    pub mod framing;
    pub mod id;
    pub mod id_scanner;
    pub mod message;
    pub mod protocol;
    pub mod invalid_message;
}

use futures_util::{FutureExt, stream};
use included::message::Message;
use included::invalid_message::InvalidMessage;
use included::{framing, id, id_scanner, message, protocol, invalid_message};
use tokio_util::io::StreamReader;
use wardpost_model::json::Limits;

/// Small, so that inputs pass them often.
const LIMITS: Limits = Limits { bytes: 200, depth: 6 };

type Read = Vec<Result<Message, InvalidMessage>>;

fn lines(bytes: &[u8], piece: usize, limits: Limits) -> Read {
    let pieces = stream::iter(bytes.chunks(piece).map(Ok::<_, std::io::Error>));
    let mut lines = framing::Lines::new(StreamReader::new(pieces));
    std::iter::from_fn(|| lines.next(|| limits).now_or_never().unwrap()).collect()
}

fn events(bytes: &[u8], piece: usize) -> (Read, Option<Vec<u8>>) {
    let mut events = framing::Events::new(LIMITS);
    bytes.chunks(piece).for_each(|piece| events.push(piece));
    (std::iter::from_fn(|| events.pop()).collect(), events.last_id)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = |piece| (lines(bytes, piece, LIMITS), events(bytes, piece));
    let whole = read(usize::MAX);
    for piece in [1, 2 + bytes.len() % 61] {
        assert_eq!(format!("{:?}", read(piece)), format!("{whole:?}"), "in pieces of {piece}");
    }

    let (as_lines, (as_events, _)) = whole;
    let each_alone = bytes.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let text = |message: &Message| message.json().as_str().to_owned();
    let expected = each_alone.filter_map(|line| Message::parse(line, LIMITS).ok());
    assert!(as_lines.iter().flatten().map(text).eq(expected.map(|message| text(&message))));

    for message in as_lines.iter().chain(&as_events).flatten() {
        let (sent_on, _) = events(&framing::to_event(message), usize::MAX);
        let [Ok(sent_on)] = &sent_on[..] else { panic!("{message:?} became {sent_on:?}") };
        assert_eq!(sent_on.json().root().canonical(), message.json().root().canonical());

        // Had it been too large, no other request than its own would have failed.
        let refused = lines(text(sent_on).as_bytes(), 7, Limits { bytes: 8, ..LIMITS });
        let [Err(InvalidMessage { id, too_large: true, .. })] = &refused[..] else { panic!("{refused:?}") };
        assert!(id.is_none() || id.as_deref() == message.at(&["id"]).map(|id| id.raw()), "{id:?}");
    }
});

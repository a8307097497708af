//! However a stream is cut into pieces, the same messages come out, and a bad one costs only itself.

use futures_util::{FutureExt, stream};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use tokio_util::io::StreamReader;
use wardpost_model::json::Limits;

use super::*;
use crate::invalid_message::InvalidMessage;
use crate::message::Message;

const LIMITS: Limits = Limits { bytes: 200, depth: 8 };

/// A response with its id last, after a decoy, as the TypeScript SDK orders it.
fn response(id: usize, text: &str) -> String {
    json!({"result": {"id": "decoy", "text": text}, "jsonrpc": "2.0", "id": id}).to_string()
}

fn texts() -> impl Strategy<Value = Vec<String>> {
    let text = (r#"[a-c"\\{}\[\],:é\n]{0,12}"#, 0..4usize)
        .prop_map(|(text, size)| text.repeat(6usize.pow(size as u32)));
    prop::collection::vec(text, 1..6)
}

fn read_lines(bytes: &[u8], piece: usize) -> Vec<Result<Message, InvalidMessage>> {
    let pieces = stream::iter(bytes.chunks(piece).map(Ok::<_, std::io::Error>));
    let mut lines = Lines::new(StreamReader::new(pieces));
    std::iter::from_fn(|| lines.next(|| LIMITS).now_or_never().unwrap()).collect()
}

fn read_events(bytes: &[u8], piece: usize) -> Vec<Result<Message, InvalidMessage>> {
    let mut events = Events::new(LIMITS);
    bytes.chunks(piece).for_each(|piece| events.push(piece));
    std::iter::from_fn(|| events.pop()).collect()
}

fn assert_only_oversize_failed(sent: &[String], read: &[Result<Message, InvalidMessage>]) {
    assert_eq!(sent.len(), read.len());
    for (sent, read) in sent.iter().zip(read) {
        match read {
            Ok(message) => assert!(message.json().as_str() == sent && sent.len() <= LIMITS.bytes),
            Err(invalid) => assert!(invalid.too_large && sent.len() > LIMITS.bytes, "{invalid}"),
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 128, ..Config::default() })]

    #[test]
    fn lines_survive_any_cutting(texts in texts(), piece in 1..400usize, end in "\r?\n\n?") {
        let sent: Vec<String> = texts.iter().enumerate().map(|(id, text)| response(id, text)).collect();
        let read = read_lines(sent.join(&end).as_bytes(), piece);
        assert_only_oversize_failed(&sent, &read);
        for (id, invalid) in read.iter().enumerate().filter_map(|(id, read)| Some((id, read.as_ref().err()?))) {
            prop_assert_eq!((invalid.id.clone(), invalid.is_response), (Some(id.to_string()), true));
        }
    }

    #[test]
    fn events_survive_any_cutting(texts in texts(), piece in 1..400usize, end in "\r\n|\r|\n") {
        let sent: Vec<String> = texts.iter().enumerate().map(|(id, text)| response(id, text)).collect();
        let events: Vec<String> = sent.iter().map(|data| format!(": hi{end}data: {data}{end}id: 1{end}{end}")).collect();
        assert_only_oversize_failed(&sent, &read_events(events.concat().as_bytes(), piece));
    }

    #[test]
    fn a_shared_stream_names_the_id_of_an_oversize_event(texts in texts(), piece in 1..400usize, end in "\r\n|\r|\n") {
        let sent: Vec<String> = texts.iter().enumerate().map(|(id, text)| response(id, text)).collect();
        let stream: String = sent.iter().map(|data| format!("event: message{end}data: {data}{end}id: 9{end}{end}")).collect();
        let mut events = Events::multiplexed(LIMITS);
        format!("data: /post{end}event: endpoint{end}{end}{stream}").as_bytes().chunks(piece).for_each(|piece| events.push(piece));
        let read: Vec<_> = std::iter::from_fn(|| events.pop()).collect();
        prop_assert_eq!(events.endpoint, Some(b"/post".to_vec()));
        assert_only_oversize_failed(&sent, &read);
        for (id, invalid) in read.iter().enumerate().filter_map(|(id, read)| Some((id, read.as_ref().err()?))) {
            prop_assert_eq!((invalid.id.clone(), invalid.is_response), (Some(id.to_string()), true));
        }
    }

    #[test]
    fn noise_does_not_cost_the_next_message(noise in prop::collection::vec(any::<u8>(), 0..2000), piece in 1..400usize) {
        let good = response(1, "ok");
        let lines = read_lines(&[&noise, &b"\n"[..], good.as_bytes()].concat(), piece);
        let events = read_events(&[&noise, format!("\n\n\ndata:{good}\n\n").as_bytes()].concat(), piece);
        for read in [lines, events] {
            prop_assert_eq!(read.last().unwrap().as_ref().unwrap().json().as_str(), &good);
        }
    }
}

#[test]
fn the_limit_is_exact() {
    let filler = LIMITS.bytes - response(0, "").len();
    let sent = [response(0, &"a".repeat(filler)), response(1, &"a".repeat(filler + 1))];
    assert_only_oversize_failed(&sent, &read_lines((sent.join("\r\n") + "\r\n").as_bytes(), 7));
}

#[test]
fn a_message_cannot_hide_another_between_line_breaks() {
    let text = "{\"jsonrpc\":\"2.0\",\"method\":\"a\",\"x\":\r{\"jsonrpc\":\"2.0\",\"method\":\"b\"}\n}";
    let message = Message::parse(text.as_bytes(), LIMITS).unwrap();
    assert_eq!(message.to_line(), text.replace(['\r', '\n'], " "));
}

#[test]
fn a_json_log_line_is_not_taken_for_a_response() {
    let read = read_lines(br#"{"level":"info","id":1}"#, 5);
    assert!(!read[0].as_ref().unwrap_err().is_response);
}

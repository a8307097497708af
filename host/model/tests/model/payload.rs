//! Guards are given every string, and a redaction removes exactly what was asked.

use std::collections::BTreeSet;
use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};
use wardpost_model::json::{Json, JsonError, Limits};
use wardpost_model::{Payload, PointerBuffer, Reading, Redaction};

use crate::documents::{document, parse, places, seeded, value_of};

fn payload(text: &str) -> Payload {
    Payload::new(parse(text).root(), Limits::default()).unwrap()
}

fn redaction(text: usize, span: Range<usize>, replacement: &str) -> Redaction {
    Redaction { text, span, replacement: replacement.to_owned() }
}

fn strings(value: &Value) -> Vec<(String, &str)> {
    places(value).into_iter().filter_map(|(path, value)| Some((path, value.as_str()?))).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn leaves_are_the_string_values_with_their_pointers((value, text) in document()) {
        let payload = payload(&text);
        let leaves: Vec<_> = payload.leaves().map(|leaf| (leaf.path.to_string(), leaf.text)).collect();
        prop_assert_eq!(leaves, strings(&value));
    }

    #[test]
    fn a_pointer_buffer_has_each_pointer_in_any_order((_, text) in document()) {
        let (payload, mut buffer) = (payload(&text), PointerBuffer::default());
        for leaf in payload.texts().chain(payload.leaves().step_by(2)) {
            let (previous, expected) = (buffer.as_str().to_owned(), leaf.path.to_string());
            let kept = buffer.move_to(leaf.path);
            prop_assert_eq!(buffer.as_str(), &expected);
            prop_assert_eq!(previous.get(..kept).unwrap(), expected.get(..kept).unwrap());
        }
    }

    #[test]
    fn guards_get_every_value_and_every_key_that_is_not_a_plain_word((value, text) in document()) {
        let places = places(&value);
        let keys = places.iter().filter_map(|(_, value)| value.as_object()).flat_map(|object| object.keys());
        let unusual = keys.map(String::as_str).filter(|key| key.contains(|letter| !"ab_".contains(letter)));
        let expected: BTreeSet<&str> = strings(&value).into_iter().map(|(_, text)| text).chain(unusual).collect();
        let payload = payload(&text);
        prop_assert_eq!(payload.texts().map(|leaf| leaf.text).collect::<BTreeSet<_>>(), expected);
    }

    #[test]
    fn redacting_every_text_leaves_none_and_keeps_the_shape((value, text) in document()) {
        let payload = payload(&text);
        let all: Vec<_> =
            payload.texts().enumerate().map(|(index, leaf)| redaction(index, 0..leaf.text.len(), "X")).collect();
        let cleaned = value_of(payload.redact(&all).unwrap().as_str());
        prop_assert_eq!(places(&cleaned).len(), places(&value).len());
        for ((path, new), (_, old)) in places(&cleaned).into_iter().zip(places(&value)) {
            prop_assert!(!path.contains(['"', '\\', '~', '\n', '€']), "a key survives in {path}");
            match old {
                Value::String(_) => prop_assert_eq!(new, "X"),
                Value::Array(_) | Value::Object(_) => {}
                scalar => prop_assert_eq!(new, scalar),
            }
        }
    }

    #[test]
    fn exactly_the_characters_in_some_span_are_removed(
        text in crate::documents::text(),
        ends in prop::collection::vec(any::<[Index; 2]>(), 0..4),
    ) {
        let boundaries: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
        let spans = ends.iter().map(|ends| ends.map(|end| *end.get(&boundaries)));
        let spans: Vec<_> = spans.map(|[one, other]| redaction(0, one.min(other)..one.max(other), "X")).collect();
        let cleaned = payload(&json!([text]).to_string()).redact(&spans).unwrap();
        let cleaned = value_of(cleaned.as_str())[0].as_str().unwrap().to_owned();
        let kept = text.char_indices().filter(|(at, _)| !spans.iter().any(|one| one.span.contains(at)));
        prop_assert_eq!(cleaned.replace('X', ""), kept.map(|(_, character)| character).collect::<String>());
        prop_assert_eq!(cleaned.contains('X'), !spans.is_empty());
    }
}

#[test]
fn overlapping_spans_merge_under_the_first_replacement() {
    let spans =
        [redaction(0, 2..5, "B"), redaction(0, 1..3, "A"), redaction(0, 3..4, "C"), redaction(0, 6..7, "D")];
    assert_eq!(payload(r#""01234567""#).redact(&spans).unwrap().as_str(), r#""0A5D7""#);
}

#[test]
fn a_long_text_is_scanned_once_and_redacted_everywhere() {
    let long = format!("bad{}", ".".repeat(200));
    let payload = payload(&json!({"content": [long], "structured": long}).to_string());
    assert_eq!((payload.texts().len(), payload.leaves().count()), (1, 2));
    let cleaned = long.replace("bad", "X");
    let message = payload.redact(&[redaction(0, 0..3, "X")]).unwrap();
    assert_eq!(value_of(message.as_str()), json!({"content": [cleaned], "structured": cleaned}));
}

#[test]
fn texts_are_numbered_around_their_repeats() {
    let [one, two] = ["1\n", "2"].map(|text| text.repeat(200));
    let payload = payload(&json!([one, one, "a", two, one, {"k-1": two}, {"k-1": "b\n"}]).to_string());
    let texts: Vec<_> = payload.texts().map(|leaf| (leaf.path.to_string(), leaf.text)).collect();
    let expected = [("/0", &*one), ("/2", "a"), ("/3", &two), ("/5", "k-1"), ("/6/k-1", "b\n")];
    assert_eq!(texts, expected.map(|(path, text)| (path.to_owned(), text)));
    let cleaned = payload.redact(&[redaction(2, 0..200, "X"), redaction(4, 0..1, "Y")]).unwrap();
    assert_eq!(value_of(cleaned.as_str()), json!([one, one, "a", "X", one, {"k-1": "X"}, {"k-1": "Y\n"}]));
}

#[test]
fn only_the_payloads_own_unskipped_strings_are_judged_and_changed() {
    let message = parse(r#"{"id": "bad", "result": {"data": "bad", "n": 1.0, "text": "b\u0061d"} }"#);
    let root = message.root().get("result").unwrap();
    let payload = Payload::reading(root, Limits::default(), |path, _, _| {
        if path == "/data" { Reading::Skipped } else { Reading::Text }
    })
    .unwrap();
    let texts: Vec<_> = payload.texts().map(|leaf| (leaf.path.to_string(), leaf.text)).collect();
    assert_eq!(texts, [("/text".to_owned(), "bad")]);
    let cleaned = payload.redact(&[redaction(0, 0..3, "\"")]).unwrap();
    assert_eq!(cleaned.as_str(), r#"{"id": "bad", "result": {"data": "bad", "n": 1.0, "text": "\""} }"#);
    assert_eq!(payload.root_in(&cleaned).raw(), r#"{"data": "bad", "n": 1.0, "text": "\""}"#);
}

#[test]
fn paths_cannot_grow_with_the_square_of_the_message() {
    let limits = Limits { bytes: 10_000, depth: 8 };
    let message = Json::parse(json!({"k".repeat(4000): vec![""; 1000]}).to_string(), limits).unwrap();
    assert_eq!(Payload::new(message.root(), limits).unwrap_err(), JsonError::TooLarge(10_000));
    let all_skipped = Payload::reading(message.root(), limits, |_, _, _| Reading::Skipped);
    assert_eq!(all_skipped.unwrap_err(), JsonError::TooLarge(10_000));
}

#[test]
fn the_deepest_configurable_message_fits_a_threads_stack() {
    let text = format!("{}\"x\"{}", "{\"a\":".repeat(1000), "}".repeat(1000));
    let limits = Limits { depth: 1000, ..Limits::default() };
    let payload = Payload::new(Json::parse(text, limits).unwrap().root(), limits).unwrap();
    assert_eq!(payload.text(0).unwrap().path.to_string(), "/a".repeat(1000));
}

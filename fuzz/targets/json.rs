//! `Json` reads what serde_json reads, its leaves are the strings, and a redaction removes its span and no more.

#![no_main]

use serde_json::Value;
use wardpost_model::json::{Json, JsonError, Kind, Limits, Node};
use wardpost_model::{Payload, Redaction};

/// Below serde_json's own limit on depth.
const LIMITS: Limits = Limits { bytes: 1 << 30, depth: 100 };
const MARK: &str = "[REDACTED \"é\"]";

/// The value as the index alone describes it.
fn rebuilt(node: Node<'_>) -> Value {
    match node.kind() {
        Kind::String => node.as_str().unwrap().into(),
        Kind::Array => node.items().map(rebuilt).collect(),
        Kind::Object => node.members().map(|(key, value)| (key.as_str().unwrap(), rebuilt(value))).collect(),
        _ => node.raw().parse().unwrap(),
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(members) => members.values().flat_map(strings).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

fn without_middle_third(index: usize, text: &str) -> (Redaction, String) {
    let span = text.floor_char_boundary(text.len() / 3)..text.ceil_char_boundary(text.len() * 2 / 3);
    let mut cleaned = text.to_owned();
    cleaned.replace_range(span.clone(), MARK);
    (Redaction { text: index, span, replacement: MARK.into() }, cleaned)
}

fn check_redaction(payload: &Payload) {
    let all = payload.texts().enumerate().map(|(index, leaf)| without_middle_third(index, leaf.text).0);
    let cleaned = payload.redact(&all.collect::<Vec<_>>()).unwrap();
    let cleaned = Payload::new(payload.root_in(&cleaned), LIMITS).unwrap();
    let expected = payload.leaves().map(|leaf| without_middle_third(0, leaf.text).1);
    assert!(cleaned.leaves().map(|leaf| leaf.text).eq(expected), "{:?}", cleaned.message());
    assert!(cleaned.unusual_keys().all(|key| key.text.contains(MARK)));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // serde_json gives keys that start so a meaning of its own.
    if memchr::memmem::find(bytes, b"$serde_json").is_some() {
        return;
    }
    let theirs = serde_json::from_slice::<Value>(bytes);
    let json = match Json::parse(bytes, LIMITS) {
        Ok(json) => json,
        Err(JsonError::DuplicateKey(_) | JsonError::TooDeep(_)) => return,
        Err(error) => return assert!(theirs.is_err(), "refused valid JSON: {error}"),
    };
    let payload = Payload::new(json.root(), LIMITS).unwrap();
    check_redaction(&payload);
    let canonical = Json::parse(json.root().canonical(), LIMITS).unwrap();
    assert_eq!(canonical.root().canonical(), canonical.as_str());

    match theirs {
        Ok(value) => {
            assert_eq!(rebuilt(json.root()), value);
            assert_eq!(rebuilt(canonical.root()), value);
            assert!(payload.leaves().map(|leaf| leaf.text).eq(strings(&value)));
            assert!(payload.leaves().all(|leaf| value.pointer(&leaf.path.to_string()).unwrap() == leaf.text));
        }
        // The grammar allows these, though a `Value` cannot hold them.
        Err(error) => {
            let causes = ["surrogate", "end of hex escape", "out of range"];
            assert!(causes.iter().any(|cause| error.to_string().contains(cause)), "accepted: {error}");
        }
    }
});

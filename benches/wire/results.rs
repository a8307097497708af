//! What the upstream returns: stretches of this project's own prose and code.

use std::sync::LazyLock;

use serde_json::{Value, json};

/// In KB.
pub(crate) const SIZES: [usize; 3] = [1, 100, 10_000];

/// The size of the results that the memory benchmark leaves unread.
pub(crate) const UNREAD_KILOBYTES: usize = 5000;

/// A fixed sample of this project's prose and code, which is not kept up to date: figures can be compared only over the
/// same text. The guards must find nothing in it, or a reply would not be the one that is wanted.
const CORPUS: &str = include_str!("sample.txt");

/// For each size, the JSON of its results. The small ones are each kilobyte of the corpus in turn.
static RESULTS: [LazyLock<Vec<String>>; 4] = [
    LazyLock::new(|| (0..CORPUS.len() / 1000).map(|from| result(from, SIZES[0])).collect()),
    LazyLock::new(|| vec![result(0, SIZES[1])]),
    LazyLock::new(|| vec![result(0, SIZES[2])]),
    LazyLock::new(|| vec![result(0, UNREAD_KILOBYTES)]),
];

fn result(from: usize, kilobytes: usize) -> String {
    let text = CORPUS.repeat(1 + kilobytes * 1000 / CORPUS.len());
    let edge = |kilobyte: usize| text.floor_char_boundary(kilobyte * 1000);
    json!({"content": [{"type": "text", "text": text.get(edge(from)..edge(from + kilobytes))}]}).to_string()
}

/// The first `bytes` of the sample text.
pub(crate) fn sample(bytes: usize) -> &'static str {
    CORPUS.get(..CORPUS.floor_char_boundary(bytes)).unwrap()
}

/// The result that a call with these arguments must get.
pub(super) fn wanted(kilobytes: usize, page: usize) -> &'static str {
    let results =
        &RESULTS[SIZES.iter().chain([&UNREAD_KILOBYTES]).position(|&size| size == kilobytes).unwrap()];
    &results[page % results.len()]
}

/// A progress notification of 1 MB.
pub(super) fn progress(token: &Value) -> String {
    let text = CORPUS.repeat(1 + 1_000_000 / CORPUS.len());
    let params = json!({"progressToken": token, "progress": 1, "message": text.get(..text.floor_char_boundary(1_000_000))});
    json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}).to_string()
}

/// The pieces of a reply, in order.
pub(super) fn reply<'a>(id: &'a str, result: &'a str) -> [&'a str; 5] {
    [r#"{"jsonrpc":"2.0","id":"#, id, r#","result":"#, result, "}"]
}

/// A proxy may write the same reply in other bytes, so one that differs is parsed before it is called wrong.
pub(super) fn is_reply(text: &str, id: usize, result: &str) -> bool {
    let rest =
        reply(&id.to_string(), result).into_iter().try_fold(text, |rest, piece| rest.strip_prefix(piece));
    let parse = |text| serde_json::from_str::<Value>(text).unwrap_or_default();
    rest.is_some() || {
        let (got, wanted) = (parse(text), parse(result));
        got["id"] == id && got["result"]["content"][0]["text"] == wanted["content"][0]["text"]
    }
}

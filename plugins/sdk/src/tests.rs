//! Settings and in-memory calls, as an author meets them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::testing::{Counters, call, load};
use crate::{Hop, Leaf, Value, Window, json};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    limits: BTreeMap<String, Vec<u8>>,
}

#[test]
fn a_rejection_points_at_the_wrong_setting() {
    assert_eq!(load::<Settings>(json!({ "limits": { "a": [1] } })).unwrap().limits["a"], [1]);
    let rejection = |settings| load::<Settings>(settings).unwrap_err().to_string();
    assert_eq!(rejection(json!({ "limts": {} })), "/limts: unknown field `limts`, expected `limits`");
    assert_eq!(
        rejection(json!({ "limits": { "a/b": [1, "2"] } })),
        r#"/limits/a~1b/1: invalid type: string "2", expected u8"#
    );
    assert_eq!(rejection(json!({})), "missing field `limits`");
}

#[test]
fn a_built_call_has_what_it_was_given() {
    let call = call("fs__read")
        .arguments(json!({ "a/b": ["x", 1, { "c": "y" }] }))
        .result(json!("done"))
        .chain([Hop::new("boss"), Hop::new("worker")])
        .build();
    assert_eq!(call.agent(), "worker");
    assert_eq!(call.argument_leaves(), [Leaf::new("/a~1b/0", "x"), Leaf::new("/a~1b/2/c", "y")]);
    assert_eq!(Vec::from_iter(call.argument_leaves()[1].keys()), ["a/b", "2", "c"]);
    assert_eq!(call.result::<Value>().unwrap(), Some(json!("done")));
    assert!(call.arguments::<Vec<u8>>().is_err());
}

#[test]
fn budgets_end_with_their_run_or_window() {
    let counters = Counters::default();
    let reserve = |run, time, window| {
        call("tool").run(run).unix_milliseconds(time).counters(&counters).build().reserve("key", 1, window)
    };
    assert_eq!(["a", "a", "b"].map(|run| reserve(run, 0, Window::Run)), [true, false, true]);
    let calls = [("a", 0), ("b", 999), ("b", 1000)];
    assert_eq!(calls.map(|(run, time)| reserve(run, time, Window::Seconds(1))), [true, false, true]);
}

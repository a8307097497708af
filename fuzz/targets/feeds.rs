//! A feed means the same however Windows saves it, hides no other feed, and finds what it lists.

#![no_main]

use wardpost_sdk::{File, Setup, ThreatFeed, Value, json, testing};
use wardpost_threat_feed::Feeds;

fn load(contents: &[&[u8]]) -> Option<(Feeds, Value)> {
    let mut setup = Setup::default();
    setup.files.extend(contents.iter().map(|contents| File::new("feed", *contents)));
    let feeds = testing::load_with(json!({"curated": false}), &mut setup).ok()?;
    Some((feeds, setup.detail["feeds"][0].clone()))
}

fn found(feeds: &Feeds, arguments: Value) -> Vec<String> {
    let matches = feeds.match_call(&testing::call("up__tool").arguments(arguments).build());
    matches.into_iter().map(|found| found.indicator).collect()
}

/// The input as a single indicator, if it is one that a call could spell the same way.
fn check_value(value: &str) {
    let feed = json!({"wardpost_feed": 1, "indicators": [{"value": value}]}).to_string();
    let is_word = value.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"<>`".contains(&byte));
    if is_word && let Some((feeds, _)) = load(&[feed.as_bytes()]) {
        assert_eq!(found(&feeds, json!({"path": value, "url": format!("http://{value}")})), [value]);
    }
}

/// A line with a `%` is never skipped.
fn check_skipping(text: &str) {
    thread_local!(static CURATED: Feeds = testing::load(json!({})).unwrap());
    let found = |text: &str| CURATED.with(|feeds| found(feeds, json!({"content": text})));
    assert_eq!(found(text), found(&format!("% {}", text.trim().replace('\n', "\n% "))));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    check_value(&text);
    check_skipping(&text);

    let counts = |text: &str| load(&[text.as_bytes()]).map(|(_, counts)| counts);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(counts(&windows), counts(&text));

    let other = br#"{"wardpost_feed": 1, "indicators": [{"value": "/etc/shadow", "severity": "critical"}]}"#;
    if let Some((feeds, _)) = load(&[bytes, other]) {
        let found = found(&feeds, json!({"command": text, "input": text, "path": "/etc/shadow"}));
        // Only the 16 strongest are reported.
        assert!(found.len() == 16 || found.iter().any(|indicator| indicator == "/etc/shadow"), "{found:?}");
    }
});

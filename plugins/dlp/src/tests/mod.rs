//! What is found, what is left alone, and the settings. Secrets are put together here, so that no file holds one.

mod destinations;
mod finding;
mod fixtures;
mod generated;
mod places;
mod settings;
mod shapes;

use std::sync::LazyLock;

use wardpost_sdk::{Finding, InjectionGuard, Origin, Value, json, testing};

use crate::Dlp;

const LETTERS: &str = "aB3dE7gH1jK9mN5pQ2sT8vW4yZ6cF0";
const HEX: &str = "3fa9c07e5b1d8246a";

/// The time of a call, in seconds.
const NOW: u64 = 1_800_000_000;

static DEFAULT: LazyLock<Dlp> = LazyLock::new(|| testing::load(json!({})).unwrap());

fn noise(alphabet: &str, length: usize) -> String {
    alphabet.chars().cycle().take(length).collect()
}

fn github_token() -> String {
    format!("ghp_{}", noise(LETTERS, 36))
}

fn scan(settings: &Value, origin: Origin, value: &Value) -> Vec<Finding> {
    let plugin: Dlp = testing::load(settings.clone()).unwrap();
    plugin.scan(&testing::call("mail__send").build(), origin, &testing::leaves(value))
}

/// Each rule that finds something in `text`, with what it found.
fn found_with(settings: &Value, text: &str) -> Vec<(String, String)> {
    let findings = scan(settings, Origin::Result, &json!(text));
    findings.into_iter().map(|one| (one.grounds.rule, text.get(one.span).unwrap().to_owned())).collect()
}

/// The same on default settings, for a `text` that was read from the file `path`.
fn found_in(path: &str, text: &str) -> Vec<(String, String)> {
    let call =
        testing::call("fs__read").arguments(json!({"path": path})).unix_milliseconds(NOW * 1000).build();
    let findings = DEFAULT.scan(&call, Origin::Result, &testing::leaves(&json!(text)));
    findings.into_iter().map(|one| (one.grounds.rule, text.get(one.span).unwrap().to_owned())).collect()
}

#[track_caller]
fn assert_finds(rule: &str, before: &str, secret: &str, after: &str) {
    let text = format!("{before}{secret}{after}");
    assert_eq!(found_with(&json!({}), &text), [(rule.to_owned(), secret.to_owned())], "in {text:?}");
}

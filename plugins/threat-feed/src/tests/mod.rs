//! Loads the plugin natively, and asks it about calls.

mod formats;
mod matching;
mod properties;
mod publishers;
mod samples;

use wardpost_sdk::{Action, File, Rejection, Setup, ThreatFeed, ThreatMatch, Value, json, testing};

use crate::Feeds;

/// 2026-01-01T00:00:00Z.
const NOW: u64 = 1_767_225_600_000;

fn load(settings: Value, feed: impl Into<Vec<u8>>) -> Result<(Feeds, Setup), Rejection> {
    let mut setup = Setup::default();
    setup.files.push(File::new("feed", feed));
    Ok((testing::load_with(settings, &mut setup)?, setup))
}

fn feeds(feed: &str) -> Feeds {
    load(json!({}), feed).unwrap().0
}

impl Feeds {
    fn ask(&self, arguments: Value) -> Vec<ThreatMatch> {
        self.match_call(&testing::call("up__tool").arguments(arguments).unix_milliseconds(NOW).build())
    }

    /// Asserts the strongest action for each of `texts` as the argument `name`.
    #[track_caller]
    fn answers(&self, expected: Action, name: &str, texts: &[&str]) {
        let action =
            |text: &str| self.ask(json!({ name: text })).first().map_or(Action::Allow, |found| found.action);
        let wrong: Vec<_> = texts.iter().filter(|text| action(text) != expected).collect();
        assert!(wrong.is_empty(), "not {expected:?} as `{name}`: {wrong:#?}");
    }

    #[track_caller]
    fn separates(&self, denied: &[&str], allowed: &[&str]) {
        self.answers(Action::Deny, "input", denied);
        self.answers(Action::Allow, "input", allowed);
    }
}

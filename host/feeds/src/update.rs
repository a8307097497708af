//! A new download on its way to a generation, and the checks that keep a server's error from replacing a good copy.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::value::RawValue;
use tokio::sync::oneshot;
use wardpost_model::config::ConfigError;
use wardpost_policy::Policy;

use crate::subscription::Subscription;
use crate::taxii::{self, TOO_MANY_PAGES};
use crate::version::FeedVersion;

/// New contents, which no generation has been tried with.
pub struct FeedUpdate {
    /// The subscription that they were downloaded for.
    pub subscription: Arc<Subscription>,
    /// The download.
    pub version: FeedVersion,
    /// Takes why they were refused, if they were.
    pub answer: oneshot::Sender<Result<(), String>>,
}

impl FeedUpdate {
    /// Refuses `next`, which has loaded with these contents, if it would lose the feed's entries by them.
    pub fn check(&self, next: &Policy) -> Result<(), ConfigError> {
        let (Subscription { plugin, feed, .. }, contents) =
            (&*self.subscription, &*self.version.file.contents);
        let found = next.plugins().enumerate().find(|(_, (entry, _))| entry.name == *plugin);
        let Some((index, (_, loaded))) = found else { return Ok(()) };
        let cause = match loaded.ready().detail.get("unusable") {
            Some(causes) => causes[&feed.name].as_str(),
            None => is_only_comments(contents).then_some("it has only comments, and may be an error message"),
        };
        let empty = loaded.ready().detail.get("empty").and_then(|names| names.as_array());
        let lists_nothing = empty.is_some_and(|names| names.iter().any(|name| *name == *feed.name));
        let held = self.subscription.own_version();
        match cause.or_else(|| loss(&held.as_ref()?.file.contents, contents, lists_nothing)) {
            Some(cause) => Err(next.config().source.error(&format!("/plugins/{index}/feeds"), cause)),
            None => Ok(()),
        }
    }
}

fn is_only_comments(contents: &[u8]) -> bool {
    contents.split(|byte| *byte == b'\n').all(|line| matches!(line.trim_ascii(), [] | [b'#' | b';', ..]))
}

/// What a feed's format looks like from outside.
#[derive(PartialEq)]
enum Shape {
    /// A list, a table or an archive.
    NotJson,
    Array,
    /// A STIX bundle or a TAXII envelope.
    Stix,
    Misp,
    Wardpost,
    /// Any other object, or one on each line.
    Records,
}

impl Shape {
    fn of(contents: &[u8]) -> Self {
        let contents = contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents);
        if let [b'[', b'{' | b'"' | b']', ..] = start(contents)[..] {
            return Self::Array;
        }
        let mut objects =
            serde_json::Deserializer::from_slice(contents).into_iter::<BTreeMap<String, &RawValue>>();
        let Some(Ok(first)) = objects.next() else { return Self::NotJson };
        let has = |keys: &[&str]| keys.iter().any(|key| first.contains_key(*key));
        if has(&["wardpost_feed"]) {
            Self::Wardpost
        } else if has(&["response", "Event", "Attribute", "Object"]) {
            Self::Misp
        } else if has(&["objects", "spec_version"])
            || first.get("type").is_some_and(|kind| kind.get() == "\"bundle\"")
            || first.keys().all(|key| key == "more" || key == "next")
        {
            Self::Stix
        } else {
            Self::Records
        }
    }
}

/// The first three bytes that are not white space.
fn start(contents: &[u8]) -> Vec<u8> {
    contents.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(3).collect()
}

/// Why `new`, which is sound in itself, cannot follow `held`. Not every plugin says whether it `lists_nothing`.
fn loss(held: &[u8], new: &[u8], lists_nothing: bool) -> Option<&'static str> {
    // `{}` is an empty TAXII collection, but from the server of a plain list it is an error.
    if (lists_nothing || matches!(&start(new)[..], b"{}" | b"[]")) && Shape::of(new) != Shape::of(held) {
        Some("it lists nothing, and is not in the format of the last copy")
    } else {
        (taxii::is_incomplete(new) && !taxii::is_incomplete(held)).then_some(TOO_MANY_PAGES)
    }
}

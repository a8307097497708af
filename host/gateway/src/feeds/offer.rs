//! A new download on its way to a generation, and the checks that keep a server's error from replacing a good copy.

use std::sync::Arc;

use tokio::sync::oneshot;
use wardpost_model::config::ConfigError;

use super::{Edition, Subscription, taxii};
use crate::Generation;

/// New contents, which no generation has been tried with.
pub(crate) struct Offer {
    pub(crate) subscription: Arc<Subscription>,
    pub(crate) edition: Edition,
    /// Takes why they were refused, if they were.
    pub(crate) answer: oneshot::Sender<Result<(), String>>,
}

impl Offer {
    /// Refuses `next`, which has loaded with these contents, if it would lose the feed's entries by them.
    pub(crate) fn check(&self, next: &Generation) -> Result<(), ConfigError> {
        let (Subscription { plugin, feed, .. }, contents) =
            (&*self.subscription, &*self.edition.file.contents);
        let found = next.plugins().enumerate().find(|(_, (entry, _))| entry.name == *plugin);
        let Some((index, (_, loaded))) = found else { return Ok(()) };
        let cause = match loaded.ready().detail.get("unusable") {
            Some(causes) => causes[&feed.name].as_str(),
            None => is_only_comments(contents).then_some("it has only comments, and may be an error message"),
        };
        match cause.or_else(|| loss(&self.subscription.edition()?.file.contents, contents)) {
            Some(cause) => Err(next.config().source.error(&format!("/plugins/{index}/feeds"), cause)),
            None => Ok(()),
        }
    }
}

fn is_only_comments(contents: &[u8]) -> bool {
    contents.split(|byte| *byte == b'\n').all(|line| matches!(line.trim_ascii(), [] | [b'#' | b';', ..]))
}

/// Why `new`, which is sound in itself, cannot follow `held`.
fn loss(held: &[u8], new: &[u8]) -> Option<&'static str> {
    // `{}` is an empty TAXII collection, but from the server of a plain list it is an error.
    let start: Vec<u8> = new.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(3).collect();
    let is_foreign = match &start[..] {
        b"{}" => !taxii::is_envelope(held),
        b"[]" => !held.trim_ascii().starts_with(b"["),
        _ => false,
    };
    if is_foreign {
        Some("it lists nothing, and is not in the format of the last copy")
    } else {
        (taxii::is_incomplete(new) && !taxii::is_incomplete(held)).then_some(super::INCOMPLETE)
    }
}

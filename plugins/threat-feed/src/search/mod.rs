//! One search of a call or a result, and the matches that come of it.

mod arguments;
mod bytes;
mod network;
mod text;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use wardpost_sdk::{Action, Call, ThreatMatch};

use crate::catalog::Catalog;
use crate::indicator::{Key, Kind};

/// The most matches that are reported. The strongest are kept, so a flood of alerts cannot crowd out a denial.
const MAX_MATCHES: usize = 16;

/// The host refuses a longer rule.
const RULE_BYTES: usize = 256;

/// Servers repeat a result's text in `structuredContent`. A repeat of at least this length is searched only once.
const LONG_TEXT_BYTES: usize = 128;

/// How a call uses a text, which decides whether a match in it is enforced or only alerts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Result,
    /// Part of a call, where a path or a command is only talked about.
    Mention,
    /// A path or a command that the tool will act on.
    Target,
}

/// The listings of one indicator that was found, and whether their action applies or only alerts.
struct Hit {
    listings: Range<usize>,
    kind: Kind,
    enforced: bool,
}

/// The hits so far in one call or result.
pub(crate) struct Search<'a> {
    catalog: &'a Catalog,
    /// By fingerprint.
    hits: BTreeMap<u64, Hit>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, hits: BTreeMap::new() }
    }

    pub(crate) fn result(&mut self, call: &Call) {
        let (leaves, mut long_texts) = (call.packed_result_leaves(), Vec::new());
        for text in leaves.texts() {
            if text.len() < LONG_TEXT_BYTES { self.text(text, Usage::Result) } else { long_texts.push(text) }
        }
        long_texts.sort_unstable_by_key(|text| text.len());
        long_texts.dedup();
        long_texts.into_iter().for_each(|text| self.text(text, Usage::Result));
    }

    fn probe(&mut self, kind: Kind, key: &Key, usage: Usage) {
        let fingerprint = key.fingerprint();
        let listings = self.catalog.index.find(fingerprint);
        if !listings.is_empty() {
            let hit = self.hits.entry(fingerprint).or_insert(Hit { listings, kind, enforced: false });
            hit.enforced |= match usage {
                Usage::Result => false,
                Usage::Mention => !matches!(kind, Kind::Path | Kind::Command),
                Usage::Target => true,
            };
        }
    }

    pub(crate) fn matches(self, call: &Call) -> Vec<ThreatMatch> {
        if self.hits.is_empty() {
            return Vec::new();
        }
        let (catalog, now) = (self.catalog, call.unix_milliseconds());
        let mut found = Vec::new();
        for hit in self.hits.values() {
            for listing in &catalog.index.listings[hit.listings.clone()] {
                if listing.action != Action::Allow && catalog.periods[listing.period as usize].contains(&now)
                {
                    found.push((
                        if hit.enforced { listing.action } else { Action::Alert },
                        hit.kind,
                        listing,
                    ));
                }
            }
        }
        found.sort_unstable_by_key(|(action, _, listing)| {
            (Reverse((*action as u8, listing.severity)), listing.feed, &listing.value)
        });
        let matches = found.into_iter().take(MAX_MATCHES).map(|(action, kind, listing)| {
            let (value, feed) = (&*listing.value, &catalog.feeds[usize::from(listing.feed)]);
            // The value is a stranger's text, and the message reaches the model.
            let what = ["a path", "a domain", "a URL", "an address", "a hash", "a command", "a phrase"]
                [kind as usize];
            ThreatMatch::new(value, feed, listing.severity, action)
                .with_rule(value.get(..value.floor_char_boundary(RULE_BYTES)).unwrap_or_default())
                .with_message(format!("It names {what} that the threat feed `{feed}` lists."))
                .with_detail("type", kind.name())
        });
        matches.collect()
    }
}

//! Gathers the feeds' entries under the operator's settings.

use std::collections::BTreeMap;
use std::ops::Range;

use wardpost_sdk::{Action, Rejection, Setup};

use crate::formats::{self, ALWAYS, Entry, SkipReason};
use crate::index::{Index, Listing, WordFilter};
use crate::indicator::{Key, Kind, with_key};
use crate::pattern::Pattern;
use crate::prefilter::Prefilter;
use crate::report::{FeedStats, Report};
use crate::settings::Settings;

/// Longer than any URL that browsers and servers agree on.
const VALUE_BYTES: usize = 8192;

/// All loaded indicators, with the indexes and filters that a search uses.
#[derive(Default)]
pub(crate) struct Catalog {
    pub(crate) index: Index,
    pub(crate) feeds: Vec<String>,
    /// When listings apply, in Unix milliseconds.
    pub(crate) periods: Vec<Range<u64>>,
    /// The prefix lengths of the listed networks.
    pub(crate) prefixes: Vec<u8>,
    /// The last name of each listed path.
    pub(crate) file_names: WordFilter,
    /// The numbers of names that listed paths have.
    pub(crate) depths: Vec<usize>,
    pub(crate) anchors: WordFilter,
    /// By anchor.
    pub(crate) patterns: BTreeMap<String, Vec<Pattern>>,
    pub(crate) prefilter: Prefilter,
    kinds: [bool; Kind::ALL.len()],
}

impl Catalog {
    pub(crate) fn has(&self, kind: Kind) -> bool {
        self.kinds[kind as usize]
    }

    fn register(&mut self, kind: Kind, key: &Key) {
        self.prefilter.add(key, !self.has(kind));
        self.kinds[kind as usize] = true;
        match *key {
            Key::Network { prefix, .. } if !self.prefixes.contains(&prefix) => self.prefixes.push(prefix),
            Key::Path { names: names @ [.., last], .. } => {
                self.file_names.add(last);
                if !self.depths.contains(&names.len()) {
                    self.depths.push(names.len());
                }
            }
            Key::Pattern(pattern) => {
                let anchor = pattern.anchor().unwrap_or_default();
                self.anchors.add(anchor);
                self.patterns.entry(anchor.into()).or_default().push(pattern.clone());
            }
            _ => {}
        }
    }
}

/// Builds a [`Catalog`] from feeds.
pub(crate) struct Loader<'a> {
    settings: &'a Settings,
    overrides: BTreeMap<u64, Action>,
    catalog: Catalog,
    listings: Vec<Listing>,
    report: Report,
}

/// The fingerprints of `value` as each type that it could be, since the settings give it no type.
fn fingerprints(value: &str) -> impl Iterator<Item = u64> {
    let guess = Kind::guess(value);
    [guess, Kind::Ip, Kind::Path, Kind::Command, Kind::Text]
        .into_iter()
        .filter_map(|kind| with_key(kind, value, |key| key.fingerprint()))
}

fn overrides(settings: &Settings) -> impl Iterator<Item = (&String, Action)> {
    let suppressed = settings.suppress.iter().map(|value| (value, Action::Allow));
    settings.overrides.iter().map(|(value, action)| (value, *action)).chain(suppressed)
}

impl<'a> Loader<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Self {
        let keyed = |(value, action): (&'a String, Action)| fingerprints(value).map(move |key| (key, action));
        Self {
            settings,
            overrides: overrides(settings).flat_map(keyed).collect(),
            catalog: Catalog { periods: vec![ALWAYS], ..Catalog::default() },
            listings: Vec::new(),
            report: Report::default(),
        }
    }

    /// Reads one feed, which has several `files` if it came as an archive.
    pub(crate) fn load(
        &mut self,
        name: &str,
        files: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<(), Rejection> {
        let reject = |cause: String| Rejection::new(format!("feed `{name}`: {cause}"));
        let feed = u16::try_from(self.catalog.feeds.len())
            .map_err(|_| reject("there are more than 65,536 feeds; merge some".into()))?;
        self.catalog.feeds.push(name.into());
        let mut stats = FeedStats::default();
        for file in files {
            let info = formats::read(file.as_ref(), &mut |place, entry| {
                stats.count(place, entry.and_then(|entry| self.add(feed, entry)));
            });
            stats.end_file(&info.map_err(reject)?);
        }
        self.report.add(name, &stats).map_err(reject)
    }

    fn add(&mut self, feed: u16, entry: Entry) -> Result<(), SkipReason> {
        let value = entry.value.trim();
        if value.len() > VALUE_BYTES {
            return Err(SkipReason::Invalid(format!("longer than {VALUE_BYTES} bytes")));
        }
        let kind = entry.kind.unwrap_or_else(|| Kind::guess(value));
        let fingerprint = with_key(kind, value, |key| {
            self.catalog.register(kind, &key);
            key.fingerprint()
        })
        .ok_or_else(|| SkipReason::invalid(value, entry.kind.map_or("indicator", Kind::name)))?;
        let periods = &mut self.catalog.periods;
        if periods.last() != Some(&entry.period) {
            periods.push(entry.period);
        }
        let action = self.overrides.get(&fingerprint).copied().or(entry.action);
        self.listings.push(Listing {
            fingerprint,
            value: value.into(),
            period: periods.len() as u32 - 1,
            feed,
            severity: entry.severity,
            action: action.unwrap_or(self.settings.actions.of(entry.severity)),
        });
        Ok(())
    }

    pub(crate) fn finish(mut self, setup: &mut Setup) -> Catalog {
        let index = Index::new(self.listings);
        for (value, _) in overrides(self.settings) {
            if fingerprints(value).all(|fingerprint| index.find(fingerprint).is_empty()) {
                self.report
                    .warn(format!("no feed lists `{value}`, so overriding or suppressing it does nothing"));
            }
        }
        self.report.finish(setup);
        Catalog { index, ..self.catalog }
    }
}

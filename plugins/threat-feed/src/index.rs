//! Finds listings by fingerprint in constant time, at 28 bytes each besides their text.

use std::ops::Range;

use wardpost_sdk::{Action, Severity};

/// One indicator as one feed lists it, with its severity, action and period.
pub(crate) struct Listing {
    pub(crate) fingerprint: u64,
    /// As the feed gives it.
    pub(crate) value: Box<str>,
    /// An index into the catalog's periods.
    pub(crate) period: u32,
    pub(crate) feed: u16,
    pub(crate) severity: Severity,
    pub(crate) action: Action,
}

/// A hash index of listings: a sorted array, with buckets by the top bits of the fingerprint.
#[derive(Default)]
pub(crate) struct Index {
    /// Sorted by fingerprint.
    pub(crate) listings: Vec<Listing>,
    /// Where each equal slice of the fingerprints' range starts.
    starts: Vec<u32>,
}

impl Index {
    pub(crate) fn new(mut listings: Vec<Listing>) -> Self {
        let identity =
            |one: &Listing| (one.fingerprint, one.feed, one.period, one.severity, one.action as u8);
        listings.sort_unstable_by_key(identity);
        listings.dedup_by_key(|one| identity(one));
        let mut index = Self { starts: vec![0; listings.len() + 2], listings };
        for listing in &index.listings {
            let slice = index.slice(listing.fingerprint);
            index.starts[slice + 1] += 1;
        }
        for slice in 1..index.starts.len() {
            index.starts[slice] += index.starts[slice - 1];
        }
        index
    }

    fn slice(&self, fingerprint: u64) -> usize {
        (((fingerprint >> 32) * self.listings.len() as u64) >> 32) as usize
    }

    pub(crate) fn find(&self, fingerprint: u64) -> Range<usize> {
        let slice = self.slice(fingerprint);
        let start = self.starts[slice] as usize;
        let near = &self.listings[start..self.starts[slice + 1] as usize];
        start + near.partition_point(|one| one.fingerprint < fingerprint)
            ..start + near.partition_point(|one| one.fingerprint <= fingerprint)
    }
}

/// A small Bloom-like filter that rules out most words by their ends and length, before anything is hashed.
#[derive(Default)]
pub(crate) struct WordFilter([u64; 32]);

impl WordFilter {
    fn place(word: &[u8]) -> (usize, u64) {
        // The low five bits of a letter are the same in both cases, which holds only for ASCII.
        let letter =
            |byte: Option<&u8>| byte.filter(|byte| byte.is_ascii()).map_or(0, |byte| usize::from(byte & 31));
        (letter(word.first()), 1 << ((word.len() * 7 + letter(word.last())) % 64))
    }

    pub(crate) fn add(&mut self, word: &str) {
        let (row, bit) = Self::place(word.as_bytes());
        self.0[row] |= bit;
    }

    pub(crate) fn may_have(&self, word: impl AsRef<[u8]>) -> bool {
        let (row, bit) = Self::place(word.as_ref());
        self.0[row] & bit != 0
    }
}

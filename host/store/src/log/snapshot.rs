//! The state of every hash chain at one moment.

use std::collections::BTreeMap;

use super::chain::ChainHead;

/// The chains' heads, and the last record that they cover, at one moment.
pub(crate) struct Snapshot {
    pub(crate) chains: Vec<Chain>,
    pub(crate) pruned_chains: PrunedChains,
    pub(crate) chains_started: i64,
    pub(crate) last_id: i64,
}

/// The two ends of one hash chain.
pub(crate) struct Chain {
    /// How far it has been pruned.
    pub(crate) start: ChainHead,
    pub(crate) head: ChainHead,
}

/// The chains that were pruned whole, of which only the numbers are kept.
#[derive(Default)]
pub(crate) struct PrunedChains {
    /// The last number of each range, by its first.
    pub(crate) ranges: BTreeMap<i64, i64>,
    /// How many records they had.
    pub(crate) records: i64,
}

impl PrunedChains {
    /// The first number from `number` on that is not among them.
    pub(crate) fn skip(&self, number: i64) -> i64 {
        let last = self.ranges.range(..=number).next_back().map(|(_, last)| *last);
        last.map_or(number, |last| last.saturating_add(1).max(number))
    }

    pub(crate) fn contains(&self, number: i64) -> bool {
        self.skip(number) != number
    }
}

//! Recomputes every chain from its records, and names the first that does not fit.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use super::chain::ChainHead;
use super::row::{Columns, StoredRow};
use super::snapshot::Snapshot;

/// The report on a log that is intact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    /// How many records were checked.
    pub records: u64,
    /// How many processes wrote them.
    pub chains: u64,
    /// How many earlier ones have been pruned.
    pub pruned: u64,
    /// How many exported heads could not be compared, because their records have been pruned.
    pub heads_pruned: u64,
}

/// The first thing that is wrong with a log. Its text comes from the store, and may be hostile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum Fault {
    #[error("record {seq} of gateway {gateway} was altered: it does not match its hash")]
    Altered { gateway: String, seq: i64 },
    #[error("record {seq} of gateway {gateway} was altered: its filter columns disagree with it")]
    Misfiled { gateway: String, seq: i64 },
    #[error("record {seq} of gateway {gateway} is missing")]
    Missing { gateway: String, seq: i64 },
    #[error("record {seq} of gateway {gateway} was added: its chain has no place for it")]
    Added { gateway: String, seq: i64 },
    #[error("the head of gateway {gateway} does not match its records")]
    HeadAltered { gateway: String },
    #[error("the head of gateway {gateway} is missing")]
    HeadMissing { gateway: String },
    #[error("chain {number} is missing, with all of its records")]
    ChainMissing { number: i64 },
    #[error("row {id} of the log was altered: it is not a record")]
    Unreadable { id: i64 },
    #[error("it was cut short: gateway {gateway} had written {seq} records at the export, and has {now} now")]
    CutShort { gateway: String, seq: i64, now: i64 },
    #[error("it was rewritten: up to record {seq}, the chain of gateway {gateway} is not the one exported")]
    Rewritten { gateway: String, seq: i64 },
}

/// Checks records against their hash chains, one at a time.
pub(crate) struct Verifier {
    snapshot: Snapshot,
    /// Each gateway's chain as recomputed so far, and the number of its last record.
    chains: HashMap<String, (ChainHead, i64)>,
    /// The hashes that an export saw and that are still to be met, by gateway and record.
    awaited: BTreeMap<String, BTreeMap<i64, String>>,
    /// How many of the export's heads are of chains that have since been pruned whole.
    heads_pruned: u64,
    records: u64,
    pruned: i64,
}

fn pruned(snapshot: &Snapshot) -> i64 {
    snapshot
        .chains
        .iter()
        .map(|chain| chain.start.seq)
        .fold(snapshot.pruned_chains.records, i64::saturating_add)
}

impl Verifier {
    pub(crate) fn new(snapshot: Snapshot, exported: &[ChainHead]) -> Self {
        let mut awaited: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        let chains =
            snapshot.chains.iter().map(|it| (it.head.gateway.clone(), (it.start.clone(), it.head.seq)));
        let (chains, mut heads_pruned) = (chains.collect::<HashMap<_, _>>(), 0);
        for ChainHead { number, gateway, seq, hash } in exported.iter().cloned() {
            if snapshot.pruned_chains.contains(number) && !chains.contains_key(&gateway) {
                heads_pruned += 1;
            } else {
                awaited.entry(gateway).or_default().insert(seq, hash);
            }
        }
        Self { chains, awaited, heads_pruned, records: 0, pruned: pruned(&snapshot), snapshot }
    }

    /// Takes the records in the order in which they were stored.
    pub(crate) fn check(&mut self, stored: &StoredRow) -> Result<(), Fault> {
        let row = stored.row.as_ref().ok_or(Fault::Unreadable { id: stored.id })?;
        let (gateway, seq) = (|| row.columns.gateway.to_string(), row.columns.seq);
        let Some((head, last_seq)) = self.chains.get_mut(&*row.columns.gateway) else {
            return Err(Fault::HeadMissing { gateway: gateway() });
        };
        let mut next = head.clone();
        next.append(&row.body);
        if next.hash != row.hash {
            return Err(match seq.cmp(&next.seq) {
                Ordering::Less => Fault::Added { gateway: gateway(), seq },
                Ordering::Equal => Fault::Altered { gateway: gateway(), seq },
                Ordering::Greater => Fault::Missing { gateway: gateway(), seq: next.seq },
            });
        }
        if !serde_json::from_str::<Columns>(&row.body).is_ok_and(|columns| columns == row.columns) {
            return Err(Fault::Misfiled { gateway: gateway(), seq: next.seq });
        }
        if next.seq > *last_seq {
            return Err(Fault::Added { gateway: gateway(), seq });
        }
        let exported = self.awaited.get_mut(&next.gateway).and_then(|hashes| hashes.remove(&seq));
        if exported.is_some_and(|hash| hash != next.hash) {
            return Err(Fault::Rewritten { gateway: gateway(), seq });
        }
        (*head, self.records) = (next, self.records + 1);
        Ok(())
    }

    /// Goes on from a record that failed its check, believing what is stored with it.
    pub(crate) fn pass_over(&mut self, stored: &StoredRow) {
        if let Some(row) = &stored.row
            && let Some((head, _)) = self.chains.get_mut(&*row.columns.gateway)
        {
            (head.seq, head.hash) = (row.columns.seq, row.hash.clone());
        }
    }

    /// How far the chain of `gateway` has been checked.
    pub(crate) fn reached(&self, gateway: &str) -> Option<ChainHead> {
        self.chains.get(gateway).map(|(head, _)| head.clone())
    }

    /// Tells it of pruning that it need not take for another's.
    pub(crate) fn note_pruned(&mut self, starts: &[ChainHead]) {
        for start in starts {
            let chains = &mut self.snapshot.chains;
            if let Ok(index) = chains.binary_search_by_key(&start.number, |chain| chain.head.number) {
                self.pruned = self.pruned.saturating_add(start.seq.saturating_sub(chains[index].start.seq));
                chains[index].start = start.clone();
            }
        }
    }

    /// Whether records were pruned between its own snapshot and `later`, which explains a missing one.
    pub(crate) fn has_been_pruned(&self, later: &Snapshot) -> bool {
        pruned(later) != self.pruned
    }

    /// Looks for what is missing after the last record.
    pub(crate) fn finish(&mut self) -> Result<Verified, Fault> {
        let pruned_chains = &self.snapshot.pruned_chains;
        let (mut number, mut heads_pruned) = (pruned_chains.skip(1), self.heads_pruned);
        for chain in &self.snapshot.chains {
            let (stored, gateway) = (&chain.head, chain.head.gateway.clone());
            if stored.number > number {
                return Err(Fault::ChainMissing { number });
            }
            number = pruned_chains.skip(number.saturating_add(1));
            match self.chains.remove(&gateway) {
                // A head is stored together with its first record, so no chain is ever empty.
                Some((head, _)) if head.seq < stored.seq.max(1) => {
                    return Err(Fault::Missing { gateway, seq: head.seq + 1 });
                }
                Some((head, _)) if head == *stored => {}
                _ => return Err(Fault::HeadAltered { gateway }),
            }
            for (seq, hash) in self.awaited.remove(&gateway).unwrap_or_default() {
                match seq.cmp(&chain.start.seq) {
                    Ordering::Less => heads_pruned += 1,
                    Ordering::Equal if hash == chain.start.hash => {}
                    Ordering::Equal => return Err(Fault::Rewritten { gateway, seq }),
                    Ordering::Greater => return Err(Fault::CutShort { gateway, seq, now: stored.seq }),
                }
            }
        }
        if number <= self.snapshot.chains_started {
            return Err(Fault::ChainMissing { number });
        }
        if let Some((gateway, hashes)) = self.awaited.pop_first() {
            return Err(Fault::CutShort { gateway, seq: hashes.into_keys().max().unwrap_or(0), now: 0 });
        }
        let (chains, pruned) = (self.snapshot.chains.len() as u64, self.pruned.unsigned_abs());
        Ok(Verified { records: self.records, chains, pruned, heads_pruned })
    }
}

//! Recomputes every chain from its records, and names the first that does not fit.

use std::collections::HashMap;

use crate::chain::Head;
use crate::log::{Snapshot, Stored};
use crate::row::Columns;

/// A log in which nothing is amiss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verified {
    /// How many records were checked.
    pub records: u64,
    /// How many processes wrote them.
    pub chains: u64,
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
}

pub(crate) struct Verifier {
    snapshot: Snapshot,
    /// Each gateway's chain as recomputed so far, and the number of its last record.
    chains: HashMap<String, (Head, i64)>,
    records: u64,
}

impl Verifier {
    pub(crate) fn new(snapshot: Snapshot) -> Self {
        let start = |head: &Head| (head.gateway.clone(), (Head::start(head.number, &head.gateway), head.seq));
        Self { chains: snapshot.heads.iter().map(start).collect(), snapshot, records: 0 }
    }

    /// Takes the records in the order in which they were stored.
    pub(crate) fn check(&mut self, stored: &Stored) -> Result<(), Fault> {
        let row = stored.row.as_ref().ok_or(Fault::Unreadable { id: stored.id })?;
        let (gateway, seq) = (|| row.columns.gateway.to_string(), row.columns.seq);
        let Some((head, last_seq)) = self.chains.get_mut(&*row.columns.gateway) else {
            return Err(Fault::HeadMissing { gateway: gateway() });
        };
        head.append(&row.body);
        if head.hash != row.hash {
            return Err(match seq.cmp(&head.seq) {
                std::cmp::Ordering::Less => Fault::Added { gateway: gateway(), seq },
                std::cmp::Ordering::Equal => Fault::Altered { gateway: gateway(), seq },
                std::cmp::Ordering::Greater => Fault::Missing { gateway: gateway(), seq: head.seq },
            });
        }
        if !serde_json::from_str::<Columns>(&row.body).is_ok_and(|columns| columns == row.columns) {
            return Err(Fault::Misfiled { gateway: gateway(), seq: head.seq });
        }
        if head.seq > *last_seq {
            return Err(Fault::Added { gateway: gateway(), seq });
        }
        self.records += 1;
        Ok(())
    }

    /// Looks for what is missing after the last record.
    pub(crate) fn finish(mut self) -> Result<Verified, Fault> {
        let mut number = 1;
        for stored in self.snapshot.heads {
            if stored.number > number {
                return Err(Fault::ChainMissing { number });
            }
            number += 1;
            match self.chains.remove(&stored.gateway) {
                // A head is stored together with its first record, so no chain is ever empty.
                Some((head, _)) if head.seq < stored.seq.max(1) => {
                    return Err(Fault::Missing { gateway: stored.gateway, seq: head.seq + 1 });
                }
                Some((head, _)) if head == stored => {}
                _ => return Err(Fault::HeadAltered { gateway: stored.gateway }),
            }
        }
        if number <= self.snapshot.chains_started {
            return Err(Fault::ChainMissing { number });
        }
        Ok(Verified { records: self.records, chains: number.unsigned_abs() - 1 })
    }
}

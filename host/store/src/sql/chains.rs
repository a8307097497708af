//! Statements on the heads of chains, and on the chains that were pruned whole.

use super::records::NEWEST;
use crate::engine::{Access, Database, Transaction, params};
use crate::error::Result;
use crate::log::{Chain, ChainHead, PrunedChains, Snapshot};

/// The first format of the store that has `pruned_chains`. A reader does not migrate, so it may meet an earlier one.
const PRUNED_CHAINS_FORMAT: i64 = 2;

const ADD_RANGE: &str = "INSERT INTO pruned_chains (first_number, last_number) VALUES ($1, $2)";
const COUNT_PRUNED: &str = "UPDATE chain_counter SET pruned_records = pruned_records + $1";

impl Transaction<'_> {
    pub(crate) fn start_chain(&self, gateway: &str) -> Result<ChainHead> {
        let sql = "UPDATE chain_counter SET started = started + 1 RETURNING started";
        Ok(ChainHead::start(self.one(sql, params![])?, gateway))
    }

    /// `previous` is the chain's head before this transaction, unless the chain starts in it.
    pub(crate) fn save_head(&self, head: &ChainHead, previous: Option<&ChainHead>) -> Result<()> {
        let update = "UPDATE chains SET seq = $1, hash = $2 WHERE number = $3";
        if previous.is_some() && self.execute(update, params![head.seq, head.hash, head.number])? > 0 {
            return Ok(());
        }
        // The chain of a process that has long been idle may have been pruned whole. One that was removed in any
        // other way gets no new start, so its records are still missed.
        let start = match previous {
            Some(previous) if self.unmark_pruned(previous)? => Some(previous),
            _ => None,
        };
        let (seq, hash) = start.map(|start| (start.seq, &start.hash)).unzip();
        let insert = "INSERT INTO chains (number, gateway, seq, hash, pruned_seq, pruned_hash)
                      VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (number) DO UPDATE SET seq = $3, hash = $4";
        self.execute(insert, params![head.number, head.gateway, head.seq, head.hash, seq, hash]).map(drop)
    }

    pub(crate) fn has_head(&self, head: &ChainHead) -> Result<bool> {
        self.one(
            "SELECT COUNT(*) > 0 FROM chains WHERE number = $1 AND hash = $2",
            params![head.number, head.hash],
        )
    }

    /// Adds the chains from `first` to `last` to those that were pruned whole.
    fn mark_pruned(&self, first: i64, last: i64) -> Result<()> {
        let below = "DELETE FROM pruned_chains WHERE last_number = $1 RETURNING first_number";
        let above = "DELETE FROM pruned_chains WHERE first_number = $1 RETURNING last_number";
        let first: i64 = self.optional(below, params![first.saturating_sub(1)])?.unwrap_or(first);
        let last: i64 = self.optional(above, params![last.saturating_add(1)])?.unwrap_or(last);
        self.execute(ADD_RANGE, params![first, last]).map(drop)
    }

    /// Takes a chain out of those that were pruned whole, and says whether it was among them.
    fn unmark_pruned(&self, &ChainHead { number, seq, .. }: &ChainHead) -> Result<bool> {
        // Locking this row keeps two gateways from splitting one range at once.
        self.execute(COUNT_PRUNED, params![0_i64])?;
        let take = "DELETE FROM pruned_chains WHERE first_number <= $1 AND last_number >= $1
                    RETURNING first_number, last_number";
        let mut ranges =
            self.all(take, params![number], |row| Ok((row.get::<i64>(0)?, row.get::<i64>(1)?)))?;
        let Some((first, last)) = ranges.pop() else { return Ok(false) };
        for (first, last) in [(first, number - 1), (number + 1, last)] {
            if first <= last {
                self.execute(ADD_RANGE, params![first, last])?;
            }
        }
        self.execute(COUNT_PRUNED, params![-seq]).map(|_| true)
    }
}

impl Database {
    pub(crate) fn snapshot(&mut self) -> Result<Snapshot> {
        let transaction = self.begin_with(Access::Snapshot)?;
        let select = "SELECT number, gateway, seq, hash, pruned_seq, pruned_hash FROM chains ORDER BY number";
        let chains = transaction.all(select, params![], |row| {
            let head =
                ChainHead { number: row.get(0)?, gateway: row.get(1)?, seq: row.get(2)?, hash: row.get(3)? };
            let start = match row.get::<Option<i64>>(4)?.zip(row.get::<Option<String>>(5)?) {
                Some((seq, hash)) => ChainHead { seq, hash, ..head.clone() },
                None => ChainHead::start(head.number, &head.gateway),
            };
            Ok(Chain { start, head })
        })?;
        Ok(Snapshot {
            chains,
            pruned_chains: transaction.pruned_chains()?,
            chains_started: transaction
                .one("SELECT COALESCE(MAX(started), 0) FROM chain_counter", params![])?,
            last_id: transaction.one(NEWEST, params![])?,
        })
    }

    fn pruned_chains(&self) -> Result<PrunedChains> {
        if self.format()? < PRUNED_CHAINS_FORMAT {
            return Ok(PrunedChains::default());
        }
        let select = "SELECT first_number, last_number FROM pruned_chains";
        let ranges = self.all(select, params![], |row| Ok((row.get::<i64>(0)?, row.get::<i64>(1)?)))?;
        let records = self.one("SELECT COALESCE(MAX(pruned_records), 0) FROM chain_counter", params![])?;
        Ok(PrunedChains { ranges: ranges.into_iter().collect(), records })
    }

    /// Removes up to `most` chains whose records have all been pruned, and says whether there may be more.
    pub(crate) fn remove_empty_chains(&mut self, most: usize) -> Result<bool> {
        let transaction = self.begin()?;
        let select = "SELECT number, seq FROM chains WHERE pruned_seq = seq AND pruned_hash = hash ORDER BY number LIMIT $1";
        let limit = i64::try_from(most).unwrap_or(i64::MAX);
        let empty =
            transaction.all(select, params![limit], |row| Ok((row.get::<i64>(0)?, row.get::<i64>(1)?)))?;
        for range in empty.chunk_by(|(one, _), (next, _)| one.checked_add(1) == Some(*next)) {
            let (Some(&(first, _)), Some(&(last, _))) = (range.first(), range.last()) else { continue };
            let records = range.iter().map(|(_, seq)| *seq).fold(0, i64::saturating_add);
            transaction.execute("DELETE FROM chains WHERE number BETWEEN $1 AND $2", params![first, last])?;
            transaction.execute(COUNT_PRUNED, params![records])?;
            transaction.mark_pruned(first, last)?;
        }
        transaction.commit().map(|()| empty.len() == most)
    }
}

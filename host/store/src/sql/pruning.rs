//! Statements that remove the oldest records.

use jiff::Timestamp;

use crate::engine::{Database, params};
use crate::error::Result;
use crate::log::{ChainHead, StoredRow, Summary};

impl Database {
    pub(crate) fn oldest_time(&self) -> Result<Option<Timestamp>> {
        self.optional("SELECT time FROM records ORDER BY id LIMIT 1", params![])
    }

    /// Removes `records`, which are the oldest, and makes their chains start at `starts`. False if another
    /// process has got there first.
    pub(crate) fn remove(&mut self, records: &[StoredRow], starts: &[ChainHead]) -> Result<bool> {
        let (Some(first), Some(last)) = (records.first(), records.last()) else { return Ok(true) };
        let mut summary = Summary::default();
        for (id, row) in records.iter().filter_map(|stored| Some((stored.id, stored.row.as_ref()?))) {
            summary.add_stored(id, &row.body);
        }
        let transaction = self.begin()?;
        let delete = "DELETE FROM records WHERE id BETWEEN $1 AND $2";
        if transaction.execute(delete, params![first.id, last.id])? != records.len() {
            return Ok(false);
        }
        for ChainHead { number, seq, hash, .. } in starts {
            let update = "UPDATE chains SET pruned_seq = $1, pruned_hash = $2 WHERE number = $3";
            transaction.execute(update, params![seq, hash, number])?;
        }
        for (tag, record) in &summary.tags {
            transaction
                .execute("DELETE FROM record_tags WHERE tag = $1 AND record = $2", params![tag, record])?;
        }
        transaction.execute("DELETE FROM delegations WHERE record <= $1", params![last.id])?;
        transaction.commit().map(|()| true)
    }
}

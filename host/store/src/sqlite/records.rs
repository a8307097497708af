//! Statements on records and chain heads.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use rusqlite::params;

use super::{Database, Transaction};
use crate::chain::Head;
use crate::log::{Direction, Snapshot, Stored};
use crate::row::{Columns, Row};
use crate::{Filter, Result};

/// Each page is its own short read, so that a slow reader never keeps the write-ahead log from
/// starting again. This many of the largest records are a few megabytes.
const PAGE_ROWS: i64 = 256;
/// As large as a record with the longest arguments, so that a nearly full disk fails the probe too.
const PROBE_BYTES: usize = 32 << 10;

impl Transaction<'_> {
    pub(crate) fn start_chain(&self, gateway: &str) -> Result<Head> {
        let sql = "UPDATE chain_counter SET started = started + 1 RETURNING started";
        Ok(Head::start(self.0.query_row(sql, [], |row| row.get(0))?, gateway))
    }

    pub(crate) fn save_head(&self, head: &Head) -> Result<()> {
        let sql = "INSERT INTO chains (number, gateway, seq, hash) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (number) DO UPDATE SET seq = $3, hash = $4";
        self.execute(sql, params![head.number, head.gateway, head.seq, head.hash]).map(drop)
    }

    /// Returns the size of the body.
    pub(crate) fn insert(&self, row: &Row) -> Result<usize> {
        let Columns { gateway, seq, time, kind, agent, tool, verdict, reason, plugin, call_id } =
            &row.columns;
        self.execute(
            "INSERT INTO records (gateway, seq, time, kind, agent, tool, verdict, reason, plugin, call_id, hash, body)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
            params![gateway, seq, time, kind, agent, tool, verdict, reason, plugin, call_id, row.hash, row.body],
        )?;
        Ok(row.body.len())
    }

    /// Writes a record and takes it back: it needs all that a real one needs, and nobody sees it.
    pub(crate) fn probe(&self) -> Result<usize> {
        let row = Row { columns: Columns::default(), hash: Cow::default(), body: " ".repeat(PROBE_BYTES) };
        let bytes = self.insert(&row)?;
        self.execute("DELETE FROM records WHERE id = $1", [self.0.last_insert_rowid()])?;
        Ok(bytes)
    }
}

impl Database {
    pub(crate) fn snapshot(&mut self) -> Result<Snapshot> {
        let transaction = self.0.transaction()?;
        let number = |sql| transaction.query_row(sql, [], |row| row.get(0));
        let mut heads =
            transaction.prepare("SELECT number, gateway, seq, hash FROM chains ORDER BY number")?;
        let heads = heads.query_map([], |row| {
            Ok(Head { number: row.get(0)?, gateway: row.get(1)?, seq: row.get(2)?, hash: row.get(3)? })
        })?;
        Ok(Snapshot {
            heads: heads.collect::<Result<_, _>>()?,
            chains_started: number("SELECT COALESCE(MAX(started), 0) FROM chain_counter")?,
            last_id: number("SELECT COALESCE(MAX(id), 0) FROM records")?,
        })
    }

    /// The first records from one end of `ids` that pass `filter`, leaving its `tool` and `last` aside.
    pub(crate) fn page(
        &self,
        ids: &RangeInclusive<i64>,
        direction: Direction,
        filter: &Filter,
    ) -> Result<Vec<Stored>> {
        let order = match direction {
            Direction::Forward => "ASC",
            Direction::Backward => "DESC",
        };
        let mut statement = self.0.prepare_cached(&format!(
            "SELECT id, gateway, seq, time, kind, agent, tool, verdict, reason, plugin, call_id, hash, body
             FROM records WHERE id BETWEEN $1 AND $2
               AND (agent = $3 OR $3 IS NULL) AND (kind = $4 OR $4 IS NULL) AND (verdict = $5 OR $5 IS NULL)
               AND (reason = $6 OR $6 IS NULL) AND (plugin = $7 OR $7 IS NULL) AND (call_id = $8 OR $8 IS NULL)
               AND (time >= $9 OR $9 IS NULL) AND (time < $10 OR $10 IS NULL)
             ORDER BY id {order} LIMIT {PAGE_ROWS}"
        ))?;
        let parameters = params![
            ids.start(),
            ids.end(),
            filter.agent,
            filter.kind,
            filter.verdict,
            filter.reason,
            filter.plugin,
            filter.call.map(|id| id.to_string()),
            filter.since.map(Timestamp::as_microsecond),
            filter.until.map(Timestamp::as_microsecond),
        ];
        let rows =
            statement.query_map(parameters, |row| Ok(Stored { id: row.get(0)?, row: read(row).ok() }))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

fn read(row: &rusqlite::Row) -> rusqlite::Result<Row<'static>> {
    let text = |index: usize| row.get(index).map(Cow::Owned);
    let optional = |index: usize| row.get::<_, Option<String>>(index).map(|text| text.map(Cow::Owned));
    let columns = Columns {
        gateway: text(1)?,
        seq: row.get(2)?,
        time: row.get(3)?,
        kind: text(4)?,
        agent: optional(5)?,
        tool: optional(6)?,
        verdict: optional(7)?,
        reason: optional(8)?,
        plugin: optional(9)?,
        call_id: optional(10)?,
    };
    Ok(Row { columns, hash: text(11)?, body: row.get(12)? })
}

//! Statements on records.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use jiff::Timestamp;

use super::multi_row::{ROWS_PER_TRIP, tuples};
use crate::engine::{self, Access, Database, Parameter, Transaction, params};
use crate::error::Result;
use crate::log::{Columns, Direction, Row, StoredRow};
use crate::types::Filter;

/// Each page is its own short read, so that a slow reader never keeps the write-ahead log from
/// starting again. This many of the largest records are a few tens of megabytes.
const PAGE_ROWS: i64 = 256;
/// Larger than most records, so that a nearly full disk fails the probe too.
const PROBE_BYTES: usize = 32 << 10;

const COLUMNS: &str = "gateway, seq, time, kind, agent, tool, verdict, reason, plugin, call_id, hash, body";
const INSERT_ONE: &str = "INSERT INTO records (gateway, seq, time, kind, agent, tool, verdict, reason, plugin, call_id, hash, body)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)";
const WIDTH: usize = 12;

pub(super) const NEWEST: &str = "SELECT COALESCE(MAX(id), 0) FROM records";

fn parameters<'a>(Row { columns, hash, body }: &'a Row<'_>) -> [&'a dyn Parameter; WIDTH] {
    let Columns { gateway, seq, time, kind, agent, tool, verdict, reason, plugin, call_id } = columns;
    [gateway, seq, time, kind, agent, tool, verdict, reason, plugin, call_id, hash, body]
}

impl Transaction<'_> {
    pub(crate) fn insert(&self, rows: &[Row<'_>]) -> Result<()> {
        if !self.is_remote() {
            return rows.iter().try_for_each(|row| self.execute(INSERT_ONE, &parameters(row)).map(drop));
        }
        for rows in rows.chunks(ROWS_PER_TRIP) {
            let sql = format!("INSERT INTO records ({COLUMNS}) VALUES {}", tuples(rows.len(), WIDTH));
            self.execute(&sql, &rows.iter().flat_map(parameters).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Writes a record and takes it back: it needs all that a real one needs, and nobody sees it.
    pub(crate) fn probe(&self) -> Result<usize> {
        let row = Row { columns: Columns::default(), hash: String::new(), body: " ".repeat(PROBE_BYTES) };
        let id: i64 = self.one(&format!("{INSERT_ONE} RETURNING id"), &parameters(&row))?;
        self.execute("DELETE FROM records WHERE id = $1", params![id]).map(|_| PROBE_BYTES)
    }
}

impl Database {
    /// The last record's id, at a moment when none with a lower one is still to be committed.
    pub(crate) fn settled_id(&mut self) -> Result<i64> {
        self.begin_with(Access::Snapshot)?.one(NEWEST, params![])
    }

    /// The bodies among `ids` that were recorded in `times` and contain `text`, which has no `%` or `_`.
    pub(crate) fn bodies_containing(
        &self,
        ids: &RangeInclusive<i64>,
        times: &RangeInclusive<Timestamp>,
        text: &str,
    ) -> Result<Vec<String>> {
        let select =
            "SELECT body FROM records WHERE id BETWEEN $1 AND $2 AND time BETWEEN $3 AND $4 AND body LIKE $5";
        let pattern = format!("%{text}%");
        self.all(select, params![ids.start(), ids.end(), times.start(), times.end(), pattern], |row| {
            row.get(0)
        })
    }

    /// The id and time of the last record whose id is at most `id`.
    pub(crate) fn record_at_or_before(&self, id: i64) -> Result<Option<(i64, Timestamp)>> {
        let select = "SELECT id, time FROM records WHERE id <= $1 ORDER BY id DESC LIMIT 1";
        Ok(self.all(select, params![id], |row| Ok((row.get(0)?, row.get(1)?)))?.pop())
    }

    /// The first records from one end of `ids` that pass `filter`, leaving its `tool` and `last` aside.
    pub(crate) fn page(
        &self,
        ids: &RangeInclusive<i64>,
        direction: Direction,
        filter: &Filter,
    ) -> Result<Vec<StoredRow>> {
        let order = match direction {
            Direction::Forward => "ASC",
            Direction::Backward => "DESC",
        };
        let select = format!(
            "SELECT id, {COLUMNS} FROM records WHERE id BETWEEN $1 AND $2
               AND (agent = $3 OR $3 IS NULL) AND (kind = $4 OR $4 IS NULL) AND (verdict = $5 OR $5 IS NULL)
               AND (reason = $6 OR $6 IS NULL) AND (plugin = $7 OR $7 IS NULL) AND (call_id = $8 OR $8 IS NULL)
               AND (time >= $9 OR $9 IS NULL) AND (time < $10 OR $10 IS NULL)
             ORDER BY id {order} LIMIT {PAGE_ROWS}"
        );
        let Filter { agent, kind, verdict, reason, plugin, since, until, .. } = filter;
        let call = filter.call.map(|id| id.to_string());
        let parameters =
            params![ids.start(), ids.end(), agent, kind, verdict, reason, plugin, call, since, until];
        self.all(&select, parameters, |row| Ok(StoredRow { id: row.get(0)?, row: read(row).ok() }))
    }
}

fn read(row: engine::Row<'_>) -> Result<Row<'static>> {
    let text = |index| row.get(index).map(Cow::Owned);
    let optional = |index| row.get::<Option<String>>(index).map(|text| text.map(Cow::Owned));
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
    Ok(Row { columns, hash: row.get(11)?, body: row.get(12)? })
}

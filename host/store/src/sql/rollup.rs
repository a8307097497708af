//! Statements that make the rollup and read its counts. Its position in the log is in the table `digest`.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use jiff::Timestamp;

use crate::engine::{Access, Database, Row, params};
use crate::error::Result;
use crate::log::{RecentRecords, Summary};
use crate::types::{Aggregate, BudgetUsage, Metric, Period, SPANS};

/// Read in some tens of milliseconds with no lock held, and written in a few.
const BATCH_RECORDS: i64 = 2048;

/// PostgreSQL's sums are decimals.
const SUMS: &str = "CAST(SUM(count) AS BIGINT), CAST(SUM(total) AS BIGINT), MAX(most), MAX(last)";

fn aggregate(row: Row<'_>, first: usize) -> Result<Aggregate> {
    Ok(Aggregate {
        count: row.get(first)?,
        total: row.get(first + 1)?,
        most: row.get(first + 2)?,
        last: row.get(first + 3)?,
    })
}

impl Database {
    /// Adds the records after `after` and up to `until` to `summary`, a batch at most, and returns how far it got.
    fn summarize(&self, summary: &mut Summary, after: i64, until: i64) -> Result<i64> {
        let mut last = until;
        if after < until {
            let select = "SELECT id, body FROM records WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3";
            self.each(select, params![after, until, BATCH_RECORDS], |row| {
                last = row.get(0)?;
                summary.add_stored(last, &row.text(1).unwrap_or_default());
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(last)
    }

    /// Takes the next records into the rollup, and says how many are left. Those in `recent` are not read again.
    pub(crate) fn advance_rollup(&mut self, recent: &RecentRecords) -> Result<i64> {
        let (done, settled): (i64, _) =
            (self.one("SELECT record FROM digest", params![])?, self.settled_id()?);
        let recent = recent.take();
        // Stopping at the end of the recent records lets the next ones be used whole.
        let newest = recent.as_ref().map_or(settled, |(ids, _)| settled.max(*ids.end()));
        if done >= newest {
            return Ok(0);
        }
        let (mut summary, summarized) = match recent {
            Some((ids, mut summary)) if (1..=BATCH_RECORDS).contains(&ids.start().saturating_sub(done)) => {
                self.summarize(&mut summary, done, ids.start() - 1)?;
                (summary, *ids.end())
            }
            _ => (Summary::default(), done),
        };
        let last = self.summarize(&mut summary, summarized, newest)?;
        let transaction = self.begin_with(Access::Unlocked)?;
        if transaction.execute("UPDATE digest SET record = $1 WHERE record = $2", params![last, done])? == 0 {
            // Another process has taken these in meanwhile.
            return Ok((newest - last).max(0));
        }
        let aggregates = summary.aggregates();
        for ((metric, span, start, name), Aggregate { count, total, most, last }) in &aggregates {
            transaction.execute(
                "INSERT INTO tallies (topic, span, start, name, count, total, most, last) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
                 ON CONFLICT (topic, span, start, name) DO UPDATE SET count = tallies.count + $5, total = tallies.total + $6,
                     most = CASE WHEN tallies.most > $7 THEN tallies.most ELSE $7 END, last = $8",
                params![metric.as_str(), span, start, name, count, total, most, last.as_microsecond()],
            )?;
        }
        let metrics: BTreeSet<_> = aggregates.keys().map(|(metric, ..)| metric).collect();
        for (metric, (span, kept)) in metrics.into_iter().flat_map(|metric| SPANS.map(|span| (metric, span)))
        {
            let oldest = Timestamp::now().as_second() - kept.as_secs();
            transaction.execute(
                "DELETE FROM tallies WHERE topic = $1 AND span = $2 AND start < $3",
                params![metric.as_str(), span, oldest],
            )?;
        }
        for (tag, record) in &summary.tags {
            transaction.execute(
                "INSERT INTO record_tags (tag, record) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                params![tag, record],
            )?;
        }
        for (chain, (record, is_stopped)) in &summary.chains {
            transaction.execute(
                "INSERT INTO delegations (chain, record, stopped) VALUES ($1, $2, $3)
                 ON CONFLICT (chain) DO UPDATE SET record = $2, stopped = delegations.stopped OR $3",
                params![chain, record, is_stopped],
            )?;
        }
        transaction.commit().map(|()| (newest - last).max(0))
    }

    pub(crate) fn series(&self, metric: Metric, period: Period) -> Result<Vec<(i64, String, Aggregate)>> {
        let select = format!(
            "SELECT (start - $1) / $2 AS step, name, {SUMS} FROM tallies
             WHERE topic = $3 AND span = $4 AND start >= $1 GROUP BY step, name"
        );
        let parameters = params![period.start, period.step, metric.as_str(), period.span()];
        self.all(&select, parameters, |row| Ok((row.get(0)?, row.get(1)?, aggregate(row, 2)?)))
    }

    pub(crate) fn totals(
        &self,
        metric: Metric,
        period: Period,
        limit: u32,
    ) -> Result<Vec<(String, Aggregate)>> {
        let select = format!(
            "SELECT name, {SUMS} FROM tallies WHERE topic = $1 AND span = $2 AND start >= $3
             GROUP BY name ORDER BY 2 DESC, name LIMIT $4"
        );
        let parameters = params![metric.as_str(), period.span(), period.start, limit];
        self.all(&select, parameters, |row| Ok((row.get(0)?, aggregate(row, 1)?)))
    }

    pub(crate) fn chains(&self, only_stopped: bool, before: i64, limit: u32) -> Result<Vec<(String, i64)>> {
        let stopped = if only_stopped { "AND stopped" } else { "" };
        let select = format!(
            "SELECT chain, record FROM delegations WHERE record < $1 {stopped} ORDER BY record DESC LIMIT $2"
        );
        self.all(&select, params![before, limit], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(crate) fn budgets(&self, run: &str) -> Result<Vec<BudgetUsage>> {
        let select =
            "SELECT plugin, name, taken, most FROM counters WHERE run = $1 ORDER BY plugin, name LIMIT 64";
        self.all(select, params![run], |row| {
            Ok(BudgetUsage { plugin: row.get(0)?, name: row.get(1)?, taken: row.get(2)?, limit: row.get(3)? })
        })
    }
}

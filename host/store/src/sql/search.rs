//! Statements that find records in a bounded time: by the rollup's tags, or else by reading a stretch of the log.

use std::ops::ControlFlow;

use jiff::Timestamp;
use serde_json::value::RawValue;
use uuid::Uuid;

use super::records::NEWEST;
use crate::engine::{Database, Parameter, params};
use crate::error::{Error, Result};
use crate::log::{Fault, call_time};
use crate::types::{Search, SearchPage};

/// How many records one search looks at: some tens of milliseconds' worth, in order or by their tags.
const READ_IN_ORDER: i64 = 30_000;
const READ_BY_TAG: i64 = 8_000;

/// PostgreSQL sends a statement's rows whole, so a search asks for few at first, and then for up to this many.
const MAX_PAGE_ROWS: i64 = 4096;

/// A fleet's records are in the order of their times only roughly, so a call is also sought this far before its place.
const DISORDER: i64 = 4096;

fn body(id: i64, text: String) -> Result<Box<RawValue>> {
    RawValue::from_string(text).map_err(|_| Error::unavailable(Fault::Unreadable { id }))
}

/// It takes the kind, agent and verdict, the other tags, the position to read back from, the first tag and a count.
/// The body is null in a record that fails a condition.
fn statement(tags: usize) -> String {
    let other_tag =
        |number| format!(" AND EXISTS (SELECT 1 FROM record_tags WHERE tag = ${number} AND record = id)");
    let other_tags: String = (4..3 + tags).map(other_tag).collect();
    let (before, next) = (4 + tags.saturating_sub(1), 5 + tags.saturating_sub(1));
    let source = match tags {
        0 => format!("records WHERE id < ${before} ORDER BY id DESC LIMIT ${next}"),
        _ => format!(
            "record_tags AS found JOIN records ON id = found.record
             WHERE found.record < ${before} AND found.tag = ${next} ORDER BY found.record DESC LIMIT ${}",
            next + 1
        ),
    };
    format!(
        "SELECT id, time, tool, CASE WHEN (kind = $1 OR $1 IS NULL) AND (agent = $2 OR $2 IS NULL)
             AND (verdict = $3 OR $3 IS NULL){other_tags} THEN body END FROM {source}"
    )
}

impl Database {
    pub(crate) fn search(&self, search: &Search) -> Result<SearchPage> {
        let until = search.until.map(|until| self.first_since(until)).transpose()?;
        let mut before = search.before.unwrap_or(i64::MAX).min(until.unwrap_or(i64::MAX));
        let (tags, mut found, mut read) = (search.tags(), SearchPage::default(), 0);
        let (select, most) =
            (statement(tags.len()), if tags.is_empty() { READ_IN_ORDER } else { READ_BY_TAG });
        let mut rows = i64::try_from(search.limit).unwrap_or(MAX_PAGE_ROWS) + 1;
        loop {
            let (from, read_before) = (before, read);
            let mut parameters: Vec<&dyn Parameter> = vec![&search.kind, &search.agent, &search.verdict];
            parameters.extend(tags.iter().skip(1).map(|tag| tag as &dyn Parameter));
            parameters.push(&from);
            parameters.extend(tags.first().map(|tag| tag as &dyn Parameter));
            parameters.push(&rows);
            self.each(&select, &parameters, |row| {
                before = row.get(0)?;
                if read == most || found.records.len() == search.limit {
                    found.next = Some(before + 1);
                    return Ok(ControlFlow::Break(()));
                }
                (read, found.searched_to) = (read + 1, Some(row.get(1)?));
                if search.tool.as_ref().is_none_or(|glob| row.text(2).is_some_and(|tool| glob.matches(&tool)))
                    && let Some(text) = row.get(3)?
                {
                    found.records.push(body(before, text)?);
                }
                Ok(ControlFlow::Continue(()))
            })?;
            if found.next.is_some() || read - read_before < rows {
                return Ok(found);
            }
            rows = (rows * 4).min(MAX_PAGE_ROWS);
        }
    }

    /// A call's id tells its time, and so where to read. A result that came much later is found only if it is tagged.
    pub(crate) fn call(&self, call: Uuid) -> Result<Vec<Box<RawValue>>> {
        let Some(made) = call_time(call) else { return Ok(Vec::new()) };
        let first = self.first_since(made)?;
        self.all(
            "SELECT id, body FROM records WHERE id BETWEEN $1 AND $2 AND call_id = $3
             UNION SELECT id, body FROM record_tags JOIN records ON id = record WHERE tag = $4 ORDER BY 1",
            params![first - DISORDER, first + READ_IN_ORDER, call.to_string(), format!("call {call}")],
            |row| body(row.get(0)?, row.get(1)?),
        )
    }

    /// A position from which on every record is no older than `moment`. The log is in the order of its times.
    fn first_since(&self, moment: Timestamp) -> Result<i64> {
        let (mut low, mut high) = (0, self.one::<i64>(NEWEST, params![])? + 1);
        let time_from = "SELECT time FROM records WHERE id >= $1 ORDER BY id LIMIT 1";
        while low < high {
            let middle = low.midpoint(high);
            match self.optional::<Timestamp>(time_from, params![middle])? {
                Some(time) if time.as_microsecond() < moment.as_microsecond() => low = middle + 1,
                _ => high = middle,
            }
        }
        self.one("SELECT COALESCE(MIN(id), $1) FROM records WHERE id >= $1", params![low])
    }
}

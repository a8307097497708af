//! Statements on the pinned definitions of tools.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::multi_row::{ROWS_PER_TRIP, tuples};
use crate::engine::{Database, Parameter, params};
use crate::error::Result;
use crate::types::{OfferedTool, PinStatus, ToolChange};

/// As many tools as one listing may have. A server that keeps inventing names must not fill the store.
const MAX_PINS: i64 = 10_000;

/// Far more than a model or a person would read of one tool.
const DEFINITION_BYTES: usize = 256 << 10;

/// By tool: the pinned definition, and the change that waits for a person.
type StoredRow = HashMap<String, (String, Option<String>)>;

/// How the tool stands, and whether the store says so already.
fn compare(stored: &StoredRow, offered: &OfferedTool) -> (PinStatus, bool) {
    match stored.get(&offered.tool) {
        _ if offered.definition.len() > DEFINITION_BYTES => (PinStatus::NoRoom, true),
        None => (PinStatus::New, false),
        Some((pinned, changed)) if *pinned == offered.definition => (PinStatus::Kept, changed.is_none()),
        Some((pinned, changed)) => {
            (PinStatus::Changed(pinned.clone()), changed.as_ref() == Some(&offered.definition))
        }
    }
}

impl Database {
    fn stored_pins(&self, upstream: &str, offered: &[OfferedTool]) -> Result<StoredRow> {
        let mut stored = StoredRow::new();
        for offered in offered.chunks(ROWS_PER_TRIP) {
            let (names, last) = (tuples(1, offered.len()), offered.len() + 1);
            let select = format!(
                "SELECT tool, pinned, changed FROM tool_pins WHERE tool IN {names} AND upstream = ${last}"
            );
            let mut parameters: Vec<&dyn Parameter> = offered.iter().map(|one| &one.tool as _).collect();
            parameters.push(&upstream);
            stored
                .extend(self.all(&select, &parameters, |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?);
        }
        Ok(stored)
    }

    /// None if anything would have to be written.
    pub(crate) fn known_pins(
        &self,
        upstream: &str,
        offered: &[OfferedTool],
    ) -> Result<Option<Vec<PinStatus>>> {
        let stored = self.stored_pins(upstream, offered)?;
        Ok(offered
            .iter()
            .map(|one| compare(&stored, one))
            .map(|(pin, is_stored)| is_stored.then_some(pin))
            .collect())
    }

    pub(crate) fn review_tools(&mut self, upstream: &str, offered: &[OfferedTool]) -> Result<Vec<PinStatus>> {
        let transaction = self.begin()?;
        let count = "SELECT COUNT(*) FROM tool_pins WHERE upstream = $1";
        let mut count: i64 = transaction.one(count, params![upstream])?;
        let mut stored = transaction.stored_pins(upstream, offered)?;
        let (mut pins, mut written) = (Vec::new(), BTreeMap::new());
        for one @ OfferedTool { tool, definition } in offered {
            pins.push(match compare(&stored, one) {
                (pin, true) => pin,
                (PinStatus::New, _) if count >= MAX_PINS => PinStatus::NoRoom,
                (pin, false) => {
                    count += i64::from(pin == PinStatus::New);
                    let (pinned, changed) =
                        stored.entry(tool.clone()).or_insert_with(|| (definition.clone(), None));
                    *changed = (pinned != definition).then(|| definition.clone());
                    written.insert(tool, changed.as_ref().map(|_| Timestamp::now()));
                    pin
                }
            });
        }
        let rows = written.iter().filter_map(|(tool, at)| Some((*tool, stored.get(*tool)?, at)));
        let rows: Vec<[&dyn Parameter; 5]> = rows
            .map(|(tool, (pinned, changed), at)| [&upstream as &dyn Parameter, tool, pinned, changed, at])
            .collect();
        for rows in rows.chunks(ROWS_PER_TRIP) {
            let upsert = format!(
                "INSERT INTO tool_pins (upstream, tool, pinned, changed, changed_at) VALUES {}
                 ON CONFLICT (upstream, tool) DO UPDATE SET changed = excluded.changed, changed_at = excluded.changed_at",
                tuples(rows.len(), 5)
            );
            transaction.execute(&upsert, rows.as_flattened())?;
        }
        transaction.commit().map(|()| pins)
    }

    pub(crate) fn pinned_tools(&self, upstream: &str) -> Result<Vec<OfferedTool>> {
        let select = "SELECT tool, pinned FROM tool_pins WHERE upstream = $1";
        self.all(select, params![upstream], |row| {
            Ok(OfferedTool { tool: row.get(0)?, definition: row.get(1)? })
        })
    }

    pub(crate) fn tool_changes(&self) -> Result<Vec<ToolChange>> {
        let select = "SELECT upstream, tool, pinned, changed, changed_at FROM tool_pins
                      WHERE changed IS NOT NULL ORDER BY changed_at";
        self.all(select, params![], |row| {
            let (upstream, tool) = (row.get(0)?, row.get(1)?);
            Ok(ToolChange { upstream, tool, pinned: row.get(2)?, changed: row.get(3)?, since: row.get(4)? })
        })
    }

    pub(crate) fn accept_tool_change(&mut self, change: &ToolChange) -> Result<bool> {
        let transaction = self.begin()?;
        let accepted = transaction.execute(
            "UPDATE tool_pins SET pinned = changed, changed = NULL, changed_at = NULL
             WHERE upstream = $1 AND tool = $2 AND pinned = $3 AND changed = $4",
            params![change.upstream, change.tool, change.pinned, change.changed],
        )?;
        transaction.commit().map(|()| accepted > 0)
    }
}

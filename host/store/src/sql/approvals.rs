//! Statements on requests for approval.

use jiff::Timestamp;

use crate::engine::{Database, Parameters, Row, Transaction, params};
use crate::error::{Error, Result};
use crate::types::{Approval, ApprovalChange, ApprovalOutcome, ApprovalState};

/// For a day, someone who comes late is told that a request has ended, and not that there never was one.
const KEPT_MICROSECONDS: i64 = 24 * 60 * 60 * 1_000_000;

impl Database {
    pub(crate) fn pending_approvals(&self, now: Timestamp) -> Result<Vec<Approval>> {
        self.approvals(
            "state = 'pending' AND ends > $1 ORDER BY asked, id",
            params![now.as_microsecond()],
            now,
        )
    }

    pub(crate) fn count_pending_approvals(&self, now: Timestamp) -> Result<i64> {
        self.one("SELECT COUNT(*) FROM approvals WHERE state = 'pending' AND ends > $1", params![now])
    }

    pub(crate) fn approval(&self, id: &str, now: Timestamp) -> Result<Option<Approval>> {
        Ok(self.approvals("id = $1", params![id], now)?.pop())
    }

    pub(crate) fn approval_for(&self, binding: &str, now: Timestamp) -> Result<Option<Approval>> {
        Ok(self.approvals("binding = $1 AND ends > $2", params![binding, now.as_microsecond()], now)?.pop())
    }

    /// Two at most, which is enough to know that a prefix is ambiguous.
    pub(crate) fn approvals_starting(&self, prefix: &str, now: Timestamp) -> Result<Vec<Approval>> {
        self.approvals("substr(id, 1, length($1)) = $1 LIMIT 2", params![prefix], now)
    }

    pub(crate) fn is_pending(&self, id: &str, now: Timestamp) -> Result<bool> {
        let select = "SELECT COUNT(*) > 0 FROM approvals WHERE id = $1 AND state = 'pending' AND ends > $2";
        self.one(select, params![id, now])
    }

    fn approvals(
        &self,
        condition: &str,
        parameters: Parameters<'_>,
        now: Timestamp,
    ) -> Result<Vec<Approval>> {
        let select =
            format!("SELECT id, state, asked, ends, decided_by, note, call FROM approvals WHERE {condition}");
        self.all(&select, parameters, |row| read(row, now))
    }
}

fn read(row: Row<'_>, now: Timestamp) -> Result<Approval> {
    let (asked, expires): (_, Timestamp) = (row.get(2)?, row.get(3)?);
    let state = match row.get::<String>(1)?.as_str() {
        "spent" => ApprovalState::Spent,
        "pending" if expires > now => ApprovalState::Pending,
        "approved" if expires > now => ApprovalState::Approved,
        "denied" => ApprovalState::Denied,
        _ => ApprovalState::Expired,
    };
    let call = serde_json::from_str(&row.get::<String>(6)?).map_err(Error::unavailable)?;
    Ok(Approval { id: row.get(0)?, state, asked, expires, decided_by: row.get(4)?, note: row.get(5)?, call })
}

impl Transaction<'_> {
    pub(crate) fn change_approval(&self, change: &ApprovalChange, now: Timestamp) -> Result<ApprovalOutcome> {
        let now = now.as_microsecond();
        let changed = match change {
            ApprovalChange::Request { request, .. } if self.has_max_pending(&request.call.agent, now)? => {
                return Ok(ApprovalOutcome::TooMany);
            }
            ApprovalChange::Request { binding, request, replaces } => {
                self.execute(
                    "UPDATE approvals SET binding = NULL, ends = $1 WHERE binding = $2 AND (ends <= $1 OR id = $3)",
                    params![now, binding, replaces],
                )?;
                let Approval { id, asked, expires, call, .. } = &**request;
                let shown = serde_json::to_string(call).map_err(Error::unavailable)?;
                self.execute(
                    "INSERT INTO approvals (id, binding, agent, state, asked, ends, call)
                     VALUES ($1, $2, $3, 'pending', $4, $5, $6) ON CONFLICT DO NOTHING",
                    params![id, binding, call.agent, asked.as_microsecond(), expires.as_microsecond(), shown],
                )?
            }
            // A decision lasts as long as its request would have, so that one made at the last moment is of use.
            ApprovalChange::Decide(id, decision) => self.announce().and_then(|()| self.execute(
                "UPDATE approvals SET state = $1, decided_by = $2, note = $3, ends = $4 + (ends - asked)
                 WHERE id = $5 AND state = 'pending' AND ends > $4",
                params![decision.state().as_str(), decision.by, decision.note, now, id],
            ))?,
            ApprovalChange::Spend(id) => self.execute(
                "UPDATE approvals SET state = 'spent', binding = NULL WHERE id = $1 AND state = 'approved' AND ends > $2",
                params![id, now],
            )?,
        };
        Ok(if changed == 0 { ApprovalOutcome::Conflict } else { ApprovalOutcome::Applied })
    }

    pub(super) fn carry_approval(&self, id: &str, binding: &str, ends: Timestamp, now: i64) -> Result<()> {
        self.execute(
            "UPDATE approvals SET binding = NULL, ends = $1 WHERE binding = $2",
            params![now, binding],
        )?;
        self.execute(
            "UPDATE approvals SET state = 'approved', binding = $1, ends = $2 WHERE id = $3 AND state = 'spent'",
            params![binding, ends.as_microsecond(), id],
        )
        .map(drop)
    }

    pub(super) fn sweep_approvals(&self, now: i64) -> Result<()> {
        self.execute("DELETE FROM approvals WHERE ends < $1", params![now - KEPT_MICROSECONDS]).map(drop)
    }

    fn has_max_pending(&self, agent: &str, now: i64) -> Result<bool> {
        let select = "SELECT COUNT(*) >= $1 OR COALESCE(SUM(octet_length(call)), 0) >= $2
                      FROM approvals WHERE state = 'pending' AND agent = $3 AND ends > $4";
        let (requests, bytes) = (i64::from(Approval::MAX_PENDING), i64::from(Approval::MAX_PENDING_BYTES));
        self.one(select, params![requests, bytes, agent, now])
    }
}

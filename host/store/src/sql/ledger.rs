//! Statements on budgets and tickets.

use jiff::Timestamp;

use crate::engine::{Database, Transaction, params};
use crate::error::Result;
use crate::types::{Allowance, Counter, TicketChange};

/// A chain token may name a run for a day after its agent has left it, so an idle run is kept for two.
const KEPT_RUN_MICROSECONDS: i64 = 2 * 24 * 60 * 60 * 1_000_000;

impl Database {
    pub(crate) fn has_ticket(&self, ticket: &str, now: Timestamp) -> Result<bool> {
        self.one("SELECT COUNT(*) > 0 FROM tickets WHERE id = $1 AND ends > $2", params![ticket, now])
    }

    pub(crate) fn taken(&self, Counter { plugin, run, name }: &Counter, now: Timestamp) -> Result<u64> {
        let select = "SELECT taken FROM counters WHERE plugin = $1 AND run = $2 AND name = $3 AND ends > $4";
        let taken: Option<i64> = self.optional(select, params![plugin, run, name, now])?;
        Ok(taken.and_then(|taken| taken.try_into().ok()).unwrap_or(0))
    }
}

impl Transaction<'_> {
    /// Takes the amount from a budget so many `times`, all or none, and returns the end of its window if it did. This one statement
    /// locks the row, checks it and changes it, so it is exact whatever other gateways do meanwhile.
    pub(crate) fn reserve(
        &self,
        counter: &Counter,
        allowance: Allowance,
        times: i64,
        now: Timestamp,
    ) -> Result<Option<i64>> {
        let (Counter { plugin, run, name }, Allowance { amount, limit, seconds }) = (counter, allowance);
        let Some(units) = amount.checked_mul(times).filter(|units| *units <= limit) else { return Ok(None) };
        let ends = seconds.map_or(i64::MAX, |seconds| now.as_microsecond() + i64::from(seconds) * 1_000_000);
        self.optional(
            "INSERT INTO counters (plugin, run, name, taken, ends, most) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (plugin, run, name) DO UPDATE SET most = $6,
                 taken = CASE WHEN counters.ends <= $7 THEN $4 ELSE counters.taken + $4 END,
                 ends = CASE WHEN counters.ends <= $7 THEN $5 ELSE counters.ends END
             WHERE counters.ends <= $7 OR counters.taken <= $6 - $4
             RETURNING ends",
            params![plugin, run, name, units, ends, limit, now],
        )
    }

    /// Gives `units` back to the window of a budget that ends at `ends`.
    pub(crate) fn refund(
        &self,
        Counter { plugin, run, name }: &Counter,
        ends: i64,
        units: i64,
    ) -> Result<()> {
        let update = "UPDATE counters SET taken = taken - $1 WHERE plugin = $2 AND run = $3 AND name = $4 AND ends = $5";
        self.execute(update, params![units, plugin, run, name, ends]).map(drop)
    }

    /// Says whether there was a valid ticket to take. Other changes always succeed.
    pub(crate) fn change_ticket(&self, change: &TicketChange, now: Timestamp) -> Result<bool> {
        match change {
            TicketChange::Issue { ticket, ends } => {
                let insert =
                    "INSERT INTO tickets (id, ends) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET ends = $2";
                self.execute(insert, params![ticket, ends]).map(|_| true)
            }
            TicketChange::Take { ticket } => {
                Ok(self.execute("DELETE FROM tickets WHERE id = $1 AND ends > $2", params![ticket, now])? > 0)
            }
            TicketChange::CarryApproval { approval, binding, ends } => {
                self.carry_approval(approval, binding, *ends, now.as_microsecond()).map(|()| true)
            }
        }
    }

    /// Removes what has ended.
    pub(crate) fn sweep(&self, now: Timestamp) -> Result<()> {
        let now = now.as_microsecond();
        self.execute("DELETE FROM tickets WHERE ends <= $1", params![now])?;
        self.execute("DELETE FROM secrets WHERE ends <= $1", params![now])?;
        self.execute("DELETE FROM counters WHERE ends <= $1", params![now])?;
        for forget in [
            "DELETE FROM counters WHERE run IN (SELECT id FROM runs WHERE last_active < $1)",
            "DELETE FROM run_labels WHERE run IN (SELECT id FROM runs WHERE last_active < $1)",
            "DELETE FROM runs WHERE last_active < $1",
        ] {
            self.execute(forget, params![now - KEPT_RUN_MICROSECONDS])?;
        }
        self.sweep_exceptions(now)?;
        self.sweep_approvals(now)
    }
}

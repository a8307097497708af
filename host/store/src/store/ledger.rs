//! Reserves from budgets, and issues and takes tickets.

use jiff::Timestamp;

use super::handle::Store;
use crate::error::Result;
use crate::types::{Allowance, Counter, Reservation, TicketChange, marker_ticket};
use crate::writer::Job;

impl Store {
    /// Takes `amount` from `counter`, unless that would bring its total past `limit`. With `seconds`, it starts again
    /// that long after its first reservation.
    pub async fn reserve(
        &self,
        counter: Counter,
        amount: u64,
        limit: u64,
        seconds: Option<u32>,
    ) -> Result<Option<Reservation>> {
        let Ok(amount) = amount.try_into() else { return Ok(None) };
        let allowance = Allowance { amount, limit: limit.try_into().unwrap_or(i64::MAX), seconds };
        let ends = self.submit_budget(|reply| Job::Reserve(counter.clone(), allowance, reply)).await?;
        Ok(ends.map(|ends| Reservation { counter, amount, ends }))
    }

    /// How much has been taken from `counter` in its present window.
    pub async fn taken(&self, counter: Counter) -> Result<u64> {
        self.read(move |database| database.taken(&counter, Timestamp::now())).await
    }

    /// Gives reservations back.
    pub async fn refund(&self, reservations: Vec<Reservation>) -> Result<()> {
        self.submit_budget(|reply| Job::Refund(reservations, reply)).await
    }

    /// Makes `ticket` valid until it is taken, or until `ends`.
    pub async fn issue_ticket(&self, ticket: String, ends: Timestamp) -> Result<()> {
        self.change_ticket(TicketChange::Issue { ticket, ends }).await.map(drop)
    }

    /// Ends `ticket`. Only one caller gets true, and only if it was still valid.
    pub async fn take_ticket(&self, ticket: String) -> Result<bool> {
        self.change_ticket(TicketChange::Take { ticket }).await
    }

    /// Whether `ticket` is valid.
    pub async fn has_ticket(&self, ticket: &str) -> Result<bool> {
        let ticket = ticket.to_owned();
        self.read(move |database| database.has_ticket(&ticket, Timestamp::now())).await
    }

    /// Whether any agent has lately been given `marker` in place of hidden text.
    pub async fn is_issued_marker(&self, marker: &str) -> Result<bool> {
        self.has_ticket(&marker_ticket(marker)).await
    }

    pub(super) async fn change_ticket(&self, change: TicketChange) -> Result<bool> {
        self.submit(|reply| Job::Ticket(change, reply)).await
    }
}

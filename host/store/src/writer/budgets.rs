//! Applies a batch's reservations and refunds, with one statement for all of those on the same budget.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::job::{Job, Reply};
use crate::engine::Transaction;
use crate::error::Result;
use crate::types::{Allowance, Counter};

/// The changes to each budget. They are in the same order at every gateway, so that no two wait for each other's rows.
pub(super) struct BudgetWrites<'a>(BTreeMap<&'a Counter, CounterWrites<'a>>);

#[derive(Default)]
struct CounterWrites<'a> {
    /// The units to give back, by the end of their window.
    refunds: BTreeMap<i64, i64>,
    /// Those who wait for an answer, by what they ask for.
    requests: BTreeMap<Allowance, Vec<&'a Reply<Option<i64>>>>,
}

impl<'a> BudgetWrites<'a> {
    pub(super) fn of(jobs: &'a [Job]) -> Self {
        let mut writes = BTreeMap::<_, CounterWrites<'_>>::new();
        for job in jobs {
            match job {
                Job::Reserve(counter, allowance, reply) => {
                    writes.entry(counter).or_default().requests.entry(*allowance).or_default().push(reply);
                }
                Job::Refund(reservations, _) => {
                    for reservation in reservations {
                        *writes
                            .entry(&reservation.counter)
                            .or_default()
                            .refunds
                            .entry(reservation.ends)
                            .or_default() += reservation.amount;
                    }
                }
                _ => {}
            }
        }
        Self(writes)
    }

    /// How many budgets are changed.
    pub(super) fn counters(&self) -> usize {
        self.0.len()
    }

    /// Says whether any reservation was granted.
    pub(super) fn apply(&self, transaction: &Transaction<'_>, now: Timestamp) -> Result<bool> {
        let mut has_granted = false;
        for (counter, CounterWrites { refunds, requests }) in &self.0 {
            refunds.iter().try_for_each(|(ends, units)| transaction.refund(counter, *ends, *units))?;
            for (allowance, replies) in requests {
                // Asks for all at once, and for half as many after each refusal, until not even one is left.
                let (mut waiting, mut count) = (replies.as_slice(), replies.len());
                while count > 0 {
                    let Some(ends) = transaction.reserve(counter, *allowance, count as i64, now)? else {
                        count /= 2;
                        continue;
                    };
                    let (granted, rest) = waiting.split_at(count);
                    granted.iter().for_each(|reply| reply.set(Ok(Some(ends))));
                    (waiting, count, has_granted) = (rest, count.min(rest.len()), true);
                }
                waiting.iter().for_each(|reply| reply.set(Ok(None)));
            }
        }
        Ok(has_granted)
    }
}

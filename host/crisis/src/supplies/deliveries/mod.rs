//! What was delivered before this plan, and what that takes off the need and the stock.
//!
//! [`History`] reads the files and picks the records that apply, `matching` finds each one's incident and item,
//! `duplicates` keeps a shipment that several files tell of from counting twice, and `account` subtracts the rest.

mod account;
mod context;
mod duplicates;
mod history;
mod items;
mod list;
mod matching;
mod places;
mod record;
mod stored;

pub(crate) use account::{Account, UnmatchedRow};
pub(super) use context::Context;
pub use history::History;
pub use record::StockCounted;
pub(crate) use record::{day_of, fingerprint};
pub(crate) use stored::{Baseline, IncidentSummary, OverridesFile, PLAN_VERSION};

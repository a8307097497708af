//! What was delivered before this plan, and what that takes off the need and the stock.
//!
//! `sources` reads the files, `rerun` sets aside a command's own output, and `replay` gathers the records that apply.
//! `matching` finds each one's incident and item, `duplicates` keeps a shipment that several files tell of from counting
//! twice, `holdings` works out what is left of the rest, and `account` subtracts that. [`History`] runs these steps.

mod account;
mod baseline;
mod context;
mod duplicates;
mod history;
mod holdings;
mod items;
mod list;
mod matching;
mod places;
mod record;
mod replay;
mod rerun;
mod sources;
mod stored;

pub(crate) use account::{Account, UnmatchedRow};
pub(super) use context::Context;
pub use history::History;
pub use record::StockCounted;
pub(crate) use record::{day_of, fingerprint};
pub(crate) use stored::{Baseline, IncidentSummary, OverridesFile, PLAN_VERSION};

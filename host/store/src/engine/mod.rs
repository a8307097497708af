//! One way to run a statement, on SQLite or on PostgreSQL.
//!
//! Statements write parameters as `$1`. SQLite numbers those by first appearance, so they must first appear in order.

mod counters;
mod database;
mod location;
mod migrate;
mod postgres;
mod role;
mod sqlite;
mod value;

pub use counters::StoreCounters;
pub(crate) use database::{Database, Transaction, blocking, listen};
pub use location::Location;
pub(crate) use migrate::LATEST as LATEST_FORMAT;
pub use postgres::Server;
pub(crate) use role::{Access, Role};
pub(crate) use sqlite::{Checkpointer, DataVersion, Reserve, WalIndex};
pub(crate) use value::{Parameter, Parameters, Row, params};

//! The format of the audit log: rows, hash chains, their verification and their summaries. Nothing here does I/O.

mod chain;
mod recent;
mod row;
mod snapshot;
mod summary;
mod verify;

pub use chain::ChainHead;
pub(crate) use recent::RecentRecords;
pub(crate) use row::{Columns, Direction, Row, SerializedEvent, StoredRow};
pub(crate) use snapshot::{Chain, PrunedChains, Snapshot};
pub(crate) use summary::{Summary, call_time};
pub(crate) use verify::Verifier;
pub use verify::{Fault, Verified};

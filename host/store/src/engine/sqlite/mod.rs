//! The SQLite engine.

mod checkpoint;
mod connect;
mod connection;
mod files;
mod handle;
mod reserve;
mod wal_claim;
mod wal_index;

pub(crate) use checkpoint::Checkpointer;
pub(super) use connect::FILE;
pub(super) use connection::Connection;
pub(crate) use reserve::Reserve;
pub(crate) use wal_index::{DataVersion, WalIndex};

//! What a connection is used for, and which lock a transaction takes.

/// What a connection is used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Writes, to a store that is created and migrated as needed.
    Writer { survive_power_loss: bool },
    /// Writes, to a store that a `Writer` has opened already. On PostgreSQL it connects only when it is first used.
    Auxiliary,
    /// Removes rows from a store that must exist. It alone may commit while the disk reserve is short.
    Pruner,
    /// Reads a few rows on a call's path. On SQLite it fails where it would have to wait.
    NonBlockingReader,
    /// Reads a store that must exist, for as long as that takes.
    Reader,
}

/// Which store-wide lock a transaction takes on PostgreSQL. SQLite has one writer at a time, whatever is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Only reads, after waiting for every record that is being committed, so that none can appear before those it sees.
    Snapshot,
    /// No lock and, on PostgreSQL, no transaction: each statement commits itself, in one round trip.
    Autocommit,
    /// No lock, for rows that nothing else must agree with.
    Unlocked,
    /// The shared lock, for appending records and for changes that row locks keep exact.
    Shared,
    /// The exclusive lock, for a transaction that decides from what it reads.
    Exclusive,
}

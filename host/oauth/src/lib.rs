//! Gets, keeps and refreshes the OAuth tokens of upstreams.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

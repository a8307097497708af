//! Derives a least-privilege configuration from the audit log.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

//! Says what a call would get and why, without making it.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

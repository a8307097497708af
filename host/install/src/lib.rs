//! Puts Wardpost into a coding agent's settings, and takes it out again.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

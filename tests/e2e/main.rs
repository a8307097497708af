//! End-to-end tests, which drive the real binary. They are one crate so that they are linked once.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a test fails by panicking")]

#[macro_use]
mod support;

mod audit;
mod peers;

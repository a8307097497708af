//! End-to-end tests, which drive the real binary. They are one crate so that they are linked once.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a test fails by panicking")]

#[macro_use]
mod support;

mod access;
mod admin;
mod allow;
mod approvals;
mod audit;
mod authoring;
mod bad_messages;
mod cases;
mod children;
mod commands;
mod compatibility;
mod compile_cache;
mod containment;
mod credentials;
mod crisis;
mod delegation;
mod demo;
mod dlp;
mod durability;
mod envelope;
mod eras;
mod evaluate;
mod explain;
mod fidelity;
mod fleet;
mod groups;
mod guarding;
mod hook;
mod injection;
mod isolation;
mod learn;
mod listening;
mod oauth;
mod ordinary_commands;
mod peers;
mod people;
mod pinning;
mod protected;
mod quotas;
mod ready_policies;
mod reload;
mod replay;
mod rollback;
mod routing;
mod rules;
mod saving;
mod schema;
mod shadow;
mod startup;
mod subscriptions;
mod telemetry;
mod threats;
mod tool_lists;
mod upstream_commands;
mod upstream_faults;
mod watching;
mod windows;

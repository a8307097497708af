//! The admin API, and the dashboard that uses it.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod activity;
mod agents;
mod api;
mod approvals;
mod chains;
mod credentials;
mod edits;
mod error;
mod exceptions;
mod extract;
mod gateways;
mod openapi;
mod overview;
mod pages;
mod plugins;
mod records;
mod routes;
mod schemas;
mod session;
mod state;
mod threats;
mod tools;

pub use routes::router;
pub use session::login_link;

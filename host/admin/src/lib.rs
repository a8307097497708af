//! The admin API, and the dashboard that uses it.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod activity;
mod agents;
mod api;
mod approvals;
mod chains;
mod comments;
mod console;
mod credentials;
mod edit;
mod extract;
mod lists;
mod overview;
mod pages;
mod plugins;
mod records;
mod routes;
mod session;
mod threats;
mod tools;

pub use routes::router;
pub use session::login_link;

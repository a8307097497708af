//! The admin API, and the dashboard that uses it.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod access;
mod activity;
mod agents;
mod api;
mod approvals;
mod chains;
mod connect;
mod cookies;
mod credentials;
mod edits;
mod error;
mod exceptions;
mod extract;
mod gateways;
mod log;
mod login;
mod login_page;
mod openapi;
mod overview;
mod pages;
mod plugins;
mod records;
mod roles;
mod routes;
mod schemas;
mod session;
mod sign_in;
mod state;
mod threats;
mod tools;

pub use login::login_link;
pub use login_page::sign_in_link;
pub use routes::router;
pub use session::signed_in_person;

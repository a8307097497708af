//! The demos: scenarios that run real processes in a temporary folder and check each outcome.
//!
//! They start the current executable as their gateways and servers, so only the `wardpost` binary can run them. This crate
//! is internal to Wardpost and makes no promise of stability.

mod client;
mod crisis;
mod delegation;
mod error;
mod fixture;
mod gateway;
mod name;
mod report;
mod runner;
mod server;

pub use delegation::StandaloneAgent;
pub use error::DemoError;
pub use name::Demo;
pub use runner::{Options, run};
pub use server::Server;

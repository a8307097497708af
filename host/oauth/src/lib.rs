//! Gets, keeps and refreshes the OAuth tokens of upstreams, as MCP's authorization specification has a client do.
//!
//! A [`PendingLogin`] at a [`ProtectedServer`] ends in a [`Connection`], which the store keeps sealed for its [`Holder`].
//! The [`TokenBroker`] hands the tokens of connections to the HTTP transport, and refreshes each once for all gateways.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod account;
mod assertion;
mod broker;
mod challenge;
mod client;
mod connection;
mod discovery;
mod echoes;
mod error;
mod holder;
mod http_client;
mod issuer_pin;
mod login;
mod machine;
mod renewal;
mod sealed;
mod server;
mod shared;
mod token_endpoint;

pub use broker::{TokenBroker, protected_server};
pub use connection::Connection;
pub use error::Error;
pub use holder::Holder;
pub use login::{PendingLogin, Redirection};
pub use machine::connect_machine;
pub use server::ProtectedServer;
pub use shared::LoginChange;

//! The PostgreSQL engine.

mod certificate;
mod connection;
mod server;
mod ssl_mode;
mod tls;
mod wire;

pub(super) use connection::{ANNOUNCE, Connection, listen};
pub use server::Server;

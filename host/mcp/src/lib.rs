//! MCP framing, transports and upstream connections for Wardpost. It knows no policy.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod catalog;
mod connection;
mod credentials;
mod exchange;
mod failure;
pub mod framing;
pub mod headers;
mod http;
mod hub;
mod inbox;
mod instance;
mod message;
pub mod outgoing;
mod pool;
pub mod protocol;
pub mod readable;
mod refusal;
mod settings;
mod spec;
mod stdio;
mod upstream;

pub use catalog::{Catalog, Tool};
pub use connection::Connection;
pub use credentials::Credentials;
pub use exchange::{Exchange, Sending};
pub use failure::Failure;
pub use hub::{Caller, Unasked};
pub use instance::Shared;
pub use message::{Message, Role, id_key};
pub use pool::{KeepAlive, Lease, PoolLimits};
pub use refusal::Refusal;
pub use spec::{SpecError, Transport, UpstreamSpec};
pub use stdio::Inheritance;
pub use upstream::{Tenant, Upstream};

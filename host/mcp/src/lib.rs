//! MCP framing, transports and upstream connections for Wardpost. It knows no policy.
//!
//! From the outside in: an [`Upstream`] has a [`Tenant`] for each agent, whose [`Connection`]s each hold one open
//! process or HTTP session at a time. A request on one is an [`Exchange`], which yields [`Message`]s.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod catalog;
mod channel;
mod connection;
mod credentials;
mod environment;
mod error;
mod exchange;
pub mod framing;
pub mod headers;
mod health;
mod http;
mod hub;
mod id;
mod id_scanner;
mod in_flight;
mod inbox;
mod instance;
mod invalid_message;
mod list_kind;
mod listen_stream;
mod listing;
mod login_required;
mod message;
mod multiplex;
pub mod oauth;
mod offerings;
pub mod outgoing;
mod people;
mod pool;
pub mod protocol;
mod queue_limit;
pub mod readable;
mod server;
mod settings;
mod spec;
mod stdio;
mod subscriptions;
mod tenant;
mod upstream;

pub use catalog::{Catalog, Definitions, Tool, ui_links};
pub use connection::Connection;
pub use credentials::Credentials;
pub use environment::Inheritance;
pub use error::UpstreamError;
pub use exchange::Exchange;
pub use health::Health;
pub use id::id_key;
pub use in_flight::RequestOptions;
pub use inbox::{ClientId, ServerInitiated};
pub use instance::SharedConnection;
pub use invalid_message::InvalidMessage;
pub use list_kind::ListKind;
pub use login_required::{LoginCause, LoginRequired};
pub use message::{Message, Role, StoredMessage};
pub use offerings::{Listing, Offerings};
pub use pool::{KeepAlive, Lease, PoolLimits};
pub use spec::{SpecError, Transport, UpstreamSpec};
pub use subscriptions::Watch;
pub use tenant::Tenant;
pub use upstream::Upstream;

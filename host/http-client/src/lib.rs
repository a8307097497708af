//! The client for all of Wardpost's outgoing HTTP: upstreams, issuers, models, feeds, webhooks and workers.
//!
//! It speaks HTTP/1.1 through hyper, uses the proxy that the environment names, and follows redirects only within an
//! origin. A connection has no task of its own: the task that makes a request also reads and writes the socket, which
//! saves two thread wake-ups a request.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod body;
mod connection;
mod connector;
mod endpoint;
mod error;
mod fetch;
mod pool;
mod proxy;
mod redirect;
#[cfg(test)]
mod tests;
mod tls;
mod waker;

pub use body::Body;
pub use endpoint::{Endpoint, Target, insert_sensitive};
pub use error::{EndpointError, RequestError};
pub use fetch::{FetchError, fetch};
pub use tls::tls_provider;

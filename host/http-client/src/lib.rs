//! The client for all of Wardpost's outgoing HTTP: upstreams, models, feeds, webhooks and workers.
//!
//! It speaks HTTP/1.1 through hyper, follows no redirects and uses no proxy. A connection has no task of its own:
//! the task that makes a request also reads and writes the socket, which saves two thread wake-ups a request.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod body;
mod connection;
mod connector;
mod endpoint;
mod error;
mod fetch;
mod pool;
#[cfg(test)]
mod tests;
mod waker;

pub use body::Body;
pub use connector::tls_provider;
pub use endpoint::{Endpoint, insert_sensitive};
pub use error::{EndpointError, RequestError};
pub use fetch::{FetchError, fetch};

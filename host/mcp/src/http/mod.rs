//! The Streamable HTTP and HTTP+SSE transports, towards a server.

mod background;
mod bearer;
mod client;
mod event_stream;
mod negotiation;
mod reply;
mod session;
mod sse;

pub(crate) use client::HttpClient;
pub(crate) use reply::Reply;
pub(crate) use session::Session;

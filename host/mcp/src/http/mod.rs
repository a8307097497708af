//! The Streamable HTTP transport, towards a server.

mod background;
mod bearer;
mod client;
mod reply;
mod session;

pub(crate) use client::HttpClient;
pub(crate) use reply::Reply;
pub(crate) use session::Session;

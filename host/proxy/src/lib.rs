//! The MCP frontends: `wrap` on standard input and output, and `/mcp` and `/mcp/<upstream>` over HTTP.
//!
//! A message starts at `dispatch::respond`, and a call goes on in `call::handle`.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod caching;
mod call;
mod classify;
mod client;
mod combined;
mod completion;
mod connect;
mod context;
mod dispatch;
mod early_cancels;
mod error;
mod follow;
mod forward;
mod frontend;
mod greeting;
mod hold;
mod http;
mod listing;
mod local;
mod local_login;
mod names;
mod open_requests;
mod outage;
mod output_schema;
mod pins;
mod relay;
mod reply;
mod resources;
mod roots;
mod screen;
mod send;
mod server_messages;
mod stand_in;
mod subscription;
mod task_owners;
mod tasks;
mod watches;
mod wrap;

pub use http::endpoint::McpEndpoint;
pub use local::{Guarded, LocalAgent};
pub use local_login::{LocalLogin, LoginUnderWay};
pub use wrap::{WrapError, wrap};

//! The MCP front doors: `wrap` on standard input and output, and `/mcp` and `/mcp/<upstream>` over HTTP.

mod admit;
mod caching;
mod call;
mod client;
mod combined;
mod delegate;
mod files;
mod follow;
mod forward;
mod handling;
mod hold;
mod http;
mod listing;
mod local;
mod names;
mod pins;
mod recovery;
mod reply;
mod roots;
mod subscription;
mod tasks;
mod transparent;
mod wrap;

pub(crate) use self::http::router;
pub use local::{Guarded, LocalAgent};
pub use wrap::{WrapError, wrap};

//! Many requests whose answers share one stream, as over stdio and HTTP+SSE.

mod request;
mod router;
mod table;

pub(crate) use request::PendingRequest;
pub(crate) use router::Router;
pub(crate) use table::Table;

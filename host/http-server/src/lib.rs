//! What the HTTP frontends share: connections and TLS, authentication, bodies within their agent's quota, and errors.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod access;
mod bodies;
mod connections;
mod cors;
mod error;
mod host_check;
mod resource;
mod tls;
mod unauthenticated;

pub use access::{Authenticated, bearer, unauthorized};
pub use bodies::{RequestBody, counted};
pub use connections::{Routes, accept};
pub use cors::AllowedOrigin;
pub use error::{HttpError, Rejection};
pub use host_check::refuse_foreign;
pub use resource::{RESOURCE_METADATA, resource_metadata};
pub use tls::Tls;
pub use unauthenticated::mark_authenticated;

//! Resources on `/mcp`, where a URI must lead to one of several upstreams.

pub(crate) mod claims;
pub(crate) mod links;
pub(crate) mod route;
pub(crate) mod subscribe;
pub(crate) mod template;
pub(crate) mod uri;

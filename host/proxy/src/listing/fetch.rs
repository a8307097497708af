//! Asks an upstream for all of its tools.

use std::sync::Arc;

use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Catalog, Lease, Message, UpstreamError};

/// The upstream's tools, and the pages that they came in.
pub(crate) async fn list(lease: &Lease, era: Era) -> Result<(Arc<Catalog>, Vec<Message>), UpstreamError> {
    let shared = lease.shared(era).await?;
    shared.connection.list_tools(shared.era).await
}

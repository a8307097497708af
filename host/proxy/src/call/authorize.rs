//! Gets the engine's permission to forward a resolved call.

use std::sync::Arc;

use wardpost_engine::Permitted;
use wardpost_mcp::headers;
use wardpost_mcp::protocol::code;

use crate::call::files;
use crate::call::request::{ask_permission, call_request};
use crate::call::resolve::ResolvedCall;
use crate::context::RequestContext;
use crate::error::ProxyError;

/// A file that the call writes is read first, through the connection that the call will take.
pub(crate) async fn authorize<'a>(
    context: &'a RequestContext,
    call: &ResolvedCall<'_>,
) -> Result<Permitted<'a>, ProxyError> {
    let ResolvedCall { message, upstream, target, tool, connection } = call;
    if let (Some(tool), Some(sent)) = (tool, &context.headers)
        && sent.contains_key("mcp-method")
    {
        headers::check_arguments(tool, message, sent)
            .map_err(|mismatch| ProxyError::bad_request(code::HEADER_MISMATCH, mismatch))?;
    }
    let request = call_request(context, message, target.clone()).await?;
    let mut file = None;
    if files::may_write_file(context, message, target) {
        let connection = match connection {
            Some(connection) => Arc::clone(connection),
            None => Box::pin(context.connection(upstream)).await?,
        };
        file = Box::pin(files::file_write(message, &connection)).await?;
    }
    ask_permission(context, message, request, file).await
}

//! Messages as HTTP bodies.

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Body;
use wardpost_model::json::{JsonError, Limits};

use super::buffer::MessageBuffer;
use crate::invalid_message::InvalidMessage;
use crate::message::Message;

/// A sender that is cut off in mid-body often never reads the refusal, so this much more is read and dropped.
const DRAINED_BYTES: usize = 64 << 20;

/// Reads the one message in an HTTP body. The outer error is the connection's.
pub async fn read_body<B: Body<Data = Bytes> + Unpin>(
    body: B,
    limits: Limits,
) -> Result<Result<Message, InvalidMessage>, B::Error> {
    Ok(collect_body(body, limits).await?.and_then(|bytes| Message::parse(bytes, limits)))
}

/// Reads an HTTP body that is not JSON-RPC. The outer error is the connection's, and the inner says that it is too large.
pub async fn read_bytes<B: Body<Data = Bytes> + Unpin>(
    body: B,
    limits: Limits,
) -> Result<Result<Vec<u8>, JsonError>, B::Error> {
    let bytes = collect_body(body, limits).await?;
    Ok(bytes.ok().filter(|bytes| bytes.len() <= limits.bytes).ok_or(JsonError::TooLarge(limits.bytes)))
}

/// Reads the bytes of the one message in an HTTP body, for [`Message::parse`]. The outer error is the connection's.
pub async fn collect_body<B: Body<Data = Bytes> + Unpin>(
    mut body: B,
    limits: Limits,
) -> Result<Result<Vec<u8>, InvalidMessage>, B::Error> {
    let mut buffer = MessageBuffer::new(limits, body.size_hint().lower().try_into().unwrap_or(usize::MAX));
    let mut allowance = limits.bytes.saturating_add(DRAINED_BYTES);
    while allowance > 0
        && let Some(frame) = body.frame().await
    {
        if let Ok(piece) = frame?.into_data() {
            allowance = allowance.saturating_sub(piece.len());
            buffer.push(&piece);
        }
    }
    Ok(buffer.finish())
}

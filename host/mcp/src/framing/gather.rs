//! Collects the pieces of one message, and stops keeping them at the size limit.

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Body;
use wardpost_model::json::{JsonError, Limits};

use super::Skim;
use crate::{Message, Refusal};

/// A sender that is cut off in mid-body often never reads the refusal, so this much more is read and dropped.
const DRAINED_BYTES: usize = 64 << 20;

pub(super) struct Gather {
    pub(super) limits: Limits,
    bytes: Vec<u8>,
    oversize: Option<Skim>,
}

impl Gather {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, bytes: Vec::new(), oversize: None }
    }

    pub(super) fn push(&mut self, piece: &[u8]) {
        // One byte more leaves room for the carriage return that may end a line.
        if self.oversize.is_none() && self.bytes.len() + piece.len() > self.limits.bytes.saturating_add(1) {
            self.oversize = Some(Skim::of(&std::mem::take(&mut self.bytes)));
        }
        match &mut self.oversize {
            Some(skim) => skim.push(piece),
            None => self.bytes.extend_from_slice(piece),
        }
    }

    /// Ends the message with `last` and gives its bytes to `read`. One that came in a single piece is not copied.
    pub(super) fn finish<T>(
        &mut self,
        last: &[u8],
        read: impl FnOnce(&[u8], Limits) -> T,
    ) -> Result<T, Refusal> {
        if self.bytes.is_empty() && self.oversize.is_none() && last.len() <= self.limits.bytes {
            return Ok(read(last, self.limits));
        }
        self.push(last);
        match self.oversize.take() {
            Some(skim) => Err(Refusal::unreadable(JsonError::TooLarge(self.limits.bytes), skim)),
            None => Ok(read(&std::mem::take(&mut self.bytes), self.limits)),
        }
    }
}

/// The one message in an HTTP body. The outer error is the connection's.
pub async fn read_body<B: Body<Data = Bytes> + Unpin>(
    body: B,
    limits: Limits,
) -> Result<Result<Message, Refusal>, B::Error> {
    Ok(gather_body(body, limits, Message::parse).await?.flatten())
}

/// An HTTP body that is not JSON-RPC. The outer error is the connection's, and the inner says that it is too large.
pub async fn read_bytes<B: Body<Data = Bytes> + Unpin>(
    body: B,
    limits: Limits,
) -> Result<Result<Vec<u8>, JsonError>, B::Error> {
    let bytes = gather_body(body, limits, |bytes, _| bytes.to_vec()).await?;
    Ok(bytes.ok().filter(|bytes| bytes.len() <= limits.bytes).ok_or(JsonError::TooLarge(limits.bytes)))
}

async fn gather_body<B: Body<Data = Bytes> + Unpin, T>(
    mut body: B,
    limits: Limits,
    read: impl FnOnce(&[u8], Limits) -> T,
) -> Result<Result<T, Refusal>, B::Error> {
    let mut gather = Gather::new(limits);
    let mut last = Bytes::new();
    let mut allowance = limits.bytes.saturating_add(DRAINED_BYTES);
    while allowance > 0
        && let Some(frame) = body.frame().await
    {
        if let Ok(piece) = frame?.into_data() {
            allowance = allowance.saturating_sub(piece.len());
            gather.push(&std::mem::replace(&mut last, piece));
        }
    }
    Ok(gather.finish(&last, read))
}

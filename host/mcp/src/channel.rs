//! An open transport to a server, of either kind.

use std::sync::Arc;

use crate::error::UpstreamError;
use crate::http::Session;
use crate::message::Message;
use crate::stdio::Process;

/// One run of a process, or one HTTP session.
#[derive(Clone)]
pub(crate) enum Channel {
    Stdio(Arc<Process>),
    Http(Arc<Session>),
}

impl Channel {
    pub(crate) fn is_alive(&self) -> bool {
        match self {
            Self::Stdio(process) => process.is_alive(),
            Self::Http(session) => session.is_alive(),
        }
    }

    /// Sends a notification or a response.
    pub(crate) async fn send(&self, message: &Message) -> Result<(), UpstreamError> {
        match self {
            Self::Stdio(process) => process.send(message.clone()).await,
            Self::Http(session) => session.send(message).await,
        }
    }

    /// Sends a notification or a response without waiting, and ignores a failure.
    pub(crate) fn send_detached(&self, message: Message) {
        match self {
            Self::Stdio(process) => process.send_detached(message),
            Self::Http(session) => session.clone().send_detached(message),
        }
    }

    /// Ends the process or session, and waits for that.
    pub(crate) async fn close(&self) {
        match self {
            Self::Stdio(process) => process.close().await,
            Self::Http(session) => session.close().await,
        }
    }
}

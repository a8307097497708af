//! Why a model did not finish a task.

use std::time::Duration;

use http::StatusCode;
use wardpost_http_client::RequestError;

/// Why a model did not finish a task. None holds the key.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The URL or the key cannot be used.
    #[error("{0}")]
    Setup(&'static str),
    /// No whole answer came.
    #[error("the model's endpoint {0}")]
    Connection(#[from] RequestError),
    /// The endpoint's words are left out, because some repeat a part of the key.
    #[error("the model's endpoint answered 401 Unauthorized: the key is missing or wrong")]
    Unauthorized,
    /// Any other failing status, after the retries that it deserves.
    #[error("the model's endpoint answered {status} on attempt {attempt}: {message}")]
    Status {
        /// The last one.
        status: StatusCode,
        /// Counts from 1.
        attempt: u32,
        /// What the endpoint said.
        message: String,
    },
    /// The body breaks the protocol.
    #[error("the model's reply is not a chat completion: {0}")]
    Malformed(String),
    /// The provider's content filter, or its limit on length, turned down this request.
    #[error("the model's provider refused the text: {0}")]
    Refused(String),
    /// The reply holds nothing, which is how some providers filter.
    #[error("the model's reply is empty: {0}")]
    Empty(&'static str),
    /// The reply is only a part of what the model meant.
    #[error("the model's reply was cut short (finish_reason is {0})")]
    Truncated(String),
    /// A request or reply is past [`Limits::bytes`](crate::Limits::bytes).
    #[error("{0} is larger than {1} bytes")]
    TooLarge(&'static str, usize),
    /// A reply is past [`Limits::calls_per_turn`](crate::Limits::calls_per_turn).
    #[error("the model asked for more than {0} tool calls at once")]
    TooManyCalls(usize),
    /// The model was still calling tools in its last turn.
    #[error("the model did not finish in {turns} turns{}", .mistake.as_ref().map(|mistake| format!("; its last mistake: {mistake}")).unwrap_or_default())]
    TooManyTurns {
        /// The limit.
        turns: usize,
        /// The last call that could not be run, and why.
        mistake: Option<String>,
    },
    /// The task is past [`Limits::time`](crate::Limits::time).
    #[error("the model did not finish in {} seconds", .0.as_secs_f64())]
    TimedOut(Duration),
}

impl Error {
    /// Whether the failure comes of this task's text, so that the endpoint may well do other tasks.
    pub fn is_specific_to_task(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Empty(_) | Self::Truncated(_) | Self::TooLarge(..))
    }
}

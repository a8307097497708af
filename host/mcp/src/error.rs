//! The error of a request to an upstream.

use std::time::Duration;

use ::http::StatusCode;
use wardpost_http_client::RequestError;
use wardpost_model::credentials::Unresolvable;
use wardpost_model::json::JsonError;

use crate::invalid_message::InvalidMessage;
use crate::login_required::LoginRequired;

/// Why an upstream gave no answer. Each reads as the rest of a sentence that starts with the upstream's name,
/// and none quotes the upstream, whose words would reach a model unguarded.
#[derive(Clone, Debug, thiserror::Error)]
pub enum UpstreamError {
    /// The command did not start.
    #[error("could not be started: {0}")]
    Start(String),
    /// The program, or its interpreter, is missing or may not be run.
    #[error("could not be started: {0}")]
    NoProgram(String),
    /// Other agents are using all the processes or sessions that it may have, so nothing ran.
    #[error("was not contacted: as many agents are using it as its max_agents ({0}) allows; try again later")]
    TooManyAgents(usize),
    /// The agent has been removed from the configuration, so nothing ran.
    #[error("was not contacted: the agent is not in the configuration")]
    UnknownAgent,
    /// Its headers or environment cannot be filled in, so nothing ran.
    #[error("was not contacted (credential_unresolvable): {0}")]
    Credential(#[from] Unresolvable),
    /// Its settings name a variable that is unset or unfit, so nothing ran.
    #[error("was not contacted: {0}")]
    Unusable(String),
    /// It wants an OAuth token that only a login can give, so nothing ran.
    #[error("{0}")]
    LoginRequired(Box<LoginRequired>),
    /// No OAuth token could be got for a reason that a login would not mend, so nothing ran.
    #[error("needs an OAuth token, but {0}")]
    NoToken(String),
    /// No connection was made, so nothing ran.
    #[error("could not be reached: {0}")]
    Unreachable(String),
    /// The process ended.
    #[error("exited before it answered ({0}), so the request may or may not have run")]
    Exited(String),
    /// The stream ended.
    #[error("closed the connection before it answered, so the request may or may not have run")]
    Disconnected,
    /// Neither answer nor progress came.
    #[error("timed out: it gave no answer for {} seconds (timeout_seconds), and the request may have run", .0.as_secs_f64())]
    TimedOut(Duration),
    /// An HTTP status with no JSON-RPC answer.
    #[error("answered with HTTP status {0}")]
    Status(StatusCode),
    /// A redirect that is not followed, or a failure that a proxy may have given in its place.
    #[error(transparent)]
    Diverted(RequestError),
    /// It does not begin as a server of the HTTP+SSE transport does.
    #[error("sent no event stream with an `endpoint` event, so its url is not one of the HTTP+SSE transport")]
    NoEndpoint,
    /// Its `endpoint` event names this URL, so nothing ran.
    #[error("wants its messages at {0}, which is not used because it is another origin")]
    ForeignEndpoint(String),
    /// It does not know our session, so nothing ran.
    #[error("forgot its session again at once")]
    SessionLost,
    /// Its answer cannot be passed on.
    #[error("gave an unusable answer: {0}")]
    InvalidResponse(String),
    /// It answered a request of Wardpost's own with an error.
    #[error("refused {0}")]
    Refused(&'static str),
    /// The task that it started for a call gave no result, and has been cancelled.
    #[error("ran the call as a task, which {0}")]
    UnfinishedTask(&'static str),
    /// Its answer did not fit the agent's quota, and could not wait because other agents share the process.
    #[error(
        "answered, but the answer was dropped: the agent has as much unread as limits.requests_per_agent allows"
    )]
    QuotaExceeded,
    /// Two answers could not be told apart.
    #[error("is still working on another request with this id")]
    IdInUse,
}

impl UpstreamError {
    /// Whether the server as a whole seems to be down, as it is during a restart.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Unreachable(_) | Self::Exited(_) | Self::Disconnected | Self::SessionLost => true,
            Self::Status(status) | Self::Diverted(RequestError::Proxied { status, .. }) => {
                status.is_server_error()
            }
            _ => false,
        }
    }

    /// Whether the server was not contacted for want of something that only a person can supply.
    pub fn awaits_person(&self) -> bool {
        matches!(self, Self::Credential(_) | Self::LoginRequired(_))
    }

    /// Whether an HTTP response came, with a failing status and no JSON-RPC answer.
    pub fn is_http_failure(&self) -> bool {
        matches!(self, Self::Status(_) | Self::Diverted(_))
    }
}

impl From<RequestError> for UpstreamError {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::Unreachable(cause) => Self::Unreachable(cause),
            RequestError::Disconnected => Self::Disconnected,
            RequestError::Status(status) => Self::Status(status),
            RequestError::Proxied { .. } | RequestError::Redirected { .. } => Self::Diverted(error),
        }
    }
}

impl From<JsonError> for UpstreamError {
    fn from(error: JsonError) -> Self {
        InvalidMessage::unreadable(error, Default::default()).into()
    }
}

impl From<InvalidMessage> for UpstreamError {
    fn from(invalid: InvalidMessage) -> Self {
        Self::InvalidResponse(invalid.without_quotes().to_owned())
    }
}

//! The limits on a download, and the ways in which one fails.

use std::time::Duration;

use http::StatusCode;
use wardpost_http_client::{EndpointError, RequestError};

/// Several million indicators, and half of a plugin's default memory.
pub(crate) const MAX_BYTES: usize = 128 << 20;

/// Enough for the largest feed at 4 Mbit/s.
pub(crate) const MAX_TIME: Duration = Duration::from_secs(300);

/// A short link to a release page to a mirror takes three.
pub(crate) const MAX_REDIRECTS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DownloadError {
    #[error(transparent)]
    Unusable(#[from] EndpointError),
    #[error("its server {0}")]
    Server(#[from] RequestError),
    /// No request was sent.
    #[error("its server {0}")]
    Unconnected(RequestError),
    #[error("its server answered with HTTP status {status}, and asks to be left alone for {} seconds", .wait.as_secs())]
    Deferred { status: StatusCode, wait: Duration },
    #[error("page {0} is no TAXII envelope")]
    Page(usize),
    #[error("its server redirected more than {MAX_REDIRECTS} times")]
    Redirects,
    #[error("its server redirected to something that is not a URL")]
    Location,
    #[error("its server redirected from https to a URL that is not https")]
    Downgrade,
    #[error("the download took more than {} seconds", MAX_TIME.as_secs())]
    Slow,
    #[error("the download is larger than {} MiB", MAX_BYTES >> 20)]
    Large,
    #[error("the download was cut short")]
    Cut,
    #[error("its server gave no length over plain http, so a cut download would pass for a whole one")]
    Unframed,
    #[error("the download is empty")]
    Empty,
}

impl DownloadError {
    /// The same, for a download of which the server has seen an earlier request.
    pub(crate) fn after_a_request(self) -> Self {
        match self {
            Self::Unconnected(failure) => Self::Server(failure),
            other => other,
        }
    }
}

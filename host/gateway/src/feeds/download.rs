//! Fetches one feed whole, or says why not. No error quotes a URL or header, since either may hold a key.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, ETAG, IF_NONE_MATCH, LOCATION, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, Method, StatusCode};
use jiff::Timestamp;
use url::Url;
use wardpost_mcp::framing::read_bytes;
use wardpost_mcp::{Endpoint, Failure, SpecError};
use wardpost_model::config::Feed;
use wardpost_model::json::Limits;

use super::Edition;
use crate::generation::File;

/// Several million indicators, and half of a plugin's default memory.
const MOST_BYTES: usize = 128 << 20;

/// Enough for the largest feed at 4 Mbit/s.
pub(super) const MOST_TIME: Duration = Duration::from_secs(300);

/// A short link to a release page to a mirror takes three.
const MOST_REDIRECTS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Unusable(#[from] SpecError),
    #[error("its server {0}")]
    Server(#[from] Failure),
    #[error("its server redirected more than {MOST_REDIRECTS} times")]
    Redirects,
    #[error("its server redirected to something that is not a URL")]
    Location,
    #[error("its server redirected from https to a URL that is not https")]
    Downgrade,
    #[error("the download took more than {} seconds", MOST_TIME.as_secs())]
    Slow,
    #[error("the download is larger than {} MiB", MOST_BYTES >> 20)]
    Large,
    #[error("the download was cut short")]
    Cut,
    #[error("its server gave no length over plain http, so a cut download would pass for a whole one")]
    Unframed,
    #[error("the download is empty")]
    Empty,
}

/// What the server has now, which is `held` with a new time if that has not changed.
pub(super) async fn download(feed: &Feed, held: Option<&Edition>) -> Result<Edition, Error> {
    tokio::time::timeout(MOST_TIME, follow(feed, held)).await.map_err(|_| Error::Slow)?
}

async fn follow(feed: &Feed, held: Option<&Edition>) -> Result<Edition, Error> {
    let mut url = Url::parse(&feed.url).map_err(|_| SpecError::Url)?;
    let mut secrets = Some(&feed.headers);
    let condition = held.and_then(|held| Some((IF_NONE_MATCH, held.etag.as_ref()?.parse().ok()?)));
    for _ in 0..=MOST_REDIRECTS {
        let endpoint = Endpoint::new(url.as_str(), &headers(secrets), None)?;
        let response =
            endpoint.send(Method::GET, condition.clone().into_iter().collect(), Bytes::new()).await;
        let (head, body) = response
            .map_err(
                |failure| if matches!(failure, Failure::Disconnected) { Error::Cut } else { failure.into() },
            )?
            .into_parts();
        match (head.status, held, text(&head.headers, &LOCATION)) {
            (StatusCode::OK, ..) => {
                check_length(&url, &head.headers)?;
                let read = read_bytes(body, Limits { bytes: MOST_BYTES, depth: 0 }).await;
                let contents = read.map_err(|_| Error::Cut)?.map_err(|_| Error::Large)?;
                if contents.trim_ascii().is_empty() {
                    return Err(Error::Empty);
                }
                let file = tokio::task::spawn_blocking(move || File::new(&contents)).await;
                let etag = text(&head.headers, &ETAG).map(str::to_owned);
                return Ok(Edition { file: file.map_err(|_| Error::Cut)?, etag, time: Timestamp::now() });
            }
            (StatusCode::NOT_MODIFIED, Some(held), _) if condition.is_some() => {
                return Ok(Edition { time: Timestamp::now(), ..held.clone() });
            }
            (status, _, Some(location)) if status.is_redirection() => {
                let next = redirect(&url, location)?;
                secrets = secrets.filter(|_| next.origin() == url.origin());
                url = next;
            }
            (status, ..) => return Err(Failure::Status(status).into()),
        }
    }
    Err(Error::Redirects)
}

fn text<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn headers(configured: Option<&BTreeMap<String, String>>) -> BTreeMap<String, String> {
    let agent = concat!("wardpost/", env!("CARGO_PKG_VERSION"));
    let ours = [("accept", "*/*"), ("accept-encoding", "identity"), ("user-agent", agent)];
    let configured = configured.into_iter().flatten().map(|(name, value)| (name.as_str(), value.as_str()));
    ours.into_iter()
        .chain(configured)
        .map(|(name, value)| (name.to_ascii_lowercase(), value.into()))
        .collect()
}

fn redirect(from: &Url, location: &str) -> Result<Url, Error> {
    let to = from.join(location).map_err(|_| Error::Location)?;
    if from.scheme() == "https" && to.scheme() != "https" { Err(Error::Downgrade) } else { Ok(to) }
}

/// TLS marks the end of a body itself.
fn check_length(url: &Url, headers: &HeaderMap) -> Result<(), Error> {
    match text(headers, &CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok()) {
        Some(length) if length > MOST_BYTES => Err(Error::Large),
        None if url.scheme() == "http" && !headers.contains_key(TRANSFER_ENCODING) => Err(Error::Unframed),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_never_leaves_https() -> Result<(), Box<dyn std::error::Error>> {
        let from = Url::parse("https://feeds.example/lists/all.txt")?;
        assert_eq!(redirect(&from, "new.txt")?.as_str(), "https://feeds.example/lists/new.txt");
        assert_eq!(redirect(&from, "//mirror.example/all")?.as_str(), "https://mirror.example/all");
        assert!(matches!(redirect(&from, "HTTP://feeds.example/all"), Err(Error::Downgrade)));
        Ok(())
    }
}

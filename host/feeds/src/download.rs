//! Fetches one feed whole, or says why not. No error quotes a URL or header, since either may hold a key.

use std::collections::BTreeMap;
use std::time::Duration;

use http::header::{CONTENT_LENGTH, ETAG, IF_NONE_MATCH, LOCATION, RETRY_AFTER, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, StatusCode};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use tokio::task::spawn_blocking;
use url::Url;
use wardpost_http_client::{Endpoint, EndpointError, RequestError};
use wardpost_model::HashedFile;
use wardpost_model::config::Feed;

use crate::error::{DownloadError, MAX_BYTES, MAX_REDIRECTS, MAX_TIME};
use crate::taxii::{Pages, Step};
use crate::version::FeedVersion;

/// Where a TAXII server that gives no `next` says that its page ends.
static ADDED_LAST: HeaderName = HeaderName::from_static("x-taxii-date-added-last");

/// What the server has now, which is `held` with a new time if that has not changed.
pub(crate) async fn download(feed: &Feed, held: Option<&FeedVersion>) -> Result<FeedVersion, DownloadError> {
    tokio::time::timeout(MAX_TIME, follow_pages(feed, held)).await.map_err(|_| DownloadError::Slow)?
}

/// A whole answer with status 200.
struct Page {
    body: Vec<u8>,
    headers: HeaderMap,
}

async fn follow_pages(feed: &Feed, held: Option<&FeedVersion>) -> Result<FeedVersion, DownloadError> {
    let url = Url::parse(&feed.url).map_err(|_| EndpointError::Url)?;
    let mut pages = Pages::new(url.clone());
    let mut page = get(feed, url, held.and_then(|held| held.etag.as_deref())).await?;
    while let Some(Page { body, headers }) = page {
        let added_last = text(&headers, &ADDED_LAST).map(str::to_owned);
        let adding = spawn_blocking(move || (pages.add(body, added_last), pages));
        let step;
        (step, pages) = adding.await.map_err(|_| DownloadError::Cut)?;
        let (contents, etag) = match step? {
            Step::Single(body) => (body, text(&headers, &ETAG).map(str::to_owned)),
            // One page's tag says nothing of the others.
            Step::Joined(pages) => (pages, None),
            Step::Next(url) => {
                page = get(feed, url, None).await.map_err(DownloadError::after_a_request)?;
                continue;
            }
        };
        let file =
            spawn_blocking(move || HashedFile::new(&contents)).await.map_err(|_| DownloadError::Cut)?;
        return Ok(FeedVersion { file, etag, time: Timestamp::now() });
    }
    held.map(|held| FeedVersion { time: Timestamp::now(), ..held.clone() }).ok_or(DownloadError::Empty)
}

/// None if the server still has what it gave with `etag`.
async fn get(feed: &Feed, mut url: Url, etag: Option<&str>) -> Result<Option<Page>, DownloadError> {
    let mut secrets = Some(&feed.headers);
    let condition = etag.and_then(|etag| Some((IF_NONE_MATCH, etag.parse().ok()?)));
    for redirects in 0..=MAX_REDIRECTS {
        let endpoint = Endpoint::new(url.as_str(), &headers(secrets), None)?;
        let response = endpoint.get(None, condition.clone().into_iter().collect()).await;
        let (head, body) = match response {
            Ok(response) => response.into_parts(),
            Err(RequestError::Disconnected) => return Err(DownloadError::Cut),
            Err(failure) if redirects == 0 => return Err(DownloadError::Unconnected(failure)),
            Err(failure) => return Err(failure.into()),
        };
        match (head.status, text(&head.headers, &LOCATION)) {
            (StatusCode::OK, _) => {
                check_length(&url, &head.headers)?;
                let read = body.read(MAX_BYTES).await;
                let body = read.map_err(|_| DownloadError::Cut)?.ok_or(DownloadError::Large)?;
                if body.trim_ascii().is_empty() {
                    return Err(DownloadError::Empty);
                }
                return Ok(Some(Page { body, headers: head.headers }));
            }
            (StatusCode::NOT_MODIFIED, _) if condition.is_some() => return Ok(None),
            (status, Some(location)) if status.is_redirection() => {
                let next = redirect(&url, location)?;
                secrets = secrets.filter(|_| next.origin() == url.origin());
                url = next;
            }
            (status, _) => {
                let wait =
                    text(&head.headers, &RETRY_AFTER).and_then(|when| time_until(when, Timestamp::now()));
                return Err(wait.map_or(RequestError::Status(status).into(), |wait| {
                    DownloadError::Deferred { status, wait }
                }));
            }
        }
    }
    Err(DownloadError::Redirects)
}

/// `Retry-After` is a number of seconds, or a date.
fn time_until(when: &str, now: Timestamp) -> Option<Duration> {
    let seconds = when.trim().parse::<u64>().ok().or_else(|| {
        let date = DateTimeParser::new().parse_timestamp(when).ok()?;
        (date.as_second() - now.as_second()).try_into().ok()
    });
    seconds.map(Duration::from_secs)
}

fn text<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn headers(configured: Option<&BTreeMap<String, String>>) -> BTreeMap<String, String> {
    // A TAXII server refuses a request that does not name its media type.
    let ours = [("accept", "*/*, application/taxii+json;version=2.1"), ("accept-encoding", "identity")];
    let configured = configured.into_iter().flatten().map(|(name, value)| (name.as_str(), value.as_str()));
    ours.into_iter()
        .chain(configured)
        .map(|(name, value)| (name.to_ascii_lowercase(), value.into()))
        .collect()
}

fn redirect(from: &Url, location: &str) -> Result<Url, DownloadError> {
    let to = from.join(location).map_err(|_| DownloadError::Location)?;
    if from.scheme() == "https" && to.scheme() != "https" { Err(DownloadError::Downgrade) } else { Ok(to) }
}

/// TLS marks the end of a body itself.
fn check_length(url: &Url, headers: &HeaderMap) -> Result<(), DownloadError> {
    match text(headers, &CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok()) {
        Some(length) if length > MAX_BYTES => Err(DownloadError::Large),
        None if url.scheme() == "http" && !headers.contains_key(TRANSFER_ENCODING) => {
            Err(DownloadError::Unframed)
        }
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
        assert!(matches!(redirect(&from, "HTTP://feeds.example/all"), Err(DownloadError::Downgrade)));
        Ok(())
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2031-03-25T12:00:00Z".parse().unwrap();
        let seconds = |when| time_until(when, now).map(|wait| wait.as_secs());
        assert_eq!([seconds("120"), seconds("Tue, 25 Mar 2031 14:00:00 GMT")], [Some(120), Some(7200)]);
        assert_eq!([seconds("soon"), seconds("-1"), seconds("Tue, 25 Mar 2031 11:00:00 GMT")], [None; 3]);
    }
}

//! Decides where a redirect or a link may lead: only within the server's own origin, which alone may see its headers.

use http::header::LOCATION;
use http::uri::PathAndQuery;
use http::{HeaderMap, Method, StatusCode};
use url::{Position, Url};

use crate::error::RequestError;

/// As much of another's URL as an error repeats, since a model may read it.
const SHOWN_CHARACTERS: usize = 160;

/// A segment of letters up to this long is a word such as `mcp` or `services`, and no key.
const WORD_BYTES: usize = 12;

/// Where the response to a request for `from` redirects it, or None if it is no redirect.
pub(crate) fn next_url(
    from: impl FnOnce() -> Option<Url>,
    method: &Method,
    status: StatusCode,
    headers: &HeaderMap,
) -> Result<Option<Url>, RequestError> {
    if !matches!(status.as_u16(), 301..=303 | 307 | 308) {
        return Ok(None);
    }
    let location = headers.get(LOCATION).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let Some((from, location)) = from().zip(location) else { return Ok(None) };
    let Ok(to) = from.join(&location) else { return Ok(None) };
    let why = match status.as_u16() {
        _ if to.origin() != from.origin() => "it is another origin",
        301..=303 if method != Method::GET => "only 307 and 308 keep a request as it is",
        _ => return Ok(Some(to)),
    };
    Err(RequestError::Redirected { status, to: shown(&to, &from), why })
}

pub(crate) fn path_and_query(url: &Url) -> Option<PathAndQuery> {
    url[Position::BeforePath..Position::AfterQuery].parse().ok()
}

/// `url` for an error: without its user and query, or any segment that it repeats of `own` and that may be a key.
pub(crate) fn shown(url: &Url, own: &Url) -> String {
    let is_word = |segment: &str| {
        segment.len() <= 3
            || (segment.len() <= WORD_BYTES && segment.bytes().all(|it| it.is_ascii_lowercase()))
    };
    let is_own = |segment: &str| own[Position::BeforePath..].contains(segment);
    let segments = url.path().split('/').map(|it| if is_own(it) && !is_word(it) { "…" } else { it });
    let address = &url[Position::BeforeHost..Position::AfterPort];
    let whole = format!("{}://{address}{}", url.scheme(), segments.collect::<Vec<_>>().join("/"));
    whole.chars().take(SHOWN_CHARACTERS).collect()
}

//! The HTTP client for one live source. It keeps to the source's rate limit and backs off after a failure. No error
//! quotes a header.

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use flate2::bufread::GzDecoder;
use http::header::{CONTENT_ENCODING, LOCATION, RETRY_AFTER};
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout};
use url::Url;
use wardpost_http_client::{Endpoint, RequestError};

use super::advice::{self, Advice, Next};
use super::cache::FAILURE_BACKOFF;
use crate::Consulted;
use crate::tools::fields::time;

/// The timeout for one response. The largest page that we ask for takes this long at 2 Mbit/s.
const TIMEOUT: Duration = Duration::from_secs(20);

/// The limit on a response: several times the largest page that we ask for.
const MAX_BYTES: usize = 32 << 20;

/// The limit on redirects and retries of one request, together.
const MAX_TRIES: usize = 4;

/// The longest rate limit that is waited out. A source that asks for a longer wait is unavailable until then, so
/// that the others' answers are not held up.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// The wait after a 429 that names no time. The NWS says that its limit clears in this long.
const DEFAULT_WAIT: Duration = Duration::from_secs(5);

/// The longest pause that a source may ask for. A monthly quota is the longest limit that any source has.
const MAX_PAUSE: Duration = Duration::from_secs(31 * 24 * 3600);

pub(super) struct Client {
    name: &'static str,
    pub(super) base: Url,
    endpoint: Endpoint,
    /// The time before which no request is sent, and the error to return meanwhile if that is too long to wait.
    pause: Mutex<(Instant, Option<String>)>,
}

impl Client {
    pub(super) fn new(name: &'static str, base: Url, headers: &[(&str, &str)]) -> Result<Self, String> {
        let ours = [("accept", "application/json"), ("accept-encoding", "gzip")];
        let headers: BTreeMap<_, _> =
            ours.iter().chain(headers).map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let endpoint = Endpoint::new(base.as_str(), &headers, None).map_err(|error| error.to_string())?;
        Ok(Self { name, base, endpoint, pause: Mutex::new((Instant::now(), None)) })
    }

    pub(super) fn consulted(&self, unavailable: Option<String>) -> Consulted {
        Consulted { source: self.name.into(), unavailable }
    }

    /// `path` below the base URL, unless that ends with it already.
    pub(super) fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.base.clone();
        let base = self.base.path().trim_end_matches('/');
        url.set_path(&format!("{}{path}", base.strip_suffix(path.trim_end_matches('/')).unwrap_or(base)));
        url.query_pairs_mut().extend_pairs(query);
        url
    }

    /// Where `link` on the page at `from` leads, if that is on this host.
    pub(super) fn follow(&self, from: &Url, link: &str) -> Result<Url, String> {
        let to = from.join(link).ok().filter(|to| (to.host(), to.port()) == (from.host(), from.port()));
        let mut to = to.ok_or("it links to another host, which is not followed")?;
        // A server behind a proxy may write http for https.
        if self.base.scheme() == "https" {
            to.set_scheme("https").map_err(|()| "it links to something that is not a web page")?;
        }
        Ok(to)
    }

    /// Fetches `url` and returns the body, which is None after a 204. `advice` explains the source's errors.
    pub(super) async fn get(&self, url: &Url, advice: &[Advice]) -> Result<Option<Vec<u8>>, String> {
        let (mut url, mut cause) = (url.clone(), String::new());
        for _ in 0..MAX_TRIES {
            let (until, pause_error) = self.pause.lock().clone();
            match pause_error {
                Some(cause) if until > Instant::now() => return Err(cause),
                _ => sleep_until(until).await,
            }
            let slow = || Err(format!("it gave no whole answer in {} seconds", TIMEOUT.as_secs()));
            let answer = timeout(TIMEOUT, self.exchange(&url)).await.unwrap_or_else(|_| slow());
            let (status, headers, body) = answer.map_err(|cause| self.back_off(FAILURE_BACKOFF, cause))?;
            cause = format!("it {}", RequestError::Status(status));
            let advice = advice::find(advice, status.as_u16(), &body);
            cause.extend(advice.map(|advice| format!("; {}", advice.text)));
            let next = advice.map_or(Next::Usual, |advice| advice.next);
            let wait =
                asked_wait(&headers).or((status == StatusCode::TOO_MANY_REQUESTS).then_some(DEFAULT_WAIT));
            if let Some(wait) = wait {
                let pause_error = format!("its rate limit asks for a wait of {} seconds", wait.as_secs());
                *self.pause.lock() = (Instant::now() + wait, (wait > MAX_WAIT).then_some(pause_error));
            }
            match (status.as_u16(), headers.get(LOCATION).and_then(|it| it.to_str().ok())) {
                (200, _) => return Ok(Some(body)),
                (204, _) => return Ok(None),
                (300..400, Some(location)) => {
                    url = self.follow(&url, location).map_err(|it| self.back_off(FAILURE_BACKOFF, it))?
                }
                _ if next == Next::BackOff => break,
                _ if next == Next::Continue => return Err(cause),
                (429 | 503, _) if wait.is_some() => {}
                // These are about one request, so the next may fare better.
                (400 | 404 | 410 | 414, _) => return Err(cause),
                _ => break,
            }
        }
        Err(self.back_off(FAILURE_BACKOFF, cause))
    }

    async fn exchange(&self, url: &Url) -> Result<(StatusCode, HeaderMap, Vec<u8>), String> {
        let target = url[url::Position::BeforePath..url::Position::AfterQuery].parse();
        let target = target.map_err(|_| "its address is too long or malformed")?;
        let response = self.endpoint.get(Some(target), HeaderMap::new()).await;
        let cut = "it closed the connection before its answer was whole";
        let explain = |failure| match failure {
            RequestError::Disconnected => cut.to_owned(),
            failure => format!("it {failure}"),
        };
        let (head, body) = response.map_err(explain)?.into_parts();
        let encoding = head.headers.get(CONTENT_ENCODING);
        let is_compressed = encoding.is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"gzip"));
        let body = match body.read(MAX_BYTES).await.map_err(|_| cut)? {
            Some(body) if is_compressed && !body.is_empty() => inflate(&body)?,
            body => body,
        };
        let body = body.ok_or_else(|| format!("its answer is larger than {} MiB", MAX_BYTES >> 20))?;
        Ok((head.status, head.headers, body))
    }

    /// Sends the source no request for at least `length`, and returns `cause`.
    pub(super) fn back_off(&self, length: Duration, cause: String) -> String {
        let mut pause = self.pause.lock();
        *pause = (pause.0.max(Instant::now() + length), Some(cause.clone()));
        cause
    }
}

/// Decompresses a body. None if it is then over the limit.
fn inflate(compressed: &[u8]) -> Result<Option<Vec<u8>>, &'static str> {
    let mut body = Vec::new();
    let read = GzDecoder::new(compressed).take(MAX_BYTES as u64 + 1).read_to_end(&mut body);
    Ok((read.map_err(|_| "its answer is not valid gzip")? <= MAX_BYTES).then_some(body))
}

/// The wait that a response asks for, by `Retry-After` or by Brave's lists of what is left of each limit and when
/// each is reset.
fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let seconds = |text: &str| text.trim().parse().ok().map(Duration::from_secs);
    let retry = header(RETRY_AFTER.as_str());
    let dated = || Some(Timestamp::now().duration_until(time(retry)?).try_into().unwrap_or_default());
    let [limits, left, resets] = ["limit", "remaining", "reset"]
        .map(|name| header(&format!("x-ratelimit-{name}")).split(',').map(str::trim));
    // A limit of 0 stands for none.
    let spent = limits.zip(left).zip(resets).filter(|((limit, left), _)| *limit != "0" && *left == "0");
    let wait = seconds(retry).or_else(dated).or_else(|| spent.filter_map(|(_, reset)| seconds(reset)).max());
    wait.map(|wait| wait.min(MAX_PAUSE))
}

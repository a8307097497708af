//! One model at one endpoint, and a request to it with its retries.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use bytes::Bytes;
use http::header::RETRY_AFTER;
use http::{HeaderMap, Method, StatusCode, Uri};
use jiff::Timestamp;
use jiff::fmt::rfc2822;
use serde_json::Value;
use wardpost_http_client::{Endpoint, EndpointError};
use wardpost_model::printable;

use crate::{Error, Limits};

/// The wait when the endpoint names none. It doubles, so four attempts span three and a half seconds.
const INITIAL_BACKOFF: Duration = Duration::from_millis(500);
/// Rate limits count by the minute. A longer wait means a spent quota, which is better reported than sat out.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);
/// Enough for an explanation, and not for a proxy's whole error page.
const QUOTED_CHARACTERS: usize = 300;

/// What providers put in an error when they turn down one text, in lower case. The protocol has no status for that:
/// a 400 or a 403 may as well mean a wrong model or key.
const REFUSALS: [&str; 15] = [
    // Azure, OpenAI and LiteLLM
    "content_filter",
    "content management policy",
    "content_policy_violation",
    "contentpolicyviolation",
    "invalid_prompt",
    // DeepSeek, Alibaba, xAI, OpenRouter and Gemini
    "content exists risk",
    "data_inspection_failed",
    "violates usage guidelines",
    "input was flagged",
    "prohibited_content",
    // A text that is too long
    "context_length_exceeded",
    "maximum context length",
    "context window",
    "context size",
    "prompt is too long",
];

/// A model behind an OpenAI-compatible endpoint.
pub struct Model {
    endpoint: Endpoint,
    key: Option<String>,
    pub(crate) name: String,
    pub(crate) limits: Limits,
    /// Whether the endpoint has said that this model takes tools only with its reasoning turned off.
    pub(crate) needs_reasoning_off: AtomicBool,
}

impl Model {
    /// Checks its parts without connecting. `base_url` is what comes before `/chat/completions`.
    pub fn new(base_url: &str, name: &str, key: Option<String>, limits: Limits) -> Result<Self, Error> {
        let url = format!("{}/chat/completions", base_url.trim_end_matches('/'));
        let key = key.filter(|key| !key.is_empty());
        let mut headers = BTreeMap::from([("accept".to_owned(), "application/json".to_owned())]);
        headers.extend(key.iter().map(|key| ("authorization".to_owned(), format!("Bearer {key}"))));
        let endpoint = Endpoint::new(&url, &headers, None).map_err(|error| match error {
            EndpointError::Header(_) => {
                Error::Setup("the model's key has characters that HTTP does not allow")
            }
            _ => Error::Setup("the model's URL is not an http:// or https:// URL"),
        })?;
        if key.is_some() && !url.parse().is_ok_and(|uri| is_confidential(&uri)) {
            return Err(Error::Setup("the model's key would cross the network unencrypted; use https://"));
        }
        Ok(Self { endpoint, key, name: name.into(), limits, needs_reasoning_off: AtomicBool::new(false) })
    }

    /// Posts `request`, with retries, and returns the body of the successful response.
    pub(crate) async fn post(&self, request: &Value) -> Result<Vec<u8>, Error> {
        let (request, limit) = (Bytes::from(request.to_string()), self.limits.bytes);
        if request.len() > limit {
            return Err(Error::TooLarge("the conversation with the model", limit));
        }
        let (mut attempt, mut backoff) = (1, INITIAL_BACKOFF);
        loop {
            let response = self.endpoint.send(Method::POST, HeaderMap::new(), request.clone()).await?;
            let (status, wait) = (response.status(), retry_after(response.headers()).unwrap_or(backoff));
            let body = response.into_body().read(limit).await?;
            let body = body.ok_or(Error::TooLarge("the model's reply", limit))?;
            if status.is_success() {
                return Ok(body);
            }
            if status == StatusCode::UNAUTHORIZED {
                return Err(Error::Unauthorized);
            }
            if is_refusal(status, &body) {
                return Err(Error::Refused(self.error_message(&body)));
            }
            let is_retryable = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
            if !is_retryable || attempt >= self.limits.attempts || wait > MAX_RETRY_AFTER {
                return Err(Error::Status { status, attempt, message: self.error_message(&body) });
            }
            tokio::time::sleep(wait).await;
            (attempt, backoff) = (attempt + 1, backoff * 2);
        }
    }

    /// Makes text from the endpoint safe to put in an error: short, printable and without the key.
    pub(crate) fn sanitize(&self, text: &str) -> String {
        let text = self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"));
        printable(&text.chars().take(QUOTED_CHARACTERS).collect::<String>())
    }

    fn error_message(&self, body: &[u8]) -> String {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        // Gemini puts its error in a list.
        let message = json.get(0).unwrap_or(&json)["error"]["message"].as_str();
        self.sanitize(message.unwrap_or(&String::from_utf8_lossy(body)))
    }
}

fn is_refusal(status: StatusCode, body: &[u8]) -> bool {
    let body = String::from_utf8_lossy(body).to_lowercase();
    status == StatusCode::PAYLOAD_TOO_LARGE
        || matches!(status.as_u16(), 400 | 403 | 422 | 451) && REFUSALS.iter().any(|mark| body.contains(mark))
}

fn is_confidential(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    uri.scheme_str() == Some("https")
        || host == "localhost"
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Reads the `Retry-After` header, which holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let until = rfc2822::parse(text).ok()?.timestamp();
        Some(Timestamp::now().duration_until(until).try_into().unwrap_or_default())
    })
}

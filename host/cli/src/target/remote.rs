//! A client of a gateway's admin API.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use http::{HeaderMap, Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Url, form_urlencoded};
use wardpost_http_client::{Endpoint, RequestError};
use wardpost_model::config::is_secure_url;

use crate::failure::Failure;

/// The key is never an argument, which other users could see and a shell's history would keep.
const KEY_VARIABLE: &str = "WARDPOST_KEY";

/// Room for the pending requests of several agents that have as many as they may.
const ANSWER_BYTES: usize = 512 << 20;

/// A rollback first loads the generation that it returns to, and may have to compile its plugins.
const TIMEOUT: Duration = Duration::from_secs(120);

/// A gateway's origin, and the key to show it. It has no `Debug`, so that no log can show the key.
pub(crate) struct Remote {
    origin: String,
    headers: BTreeMap<String, String>,
}

impl Remote {
    /// Checks the address and finds the key, without connecting. No error quotes the address, which may hold a secret.
    pub(super) fn new(address: &str) -> Result<Self, Failure> {
        let is_origin = |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
        let url = Url::parse(address.trim()).ok().filter(is_origin).ok_or_else(|| {
            Failure::input(
                "the gateway's address must be a URL with no path, such as https://wardpost.example.com",
            )
        })?;
        if !is_secure_url(url.as_str()) {
            return Err(Failure::input(
                "the gateway's address must use https, or your key would cross the network in the clear; http is only \
                 for a loopback address",
            ));
        }
        let key = std::env::var(KEY_VARIABLE).unwrap_or_default();
        if key.trim().is_empty() || key.trim().contains(char::is_control) {
            return Err(Failure::input(format!(
                "the variable {KEY_VARIABLE} must hold your key for the gateway; `wardpost keys new` makes one"
            )));
        }
        let headers = [("authorization".into(), format!("Bearer {}", key.trim()))].into();
        Ok(Self { origin: url.origin().ascii_serialization(), headers })
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.send(Method::GET, path, Value::Null).await
    }

    /// Like [`Self::get`], with none for status 404.
    pub(super) async fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Failure> {
        match self.exchange(Method::GET, path, Value::Null).await? {
            (StatusCode::NOT_FOUND, _) => Ok(None),
            (status, answer) => self.read(status, &answer).map(Some),
        }
    }

    pub(super) async fn post<T: DeserializeOwned>(&self, path: &str, body: Value) -> Result<T, Failure> {
        self.send(Method::POST, path, body).await
    }

    /// The answer to a request for `path` under `/api`. A null `body` is none.
    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<T, Failure> {
        let (status, answer) = self.exchange(method, path, body).await?;
        self.read(status, &answer)
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<(StatusCode, Vec<u8>), Failure> {
        let failed = |cause: &dyn fmt::Display| Failure::job(format!("{self} {cause}"));
        let endpoint = Endpoint::new(&format!("{}/api{path}", self.origin), &self.headers, None)
            .map_err(|error| Failure::input(format!("{self} cannot be asked, because {error}")))?;
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let exchange = async {
            let (head, body) = endpoint.send(method, HeaderMap::new(), body.into()).await?.into_parts();
            Ok::<_, RequestError>((head.status, body.read(ANSWER_BYTES).await?))
        };
        match tokio::time::timeout(TIMEOUT, exchange).await {
            Ok(Ok((status, Some(answer)))) => Ok((status, answer)),
            Ok(Ok((_, None))) => Err(failed(&format_args!("answered with more than {ANSWER_BYTES} bytes"))),
            Ok(Err(error)) => Err(failed(&error)),
            Err(_) => Err(failed(&format_args!("did not answer within {} s", TIMEOUT.as_secs()))),
        }
    }

    /// A refusal gets the exit status that the same command has on a local store.
    fn read<T: DeserializeOwned>(&self, status: StatusCode, answer: &[u8]) -> Result<T, Failure> {
        if status == StatusCode::OK {
            return parse(answer);
        }
        let refusal: Value = serde_json::from_slice(answer).unwrap_or_default();
        Err(match (status, refusal.get("error").and_then(Value::as_str)) {
            (_, None) => Failure::job(format!("{self} answered with HTTP status {status}")),
            (StatusCode::UNAUTHORIZED, _) => Failure::input(format!(
                "{KEY_VARIABLE} holds neither a named key nor the admin key of {self}"
            )),
            (StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND, Some(cause)) => Failure::input(cause),
            (_, Some(cause)) => Failure::job(cause),
        })
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the gateway at {}", self.origin)
    }
}

pub(super) fn parse<T: DeserializeOwned>(answer: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(answer).map_err(|error| {
        Failure::job(format!(
            "the answer is not one of Wardpost's admin API ({error}); check the gateway's address"
        ))
    })
}

/// An id as one segment of a path.
pub(super) fn segment(id: &str) -> Result<String, Failure> {
    if matches!(id, "" | "." | "..") {
        return Err(Failure::input(format!("{id:?} is not an id")));
    }
    // In a path, a plus sign stands for itself.
    Ok(form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>().replace('+', "%20"))
}

//! Sources that are asked over HTTP, and how the user names them.

mod advice;
mod cache;
mod client;
mod engine;
mod feed;

use std::fmt::{self, Display};
use std::str::FromStr;

use url::Url;

use self::client::Client;
pub(super) use self::engine::SearchEngine;
pub(super) use self::feed::Feed;
use self::feed::Service;
use super::SourceError;

/// The variable that holds Brave's key. It is not a flag, because other users of the machine could read that.
const BRAVE_KEY: &str = "BRAVE_API_KEY";

#[derive(Clone, Copy, Debug)]
enum Kind {
    Feed(Service),
    Searxng,
    Brave,
}

/// Each source's name and kind, with its default base URL if it has one.
const KINDS: [(&str, Kind, Option<&str>); 8] = [
    ("usgs", Kind::Feed(Service::Usgs), Some("https://earthquake.usgs.gov")),
    ("gdacs", Kind::Feed(Service::Gdacs), Some("https://www.gdacs.org")),
    ("fema", Kind::Feed(Service::Fema), Some("https://www.fema.gov")),
    ("nws", Kind::Feed(Service::Nws), Some("https://api.weather.gov")),
    ("ifrc", Kind::Feed(Service::Ifrc), Some("https://goadmin.ifrc.org")),
    ("cap", Kind::Feed(Service::Cap), None),
    ("searxng", Kind::Searxng, None),
    ("brave", Kind::Brave, Some("https://api.search.brave.com")),
];

/// A live source, written `NAME` or `NAME=URL`.
#[derive(Clone, Debug)]
pub struct LiveSource {
    name: &'static str,
    kind: Kind,
    base: Url,
}

impl FromStr for LiveSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, given) = text.split_once('=').map_or((text, None), |(name, url)| (name, Some(url)));
        let known = KINDS.into_iter().find(|(known, ..)| known.eq_ignore_ascii_case(name));
        let (name, kind, usual) =
            known.ok_or_else(|| format!("the sources are {}", KINDS.map(|(name, ..)| name).join(", ")))?;
        let base = given.or(usual).ok_or_else(|| format!("give its address, as {name}=URL"))?;
        let base = Url::parse(base).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let base = base.ok_or("its address is not an http or https URL")?;
        if base.password().is_some() || !base.username().is_empty() {
            return Err("its address cannot hold a user name or password".into());
        }
        Ok(Self { name, kind, base })
    }
}

impl Display for LiveSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}={}", self.name, self.base)
    }
}

/// The client for a live source of official records or of search results.
pub(super) enum LiveClient {
    Feed(Feed),
    SearchEngine(SearchEngine),
}

impl LiveSource {
    /// Creates this source's client, without contacting it.
    pub(super) fn client(&self) -> Result<LiveClient, SourceError> {
        let to_error = |cause: String| SourceError::new(self.name, cause);
        let client =
            |headers: &[(&str, &str)]| Client::new(self.name, self.base.clone(), headers).map_err(to_error);
        Ok(match self.kind {
            Kind::Feed(service) => {
                LiveClient::Feed(Feed::new(service, client(&[("accept", service.accepts())])?))
            }
            Kind::Searxng => {
                // Its limiter answers 429 to a request that accepts no HTML, no compression or no language.
                let headers = [("accept", "application/json, text/html;q=0.1"), ("accept-language", "en")];
                LiveClient::SearchEngine(SearchEngine::searxng(client(&headers)?))
            }
            Kind::Brave => {
                let key = std::env::var(BRAVE_KEY).ok().filter(|key| !key.trim().is_empty());
                let key = key.ok_or_else(|| to_error(format!("set {BRAVE_KEY} to its key")))?;
                LiveClient::SearchEngine(SearchEngine::brave(client(&[(
                    "x-subscription-token",
                    key.trim(),
                )])?))
            }
        })
    }
}

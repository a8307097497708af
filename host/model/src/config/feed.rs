//! A plugin's `feeds`: files that the gateway downloads for it.

use std::collections::{BTreeMap, HashSet};

use http::{HeaderName, HeaderValue};
use serde::Deserialize;

use super::upstream::is_http_url;
use super::{ConfigError, Source, names};

/// Public lists ask not to be fetched much more often than this.
const DEFAULT_REFRESH_SECONDS: u64 = 60 * 60;

/// A year stands for "never", and keeps deadlines far from overflowing a clock.
const MAX_REFRESH_SECONDS: u64 = 365 * 24 * 60 * 60;

/// A subscription to a file.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a feed, such as { name = \"…\", url = \"https://…\" }")]
pub struct Feed {
    /// The name of the file that the plugin is given.
    pub name: String,
    /// An `http` or `https` URL.
    pub url: String,
    /// How long a copy is used before the server is asked again.
    #[serde(default = "default_refresh_seconds")]
    pub refresh_seconds: u64,
    /// Sent to the origin of `url`, and to no other.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

/// Both the URL and the headers may hold a key.
impl std::fmt::Debug for Feed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Feed").field("name", &self.name).finish_non_exhaustive()
    }
}

fn default_refresh_seconds() -> u64 {
    DEFAULT_REFRESH_SECONDS
}

impl Feed {
    fn check(&self, at: &str, source: &Source) -> Result<(), ConfigError> {
        names::check_name(source, &format!("{at}/name"), "a feed", &self.name)?;
        if !is_http_url(&self.url) {
            return Err(source
                .error(&format!("{at}/url"), "`url` is not a plain http or https URL")
                .with_help(
                    "write one such as \"https://example.com/list.txt\", and put any password in `headers`",
                ));
        }
        names::check_count(source, at, "refresh_seconds", self.refresh_seconds, MAX_REFRESH_SECONDS)?;
        for (name, value) in &self.headers {
            if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
                return Err(source
                    .error(&format!("{at}/headers"), format!("the header `{name}` cannot be sent"))
                    .with_help("a name has no spaces or `:`, and a value is one line of ASCII"));
            }
        }
        Ok(())
    }
}

/// Checks the feeds of the plugin at `plugin`, which also has `files`.
pub(super) fn check<'a>(
    feeds: &'a [Feed],
    files: impl Iterator<Item = &'a str>,
    plugin: &str,
    source: &Source,
) -> Result<(), ConfigError> {
    let mut names: HashSet<&str> = files.collect();
    for (index, feed) in feeds.iter().enumerate() {
        let at = format!("{plugin}/feeds/{index}");
        feed.check(&at, source)?;
        if !names.insert(&feed.name) {
            return Err(source
                .error(&format!("{at}/name"), format!("another feed or file is named `{}`", feed.name))
                .with_help("rename one, so that matches can tell them apart"));
        }
    }
    Ok(())
}

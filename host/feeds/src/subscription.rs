//! One feed of one plugin: the copy in force, and how fresh it is. It lasts across generations, as an upstream does.

use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use wardpost_model::config::{Config, Feed};
use wardpost_model::printable;

use crate::cache::{self, FeedCache};
use crate::error::MAX_TIME;
use crate::schedule::RefreshRate;
use crate::taxii::{self, TOO_MANY_PAGES};
use crate::version::FeedVersion;

/// One feed that one plugin subscribes to, with the version in force.
pub struct Subscription {
    /// The plugin's configured name.
    pub plugin: String,
    /// The feed's settings.
    pub feed: Feed,
    /// Where its copy is kept.
    pub(crate) place: PathBuf,
    /// Where the copy of its last URL is kept, if it started with that one.
    pub(crate) last_place: Option<PathBuf>,
    pub(crate) rate: RefreshRate,
    state: Mutex<State>,
}

struct State {
    version: Option<FeedVersion>,
    /// The copy of its last URL, which is in force until there is an `version`.
    stand_in: Option<FeedVersion>,
    /// Why the last attempt failed.
    error: Option<String>,
}

/// Every feed of `config`, taken from `known` if it has not changed. Nothing is downloaded.
/// `is_candidate` says that the configuration is only inspected.
pub async fn subscribe(
    config: &Config,
    cache: &FeedCache,
    is_candidate: bool,
    known: &[Arc<Subscription>],
    warnings: &mut Vec<String>,
) -> Vec<Arc<Subscription>> {
    let mut subscriptions = Vec::new();
    for (index, plugin) in config.plugins.iter().enumerate() {
        for feed in &plugin.feeds {
            if let Some(same) = known.iter().find(|old| old.plugin == plugin.name && old.feed == *feed) {
                subscriptions.push(Arc::clone(same));
                continue;
            }
            let mut place = cache.place(&plugin.name, feed);
            // A candidate configuration has never served, and is tried with what the serving one has.
            if is_candidate && !place.exists() {
                place = cache.any_place(feed).unwrap_or(place);
            }
            let mut state =
                match known.iter().find(|old| old.place == place).and_then(|old| old.own_version()) {
                    Some(version) => State::of(version),
                    None => State::kept_in(place.clone()).await,
                };
            let last_place = state.version.is_none().then(|| cache.last_place(&plugin.name, feed)).flatten();
            if let Some(last_place) = last_place.clone()
                && let Ok(version) = cache::read(last_place).await
            {
                state.stand_in = Some(version);
                state
                    .error
                    .iter_mut()
                    .for_each(|error| error.push_str(", so that of its last `url` is used"));
            }
            let subscription = Subscription {
                plugin: plugin.name.clone(),
                feed: feed.clone(),
                place,
                last_place,
                rate: RefreshRate::of(feed),
                state: Mutex::new(state),
            };
            if let Some(cause) = subscription.staleness() {
                let location = config.source.location(&format!("/plugins/{index}/feeds"));
                warnings.push(format!("{location}: {subscription} is stale: {cause}"));
            }
            subscriptions.push(Arc::new(subscription));
        }
    }
    subscriptions
}

impl State {
    fn of(version: FeedVersion) -> Self {
        Self { version: Some(version), stand_in: None, error: None }
    }

    async fn kept_in(place: PathBuf) -> Self {
        let error = match cache::read(place.clone()).await {
            Ok(version) => return Self::of(version),
            Err(cause) if cause.kind() == ErrorKind::NotFound => "there is no copy yet".to_owned(),
            Err(cause) => printable(&format!("cannot use the copy in {}: {cause}", place.display())),
        };
        Self { version: None, stand_in: None, error: Some(error) }
    }
}

impl Subscription {
    /// The copy in force.
    pub fn version(&self) -> Option<FeedVersion> {
        let state = self.state.lock();
        state.version.clone().or_else(|| state.stand_in.clone())
    }

    /// The copy in force, if it came from this URL.
    pub(crate) fn own_version(&self) -> Option<FeedVersion> {
        self.state.lock().version.clone()
    }

    /// How long until `version` is due to be refreshed. One from the future is due at once.
    pub(crate) fn time_left(&self, version: &FeedVersion) -> Duration {
        age(version).map_or(Duration::ZERO, |age| self.rate.interval.saturating_sub(age))
    }

    fn staleness(&self) -> Option<String> {
        let state = self.state.lock();
        let age = state.version.as_ref().and_then(age);
        let overdue = age.is_some_and(|age| age > self.rate.interval + MAX_TIME);
        let is_incomplete = state.version.as_ref().is_some_and(|it| taxii::is_incomplete(&it.file.contents));
        let cause = overdue
            .then_some("its copy is older than `refresh_seconds`")
            .or(is_incomplete.then_some(TOO_MANY_PAGES));
        state.error.clone().or(cause.map(str::to_owned))
    }

    /// Its entry in `/api/status`.
    pub fn status(&self) -> Value {
        let (error, version) = (self.staleness(), self.own_version());
        json!({
            "plugin": self.plugin,
            "name": self.feed.name,
            "stale": error.is_some(),
            "error": error,
            "last_success": version.map(|version| version.time),
        })
    }

    /// Makes `version` the last good copy, while `going_live` puts it in force.
    pub async fn accept(&self, version: FeedVersion, going_live: impl Future<Output = ()>) {
        let kept = cache::write(self.place.clone(), Some(self.feed.name.clone()), version.clone()).await;
        going_live.await;
        let sha256 = version.file.sha256.clone();
        let changed = self.state.lock().version.replace(version).is_none_or(|old| old.file.sha256 != sha256);
        self.state.lock().stand_in = None;
        if let Err(cause) = kept {
            self.fail(&format!("a restart would lose it: cannot write {}: {cause}", self.place.display()));
        } else if self.state.lock().error.take().is_some() || changed {
            match self.staleness() {
                Some(cause) => tracing::warn!("{self} has a new copy, and is stale: {cause}"),
                None => tracing::info!("{self} is up to date"),
            }
        }
    }

    /// Records why it is stale, and says so unless that was said last time.
    pub(crate) fn fail(&self, cause: &str) {
        let cause = printable(cause);
        if self.state.lock().error.replace(cause.clone()).as_ref() != Some(&cause) {
            let held = if self.version().is_some() { "keeps its last good copy" } else { "has no copy" };
            tracing::warn!("{self} is stale, and {held}: {cause}");
        }
    }
}

fn age(version: &FeedVersion) -> Option<Duration> {
    Timestamp::now().duration_since(version.time).try_into().ok()
}

impl fmt::Display for Subscription {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "feed `{}` of plugin `{}`", self.feed.name, self.plugin)
    }
}

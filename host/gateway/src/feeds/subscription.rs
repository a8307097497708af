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

use super::schedule::Pace;
use super::{Edition, INCOMPLETE, Shelf, download, shelf, taxii};
use crate::Purpose;

pub(crate) struct Subscription {
    pub(crate) plugin: String,
    pub(crate) feed: Feed,
    /// Where its copy is kept.
    pub(super) place: PathBuf,
    /// Where the copy of its last URL is kept, if it started with that one.
    pub(super) last_place: Option<PathBuf>,
    pub(super) pace: Pace,
    state: Mutex<State>,
}

struct State {
    edition: Option<Edition>,
    /// The copy of its last URL, which is in force until there is an `edition`.
    stand_in: Option<Edition>,
    /// Why the last attempt failed.
    error: Option<String>,
}

/// Every feed of `config`, taken from `known` if it has not changed. Nothing is downloaded.
pub(crate) async fn subscribe(
    config: &Config,
    shelf: &Shelf,
    purpose: &Purpose,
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
            let mut place = shelf.place(&plugin.name, feed);
            // A candidate configuration has never served, and is tried with what the serving one has.
            if matches!(purpose, Purpose::Inspect) && !place.exists() {
                place = shelf.any_place(feed).unwrap_or(place);
            }
            let mut state =
                match known.iter().find(|old| old.place == place).and_then(|old| old.own_edition()) {
                    Some(edition) => State::of(edition),
                    None => State::kept_in(place.clone()).await,
                };
            let last_place = state.edition.is_none().then(|| shelf.last_place(&plugin.name, feed)).flatten();
            if let Some(last_place) = last_place.clone()
                && let Ok(edition) = shelf::read(last_place).await
            {
                state.stand_in = Some(edition);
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
                pace: Pace::of(feed),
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
    fn of(edition: Edition) -> Self {
        Self { edition: Some(edition), stand_in: None, error: None }
    }

    async fn kept_in(place: PathBuf) -> Self {
        let error = match shelf::read(place.clone()).await {
            Ok(edition) => return Self::of(edition),
            Err(cause) if cause.kind() == ErrorKind::NotFound => "there is no copy yet".to_owned(),
            Err(cause) => printable(&format!("cannot use the copy in {}: {cause}", place.display())),
        };
        Self { edition: None, stand_in: None, error: Some(error) }
    }
}

impl Subscription {
    /// The copy in force.
    pub(crate) fn edition(&self) -> Option<Edition> {
        let state = self.state.lock();
        state.edition.clone().or_else(|| state.stand_in.clone())
    }

    /// The copy in force, if it came from this URL.
    pub(super) fn own_edition(&self) -> Option<Edition> {
        self.state.lock().edition.clone()
    }

    /// How long until `edition` is due to be refreshed. One from the future is due at once.
    pub(super) fn time_left(&self, edition: &Edition) -> Duration {
        age(edition).map_or(Duration::ZERO, |age| self.pace.interval.saturating_sub(age))
    }

    fn staleness(&self) -> Option<String> {
        let state = self.state.lock();
        let age = state.edition.as_ref().and_then(age);
        let overdue = age.is_some_and(|age| age > self.pace.interval + download::MOST_TIME);
        let is_incomplete = state.edition.as_ref().is_some_and(|it| taxii::is_incomplete(&it.file.contents));
        let cause = overdue
            .then_some("its copy is older than `refresh_seconds`")
            .or(is_incomplete.then_some(INCOMPLETE));
        state.error.clone().or(cause.map(str::to_owned))
    }

    /// Its entry in `/api/status`.
    pub(crate) fn status(&self) -> Value {
        let (error, edition) = (self.staleness(), self.own_edition());
        json!({
            "plugin": self.plugin,
            "name": self.feed.name,
            "stale": error.is_some(),
            "error": error,
            "last_success": edition.map(|edition| edition.time),
        })
    }

    /// Makes `edition` the last good copy, while `going_live` puts it in force.
    pub(crate) async fn accept(&self, edition: Edition, going_live: impl Future<Output = ()>) {
        let kept = shelf::write(self.place.clone(), Some(self.feed.name.clone()), edition.clone()).await;
        going_live.await;
        let sha256 = edition.file.sha256.clone();
        let changed = self.state.lock().edition.replace(edition).is_none_or(|old| old.file.sha256 != sha256);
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
    pub(super) fn fail(&self, cause: &str) {
        let cause = printable(cause);
        if self.state.lock().error.replace(cause.clone()).as_ref() != Some(&cause) {
            let held = if self.edition().is_some() { "keeps its last good copy" } else { "has no copy" };
            tracing::warn!("{self} is stale, and {held}: {cause}");
        }
    }
}

fn age(edition: &Edition) -> Option<Duration> {
    Timestamp::now().duration_since(edition.time).try_into().ok()
}

impl fmt::Display for Subscription {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "feed `{}` of plugin `{}`", self.feed.name, self.plugin)
    }
}

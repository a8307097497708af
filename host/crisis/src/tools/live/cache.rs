//! A cache of a live source's answers, which also limits the source to one request at a time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

/// How long an answer is cached. This outlasts a planner's run, and is short beside the hours by which records lag.
const CACHE_LIFETIME: Duration = Duration::from_secs(600);

/// How long a source that failed is left alone: three timeouts, so that most of a run is not spent waiting.
pub(super) const FAILURE_BACKOFF: Duration = Duration::from_secs(60);

/// The limit on cached answers: more searches than a planner makes in one run.
const MAX_ENTRIES: usize = 10_000;

/// What a source returned, and why that is incomplete if it is.
pub(super) type Fetched<T> = (Arc<T>, Option<String>);

#[derive(Default)]
pub(super) struct Cache<T>(Mutex<HashMap<Url, (Instant, Fetched<T>)>>);

impl<T> Cache<T> {
    pub(super) async fn get(&self, url: &Url, fetch: impl Future<Output = Fetched<T>>) -> Fetched<T> {
        let mut entries = self.0.lock().await;
        let now = Instant::now();
        if let Some((_, fetched)) = entries.get(url).filter(|(expiry, _)| *expiry > now) {
            return fetched.clone();
        }
        entries.retain(|_, (expiry, _)| *expiry > now);
        let fetched = fetch.await;
        if entries.len() < MAX_ENTRIES {
            let expiry = Instant::now() + if fetched.1.is_some() { FAILURE_BACKOFF } else { CACHE_LIFETIME };
            entries.insert(url.clone(), (expiry, fetched.clone()));
        }
        fetched
    }
}

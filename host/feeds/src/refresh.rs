//! A task for each subscription, which downloads it when it is due and offers what is new to the reload task.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::cache::FeedCache;
use crate::download::download;
use crate::shared_download::SharedDownload;
use crate::subscription::Subscription;
use crate::update::FeedUpdate;
use crate::version::FeedVersion;

/// How soon a process has what another is downloading.
const POLL: Duration = Duration::from_millis(250);

/// Timers stand still while a machine sleeps, so no wait goes longer than this without a look at the clock.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// The background tasks that keep subscriptions fresh. They end when this is dropped.
pub struct Refresher {
    tasks: Vec<(Arc<Subscription>, AbortOnDropHandle<()>)>,
    sender: mpsc::Sender<FeedUpdate>,
    /// New downloads, each of which waits to be accepted or refused.
    pub updates: mpsc::Receiver<FeedUpdate>,
    /// The number of the generation that was last followed.
    generation: watch::Sender<u64>,
}

impl Default for Refresher {
    fn default() -> Self {
        let (sender, updates) = mpsc::channel(1);
        Self { tasks: Vec::new(), sender, updates, generation: watch::Sender::new(0) }
    }
}

impl Refresher {
    /// Keeps these `subscriptions`, which are those of the generation `number`, fresh, and no others.
    pub fn follow(&mut self, number: u64, subscriptions: &[Arc<Subscription>], cache: &FeedCache) {
        self.generation.send_if_modified(|known| std::mem::replace(known, number) != number);
        self.tasks.retain(|(followed, _)| subscriptions.iter().any(|it| Arc::ptr_eq(it, followed)));
        for subscription in subscriptions {
            if !self.tasks.iter().any(|(followed, _)| Arc::ptr_eq(subscription, followed)) {
                let shared = SharedDownload::new(cache.download_place(&subscription.feed));
                let (updates, generation) = (self.sender.clone(), self.generation.subscribe());
                let task = tokio::spawn(keep_fresh(Arc::clone(subscription), shared, updates, generation));
                self.tasks.push((Arc::clone(subscription), AbortOnDropHandle::new(task)));
            }
        }
        let in_use = subscriptions.iter().flat_map(|it| it.last_place.iter().chain([&it.place]));
        cache.tidy(&in_use.map(PathBuf::as_path).collect::<Vec<_>>());
    }
}

async fn keep_fresh(
    subscription: Arc<Subscription>,
    mut shared: SharedDownload,
    updates: mpsc::Sender<FeedUpdate>,
    mut generation: watch::Receiver<u64>,
) {
    // The time of the last download that was tried. If it was refused, only another configuration can change that.
    let mut tried = None;
    loop {
        let mut wait =
            subscription.own_version().map_or(Duration::ZERO, |held| subscription.time_left(&held));
        if wait.is_zero() {
            wait = refresh(&subscription, &mut shared, &updates, &mut tried).await;
        }
        match timeout(wait.min(LONGEST_SLEEP), generation.changed()).await {
            Ok(Ok(())) => tried = None,
            Ok(Err(_)) => return,
            Err(_) => {}
        }
    }
}

/// Downloads the feed if its server may be asked, and otherwise takes what the last attempt of any process brought.
/// Returns how long there is nothing more to do.
async fn refresh(
    subscription: &Arc<Subscription>,
    shared: &mut SharedDownload,
    updates: &mpsc::Sender<FeedUpdate>,
    tried: &mut Option<Timestamp>,
) -> Duration {
    let (held, rate, last_tried) = (subscription.own_version(), subscription.rate, *tried);
    let (mut version, lacks_copy) = (None, held.is_none());
    // A download that this process has not tried may be the copy that it lacks.
    if shared
        .claim(move |schedule| schedule.interval(rate, lacks_copy && schedule.downloaded == last_tried))
        .await
    {
        let outcome = download(&subscription.feed, held.as_ref()).await;
        version = outcome.as_ref().ok().cloned();
        shared.publish(outcome).await;
    }
    let downloaded = shared.schedule.downloaded;
    if version.is_none() && downloaded != *tried && downloaded > held.map(|held| held.time) {
        let read = shared.read().await;
        version = read
            .inspect_err(|cause| subscription.fail(&format!("cannot use the last download: {cause}")))
            .ok();
    }
    *tried = downloaded;
    if let Some(version) = version
        && let Err(cause) = adopt(subscription, version, updates).await
    {
        subscription.fail(&cause);
    }
    let (schedule, now) = (&shared.schedule, Timestamp::now());
    let wait = schedule.time_left(schedule.interval(rate, subscription.own_version().is_none()), now);
    if schedule.is_downloading(now) {
        return wait.min(POLL);
    }
    if let Some(cause) = &schedule.error {
        subscription.fail(cause);
    }
    wait
}

async fn adopt(
    subscription: &Arc<Subscription>,
    version: FeedVersion,
    updates: &mpsc::Sender<FeedUpdate>,
) -> Result<(), String> {
    if let Some(held) = subscription.version().filter(|held| held.file.sha256 == version.file.sha256) {
        // The plugin already holds these bytes, and a second copy of them would only take memory.
        subscription.accept(FeedVersion { file: held.file, ..version }, async {}).await;
        return Ok(());
    }
    let (answer, answered) = oneshot::channel();
    let _ = updates.send(FeedUpdate { subscription: Arc::clone(subscription), version, answer }).await;
    answered.await.unwrap_or_else(|_| Err("the gateway is stopping".to_owned()))
}

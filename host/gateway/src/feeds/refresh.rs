//! A task for each subscription, which downloads it when it is due and offers what is new to the reload task.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::download::download;
use super::shared_download::SharedDownload;
use super::{Edition, Offer, Subscription};
use crate::Generation;

/// How soon a process has what another is downloading.
const POLL: Duration = Duration::from_millis(250);

/// Timers stand still while a machine sleeps, so no wait goes longer than this without a look at the clock.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// Its tasks end when it is dropped.
pub(crate) struct Refresher {
    tasks: Vec<(Arc<Subscription>, AbortOnDropHandle<()>)>,
    sender: mpsc::Sender<Offer>,
    pub(crate) offers: mpsc::Receiver<Offer>,
    /// The number of the generation that was last followed.
    generation: watch::Sender<u64>,
}

impl Refresher {
    pub(crate) fn new() -> Self {
        let (sender, offers) = mpsc::channel(1);
        Self { tasks: Vec::new(), sender, offers, generation: watch::Sender::new(0) }
    }

    /// Keeps the feeds of `generation` fresh, and no others.
    pub(crate) fn follow(&mut self, generation: &Generation) {
        let (subscriptions, number) = (&generation.feeds, generation.number());
        self.generation.send_if_modified(|known| std::mem::replace(known, number) != number);
        self.tasks.retain(|(followed, _)| subscriptions.iter().any(|it| Arc::ptr_eq(it, followed)));
        for subscription in subscriptions {
            if !self.tasks.iter().any(|(followed, _)| Arc::ptr_eq(subscription, followed)) {
                let shared = SharedDownload::new(generation.shelf.download_place(&subscription.feed));
                let (offers, generation) = (self.sender.clone(), self.generation.subscribe());
                let task = tokio::spawn(keep_fresh(Arc::clone(subscription), shared, offers, generation));
                self.tasks.push((Arc::clone(subscription), AbortOnDropHandle::new(task)));
            }
        }
        let in_use = subscriptions.iter().flat_map(|it| it.last_place.iter().chain([&it.place]));
        generation.shelf.tidy(&in_use.map(PathBuf::as_path).collect::<Vec<_>>());
    }
}

async fn keep_fresh(
    subscription: Arc<Subscription>,
    mut shared: SharedDownload,
    offers: mpsc::Sender<Offer>,
    mut generation: watch::Receiver<u64>,
) {
    // The time of the last download that was tried. If it was refused, only another configuration can change that.
    let mut tried = None;
    loop {
        let mut wait =
            subscription.own_edition().map_or(Duration::ZERO, |held| subscription.time_left(&held));
        if wait.is_zero() {
            wait = refresh(&subscription, &mut shared, &offers, &mut tried).await;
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
    offers: &mpsc::Sender<Offer>,
    tried: &mut Option<Timestamp>,
) -> Duration {
    let (held, pace, last_tried) = (subscription.own_edition(), subscription.pace, *tried);
    let (mut edition, lacks_copy) = (None, held.is_none());
    // A download that this process has not tried may be the copy that it lacks.
    if shared
        .claim(move |schedule| schedule.interval(pace, lacks_copy && schedule.downloaded == last_tried))
        .await
    {
        let outcome = download(&subscription.feed, held.as_ref()).await;
        edition = outcome.as_ref().ok().cloned();
        shared.publish(outcome).await;
    }
    let downloaded = shared.schedule.downloaded;
    if edition.is_none() && downloaded != *tried && downloaded > held.map(|held| held.time) {
        let read = shared.read().await;
        edition = read
            .inspect_err(|cause| subscription.fail(&format!("cannot use the last download: {cause}")))
            .ok();
    }
    *tried = downloaded;
    if let Some(edition) = edition
        && let Err(cause) = adopt(subscription, edition, offers).await
    {
        subscription.fail(&cause);
    }
    let (schedule, now) = (&shared.schedule, Timestamp::now());
    let wait = schedule.time_left(schedule.interval(pace, subscription.own_edition().is_none()), now);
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
    edition: Edition,
    offers: &mpsc::Sender<Offer>,
) -> Result<(), String> {
    if let Some(held) = subscription.edition().filter(|held| held.file.sha256 == edition.file.sha256) {
        // The plugin already holds these bytes, and a second copy of them would only take memory.
        subscription.accept(Edition { file: held.file, ..edition }, async {}).await;
        return Ok(());
    }
    let (answer, answered) = oneshot::channel();
    let _ = offers.send(Offer { subscription: Arc::clone(subscription), edition, answer }).await;
    answered.await.unwrap_or_else(|_| Err("the gateway is stopping".to_owned()))
}

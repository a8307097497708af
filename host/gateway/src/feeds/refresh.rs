//! A task for each subscription, which downloads it when it is due and offers what is new to the reload task.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::download::download;
use super::{Edition, Subscription, shelf};
use crate::Generation;

/// Soon enough for a network that comes up after the gateway. It doubles, up to the feed's own interval.
const FIRST_RETRY: Duration = Duration::from_secs(5);

/// New contents, which no generation has been tried with.
pub(crate) struct Offer {
    pub(crate) subscription: Arc<Subscription>,
    pub(crate) edition: Edition,
    /// Takes why they were refused, if they were.
    pub(crate) answer: oneshot::Sender<Result<(), String>>,
}

/// Its tasks end when it is dropped.
pub(crate) struct Refresher {
    tasks: Vec<(Arc<Subscription>, AbortOnDropHandle<()>)>,
    sender: mpsc::Sender<Offer>,
    pub(crate) offers: mpsc::Receiver<Offer>,
}

impl Refresher {
    pub(crate) fn new() -> Self {
        let (sender, offers) = mpsc::channel(1);
        Self { tasks: Vec::new(), sender, offers }
    }

    /// Keeps the feeds of `generation` fresh, and no others.
    pub(crate) fn follow(&mut self, generation: &Generation) {
        let subscriptions = &generation.feeds;
        self.tasks.retain(|(followed, _)| subscriptions.iter().any(|it| Arc::ptr_eq(it, followed)));
        for subscription in subscriptions {
            if !self.tasks.iter().any(|(followed, _)| Arc::ptr_eq(subscription, followed)) {
                let task = tokio::spawn(keep_fresh(Arc::clone(subscription), self.sender.clone()));
                self.tasks.push((Arc::clone(subscription), AbortOnDropHandle::new(task)));
            }
        }
        generation.shelf.tidy(&subscriptions.iter().map(|it| it.place.as_path()).collect::<Vec<_>>());
    }
}

async fn keep_fresh(subscription: Arc<Subscription>, offers: mpsc::Sender<Offer>) {
    let mut retry = None;
    loop {
        let due = subscription.edition().map(|edition| subscription.time_left(&edition));
        sleep(retry.or(due).unwrap_or_default()).await;
        retry = refresh(&subscription, &offers, retry.is_none()).await.err().map(|cause| {
            subscription.fail(&cause);
            retry.map_or(FIRST_RETRY, |last| last * 2).min(subscription.interval())
        });
    }
}

/// With `may_share`, a copy that another gateway has just fetched spares the server a request. A retry does not
/// take one, since that may be the very copy that was refused.
async fn refresh(
    subscription: &Arc<Subscription>,
    offers: &mpsc::Sender<Offer>,
    may_share: bool,
) -> Result<(), String> {
    let held = subscription.edition();
    let shared = shelf::read(subscription.place.clone()).await.ok().filter(|kept| {
        may_share
            && !subscription.time_left(kept).is_zero()
            && held.as_ref().is_none_or(|held| kept.time > held.time)
    });
    let edition = match shared {
        Some(edition) => edition,
        None => download(&subscription.feed, held.as_ref()).await.map_err(|error| error.to_string())?,
    };
    if let Some(held) = held.filter(|held| held.file.sha256 == edition.file.sha256) {
        // The plugin already holds these bytes, and a second copy of them would only take memory.
        subscription.accept(Edition { file: held.file, ..edition }, async {}).await;
        return Ok(());
    }
    let (answer, answered) = oneshot::channel();
    let _ = offers.send(Offer { subscription: Arc::clone(subscription), edition, answer }).await;
    answered.await.unwrap_or_else(|_| Err("the gateway is stopping".to_owned()))
}

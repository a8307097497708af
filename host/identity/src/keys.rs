//! Caches what an issuer publishes, and keeps it up to date.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::RwLock;
use tokio::time::{Instant, sleep, timeout};

use crate::discovery::{self, Metadata, PublicKey};
use crate::error::IssuerError;

/// A key that the issuer has withdrawn works for no longer than this, while the issuer can be reached.
const REFRESH_INTERVAL: Duration = Duration::from_secs(60);

/// Requests may cause this many downloads in a row, and then one in each [`DOWNLOAD_INTERVAL`]. So a new key works at
/// once, and tokens that name made-up keys cannot flood the issuer.
const DOWNLOAD_BURST: u32 = 5;
const DOWNLOAD_INTERVAL: Duration = Duration::from_secs(2);

/// How long a request waits for a download. Its connection is closed after 10 seconds, and it must be answered first.
const PATIENCE: Duration = Duration::from_secs(5);

/// An issuer's metadata and keys, as they were downloaded.
pub(crate) struct Published {
    pub(crate) metadata: Metadata,
    pub(crate) keys: Vec<Arc<PublicKey>>,
}

type Download = Result<Arc<Published>, IssuerError>;

/// Nothing is downloaded until it is first needed. From then on it is refreshed in the background.
pub(crate) struct KeyCache {
    pub(crate) url: String,
    pub(crate) ca_pem: Option<Vec<u8>>,
    published: RwLock<Option<Arc<Published>>>,
    /// Holding this is the right to download.
    downloads: Arc<tokio::sync::Mutex<Downloads>>,
}

struct Downloads {
    /// When the last one began, and how it ended.
    last: Option<(Instant, Download)>,
    /// When the whole burst will be available again.
    refilled: Instant,
}

impl KeyCache {
    pub(crate) fn new(url: String, ca_pem: Option<Vec<u8>>) -> Arc<Self> {
        let downloads = Arc::new(Downloads { last: None, refilled: Instant::now() }.into());
        Arc::new(Self { url, ca_pem, published: RwLock::default(), downloads })
    }

    /// What was last downloaded, however long ago.
    pub(crate) fn cached(&self) -> Option<Arc<Published>> {
        self.published.read().clone()
    }

    /// The latest that can be had. All who wait at one time share one download, which goes on if they give up.
    pub(crate) async fn latest(self: &Arc<Self>) -> Download {
        let asked = Instant::now();
        let download = async {
            let mut downloads = Arc::clone(&self.downloads).lock_owned().await;
            let now = Instant::now();
            let refilled = downloads.refilled.max(now) + DOWNLOAD_INTERVAL;
            if let Some((began, outcome)) = &downloads.last
                && (*began >= asked || refilled > now + DOWNLOAD_INTERVAL * DOWNLOAD_BURST)
            {
                return Some(outcome.clone());
            }
            downloads.refilled = refilled;
            let (cache, known) = (Arc::clone(self), self.cached().map(|cached| cached.metadata.clone()));
            tokio::spawn(async move { cache.download(known, &mut downloads).await }).await.ok()
        };
        let late =
            || Err(IssuerError(format!("at {} did not answer within {} s", self.url, PATIENCE.as_secs())));
        timeout(PATIENCE, download).await.ok().flatten().unwrap_or_else(late)
    }

    /// Downloads the keys, and first the metadata unless it is `known`.
    async fn download(self: &Arc<Self>, known: Option<Metadata>, downloads: &mut Downloads) -> Download {
        let (began, ca_pem) = (Instant::now(), self.ca_pem.as_deref());
        let outcome: Download = async {
            let metadata = match known {
                Some(metadata) => metadata,
                None => discovery::metadata(&self.url, ca_pem).await?,
            };
            let keys = discovery::keys(&metadata, ca_pem).await?;
            Ok(self.publish(metadata, keys))
        }
        .await;
        let had_failed = matches!(downloads.last, Some((_, Err(_))));
        match &outcome {
            Err(_) if had_failed => {}
            Err(error) if self.cached().is_some() => tracing::warn!("{error}; its last keys stay in use"),
            Err(error) => tracing::warn!("{error}; nobody can sign in until it answers"),
            Ok(_) if had_failed => tracing::info!("the issuer at {} answers again", self.url),
            Ok(_) => {}
        }
        downloads.last.insert((began, outcome)).1.clone()
    }

    fn publish(self: &Arc<Self>, metadata: Metadata, keys: Vec<PublicKey>) -> Arc<Published> {
        let (keys, mut published) = (keys.into_iter().map(Arc::new).collect(), self.published.write());
        if published.is_none() {
            Self::keep_fresh(Arc::downgrade(self));
        }
        published.insert(Arc::new(Published { metadata, keys })).clone()
    }

    /// Starts the task that refreshes `cache` for as long as any generation has it.
    fn keep_fresh(cache: Weak<Self>) {
        tokio::spawn(async move {
            loop {
                sleep(REFRESH_INTERVAL).await;
                let Some(cache) = cache.upgrade() else { return };
                let _ = cache.download(None, &mut *cache.downloads.lock().await).await;
            }
        });
    }
}

//! Orders every gateway on a configuration back to its previous generation.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::sleep;
use wardpost_generation::{Configuration, Inputs, Keyring, LoadError, Loader, Options, Purpose};
use wardpost_model::{Admin, Event};
use wardpost_store::{AuditEntry, Store};
use wardpost_watch::Saves;

use crate::reload::plan::{self, RollbackPlan};
use crate::reload::selection::select;
use crate::reload::tracker::HistoryTracker;
use crate::reload::wait;

/// For whoever is given lines to add by hand while a rollback holds.
pub const EDIT_WARNING: &str = "the file is not what is serving, after a rollback. Warning: saving any change to \
    it, other than a new agent or a new key, ends the rollback and brings back the policy that was rolled back";

/// How often the store is asked whether a gateway has caught up with the files.
const POLL: Duration = Duration::from_millis(100);

/// Why nothing was rolled back.
#[derive(Debug, thiserror::Error)]
pub enum RollbackError {
    /// The configuration does not say where its store is, or the store cannot be used.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// There is nothing to return to.
    #[error("no gateway has served an earlier generation of this configuration")]
    NoEarlier,
    /// The generation that was asked for is not the previous one.
    #[error(
        "nothing was rolled back, because another rollback or a change came first; look again at what is serving"
    )]
    Overtaken,
    /// Gateways would refuse it.
    #[error("the previous generation no longer loads: {0}")]
    Unloadable(LoadError),
}

impl From<wardpost_store::Error> for RollbackError {
    fn from(error: wardpost_store::Error) -> Self {
        Self::Load(error.into())
    }
}

/// Gives the order through the store that the configuration names, and says what it does.
pub async fn roll_back(configuration: PathBuf, by: &str) -> Result<RollbackPlan, RollbackError> {
    let (loader, saves) = (inspector(configuration)?, Arc::default());
    let store = wait::open_store(&loader, &saves, Instant::now() + wait::SAVE_TIME).await?;
    order(&loader, &saves, &store, None, by).await
}

/// The same through a gateway's own store, whatever state the file is in. It goes to `to` or nowhere, if that is given.
pub async fn roll_back_in(
    store: &Store,
    configuration: PathBuf,
    to: Option<Timestamp>,
    by: &str,
) -> Result<RollbackPlan, RollbackError> {
    order(&inspector(configuration)?, &Arc::default(), store, to, by).await
}

fn inspector(configuration: PathBuf) -> Result<Loader, LoadError> {
    Loader::new(Options { configuration: Configuration::File(configuration), purpose: Purpose::Inspect })
}

async fn order(
    loader: &Loader,
    saves: &Arc<Saves>,
    store: &Store,
    named: Option<Timestamp>,
    by: &str,
) -> Result<RollbackPlan, RollbackError> {
    let mut tracker = catch_up(loader, saves, store, &loader.path().unwrap_or_default()).await?;
    let (history, path) = (tracker.history.clone(), tracker.path.to_string_lossy().into_owned());
    let generations = history.generations().await?;
    if named.is_some() && named != generations.get(1).map(|previous| previous.time) {
        return Err(RollbackError::Overtaken);
    }
    let [from, to, ..] = generations.as_slice() else { return Err(RollbackError::NoEarlier) };

    let keyring = match &tracker.replica.accepted {
        Some(accepted) => accepted.keyring.clone(),
        None => Keyring::of(&plan::config(&history, &path, from).await.unwrap_or_default()),
    };
    let mut target = Inputs::remembered(&to.files, &history.contents(to.files.clone()).await?, keyring);
    let generation = loader.load(&mut target, None).await.map_err(RollbackError::Unloadable)?;
    let plan = RollbackPlan::new(&history, &path, from, to, tracker.replica.refusal.is_some()).await;

    // A rollback holds the files of each replica that the store knows, so it must know this one.
    if tracker.replica.is_new() {
        let mut disk = Inputs::default();
        for path in from.files.keys() {
            let _ = disk.read(path.as_ref()).await;
        }
        tracker.replica.files = disk.manifest();
        tracker.flush().await?;
    }

    let detail =
        json!({"configuration": path, "generation_sha256": generation.policy().sha256(), "to": to.time});
    record(store, by, "rollback", detail.clone()).await?;
    if !history.roll_back(from.time, to.time).await? {
        record(store, by, "change abandoned", json!({"action": "rollback", "detail": detail})).await?;
        return Err(RollbackError::Overtaken);
    }
    Ok(plan)
}

async fn record(store: &Store, by: &str, action: &'static str, detail: Value) -> Result<(), RollbackError> {
    let event = Event::Admin(Admin { action: action.into(), by: Some(by.into()), detail });
    Ok(store.commit(AuditEntry { event, run: None }).await?)
}

/// Makes sure that the history knows of the files as they are, or the rollback would go one too far. A gateway may still
/// be loading them, or have served them while the store was down. If none reports them, they are loaded here.
async fn catch_up(
    loader: &Loader,
    saves: &Arc<Saves>,
    store: &Store,
    path: &Path,
) -> Result<HistoryTracker, LoadError> {
    let deadline = Instant::now() + wait::SAVE_TIME;
    loop {
        let mut tracker = HistoryTracker::open(store, path.to_owned()).await?;
        if Inputs::default().matches(&tracker.replica.files).await.unwrap_or(true) {
            return Ok(tracker);
        }
        if Instant::now() >= deadline {
            let selection = select(loader, &tracker, &mut Inputs::saved(saves), None).await;
            tracker.update(selection.replica, selection.entry).await;
            return Ok(tracker);
        }
        sleep(POLL).await;
    }
}

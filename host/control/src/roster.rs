//! Notices agents that have left the configuration, so that a later agent of the same id inherits nothing.
//!
//! A file in the state folder has the agents that each configuration last served, which covers a removal while no gateway
//! ran. It is not in the store, where a machine that has yet to get a new agent would seem to have removed it.

use std::collections::BTreeSet;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use wardpost_generation::state_folder;
use wardpost_model::config::Config;
use wardpost_model::{Admin, Event, sha256_hex};
use wardpost_store::{AuditEntry, Error, Location, Store};

const FILE_PREFIX: &str = "agents-";

/// No call is allowed while the store is down, and few are made in so short a time after.
const RETRY: Duration = Duration::from_millis(500);

/// The file's format. One that names none is of the first.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Version(u32);

impl Default for Version {
    fn default() -> Self {
        Self(1)
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Roster {
    #[serde(default)]
    version: Version,
    configuration: PathBuf,
    agents: BTreeSet<String>,
    /// Those whose state the store has yet to drop.
    removed: BTreeSet<String>,
}

impl Roster {
    /// Empty if there is none yet, and also, with a warning, if it cannot be read.
    fn read(file: &Path) -> Self {
        let read = || -> io::Result<Self> {
            let roster: Value = serde_json::from_slice(&fs::read(file)?)?;
            match roster.get("version") {
                Some(version) if *version != 1 => Err(io::Error::other(format!(
                    "it has version {version}, and this release reads version 1"
                ))),
                _ => Ok(serde_json::from_value(roster)?),
            }
        };
        read().unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                tracing::warn!(
                    "an agent that was removed may keep its grants, so check `wardpost credential list`: cannot \
                     read {}: {error}",
                    file.display()
                );
            }
            Self::default()
        })
    }

    fn write(&self, file: &Path) {
        let write = || -> io::Result<()> {
            let folder = file.parent().unwrap_or(file);
            fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let draft = NamedTempFile::new_in(folder)?;
            fs::write(draft.path(), serde_json::to_vec(self)?)?;
            Ok(draft.persist(file).map(drop)?)
        };
        if let Err(error) = write() {
            tracing::warn!(
                "an agent that is removed may keep its grants: cannot write {}: {error}",
                file.display()
            );
        }
    }
}

/// A change of `state_dir` does not move a running gateway's store.
fn folder(store: &Store, config: &Config) -> Option<PathBuf> {
    match store.location() {
        Location::Folder(folder) => Some(folder.clone()),
        Location::Postgres(_) => state_folder(&config.gateway).ok(),
    }
}

/// Drops from `store` what belonged to the agents that `config`, which is about to serve, no longer has.
pub(crate) async fn forget_removed_agents(store: &Store, config: &Config) {
    let (path, Some(folder)) = (config.source.path(), folder(store, config)) else { return };
    let name: String = sha256_hex(path.to_string_lossy().as_bytes()).chars().take(32).collect();
    let file = folder.join(format!("{FILE_PREFIX}{name}.json"));
    let (old, agents) = (Roster::read(&file), config.agents.keys().cloned().collect::<BTreeSet<_>>());
    let mut roster = old.clone();
    // The file as it is now must agree, since another save may have overtaken this one.
    let in_file = || Config::parse(path, &fs::read_to_string(path).ok()?).ok();
    if old.agents != agents && in_file().is_some_and(|now| now.agents.keys().eq(&agents)) {
        let gone =
            old.agents.difference(&agents).filter(|id| other_configuration(store, config, id).is_none());
        roster.removed.extend(gone.cloned());
        (roster.configuration, roster.agents) = (path.to_owned(), agents);
        roster.write(&file);
    }
    if let Err(error) = forget_all(store, &file, roster.removed).await {
        tracing::error!("a removed agent keeps its grants until the store is back: {error}");
        let store = store.clone();
        tokio::spawn(async move {
            while forget_all(&store, &file, Roster::read(&file).removed).await.is_err() {
                tokio::time::sleep(RETRY).await;
            }
        });
    }
}

async fn forget_all(store: &Store, file: &Path, removed: BTreeSet<String>) -> Result<(), Error> {
    for id in removed {
        forget_agent(store, &id, None).await?;
        let mut roster = Roster::read(file);
        if roster.removed.remove(&id) {
            roster.write(file);
        }
    }
    Ok(())
}

/// Drops an agent's state. Its credential grants go into the log first, so that they can be given again.
pub async fn forget_agent(store: &Store, id: &str, by: Option<&str>) -> Result<(), Error> {
    let grants = store.grants_of(id).await?;
    if !grants.is_empty() {
        let grants: Vec<_> = grants
            .iter()
            .map(|(id, grant)| json!({"id": id, "tool": grant.tool, "arg": grant.arg}))
            .collect();
        let detail = json!({"agent": id, "grants": grants});
        let event = Event::Admin(Admin { action: "agent forget".into(), by: by.map(Into::into), detail });
        store.commit(AuditEntry { event, run: None }).await?;
        tracing::warn!("agent `{id}` was removed, so its credential grants end; the audit log lists them");
    }
    wardpost_oauth::Connection::forget_agent(store, id).await?;
    store.forget_agent(id).await
}

/// Another configuration that has served from the same state folder, and has an agent of this id. The store takes the two
/// for one agent.
pub fn other_configuration(store: &Store, config: &Config, id: &str) -> Option<PathBuf> {
    let ours = config.source.path().canonicalize().ok();
    let files = fs::read_dir(folder(store, config)?).ok()?.flatten();
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(FILE_PREFIX));
    let has_it = |roster: &Roster| match fs::read_to_string(&roster.configuration) {
        Ok(text) => Config::parse(&roster.configuration, &text)
            .map_or(roster.agents.contains(id), |other| other.agents.contains_key(id)),
        Err(_) => false,
    };
    let mut others = files
        .map(|file| Roster::read(&file.path()))
        .filter(|it| it.configuration.canonicalize().ok() != ours);
    others.find(has_it).map(|roster| roster.configuration)
}

//! One machine's copy of a configuration, and how the latest rollback bears on it.
//!
//! The store keeps this state, so that a gateway that restarts, and each `hook`, decides as a running gateway does.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toml::Table;
use wardpost_generation::Keyring;
use wardpost_model::sha256_hex;
use wardpost_store::{Manifest, Rollback};

/// The state of one machine's copy of a configuration. This is a stored format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Replica {
    /// The files as they were last seen. Empty if the store has never heard of this copy.
    pub(crate) files: Manifest,
    /// Why those files were refused.
    pub(crate) refusal: Option<String>,
    /// The last files that were not.
    pub(crate) accepted: Option<AcceptedFiles>,
    /// The remembered generation that it last served.
    pub(crate) generation: Option<Timestamp>,
    /// The rollback that `hold` is about.
    pub(crate) rollback: Option<Timestamp>,
    pub(crate) hold: RollbackHold,
}

/// Whether a rollback keeps a replica's files from serving.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RollbackHold {
    /// No, but it will if files arrive that it has withdrawn.
    #[default]
    Spared,
    /// Yes.
    Held,
    /// Yes: the files have been edited since, but were refused.
    Edited,
    /// No: the files have changed since.
    Ended,
}

/// Enough of a configuration to keep its keys through a rollback, and to know an edit that changes only those.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AcceptedFiles {
    pub(crate) files: Manifest,
    pub(crate) keyring: Keyring,
    /// Of all else that the configuration says.
    pub(crate) rest_sha256: String,
}

impl AcceptedFiles {
    pub(crate) fn new(files: Manifest, config: Table) -> Self {
        let keyring = Keyring::of(&config);
        Self {
            files,
            keyring,
            rest_sha256: sha256_hex(serde_json::json!(Keyring::strip(config)).to_string()),
        }
    }
}

impl Replica {
    /// One whose `files` the rollback holds.
    pub(crate) fn held(rollback: &Rollback, files: Manifest, accepted: Option<AcceptedFiles>) -> Self {
        let (generation, rollback) = (Some(rollback.to.time), Some(rollback.time));
        Self { files, refusal: None, accepted, generation, rollback, hold: RollbackHold::Held }
    }

    pub(crate) fn is_new(&self) -> bool {
        self.files.is_empty()
    }

    pub(crate) fn is_held(&self) -> bool {
        matches!(self.hold, RollbackHold::Held | RollbackHold::Edited)
    }

    /// Whether the files that `rollback` withdrew may yet be on their way here.
    pub(crate) fn is_behind(&self, rollback: &Rollback) -> bool {
        let never_had_them =
            self.accepted.as_ref().is_none_or(|last| !rollback.withdrawn.contains(&last.files));
        self.hold == RollbackHold::Spared || (self.is_held() && never_had_them)
    }

    /// A rollback holds whatever files a replica had when it was given, unless they are its target.
    pub(crate) fn note_rollback(&mut self, rollback: &Rollback) {
        if self.rollback.replace(rollback.time) == Some(rollback.time) {
            return;
        }
        let has_target = self.files == rollback.to.files && self.refusal.is_none();
        self.hold = if self.is_new() || has_target { RollbackHold::Spared } else { RollbackHold::Held };
        if !self.is_new() {
            self.generation = Some(rollback.to.time);
        }
    }
}

/// Tells apart the copies that machines and containers have at one `path`, and stays the same when the file is saved.
pub(crate) fn id(path: &Path) -> String {
    let anchor = if is_mount_point(path) { path } else { path.parent().unwrap_or(path) };
    let (device, inode) = fs::metadata(anchor).map_or((0, 0), |anchor| (anchor.dev(), anchor.ino()));
    format!("{}:{device}:{inode}", hostname::get().unwrap_or_default().to_string_lossy())
}

#[cfg(target_os = "linux")]
fn is_mount_point(path: &Path) -> bool {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
    statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
        .is_ok_and(|file| file.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

#[cfg(not(target_os = "linux"))]
fn is_mount_point(_: &Path) -> bool {
    false
}

//! The record of what `install` did to one file, from which `uninstall` undoes it.
//!
//! It has the file's earlier text, and so its secrets. It is kept in the default state folder, which no call may name.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wardpost_model::sha256_hex;

use crate::client::{Client, Scope};
use crate::error::InstallError;
use crate::launcher::Launcher;

pub(crate) const VERSION: u64 = 1;

/// What was added to one file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) version: u64,
    pub(crate) client: String,
    pub(crate) path: PathBuf,
    /// The file without Wardpost. None if there was no file.
    pub(crate) original: Option<String>,
    /// The hash of the text that was written.
    pub(crate) installed_sha256: String,
    pub(crate) launcher: Launcher,
    pub(crate) servers: Vec<WrappedServer>,
    /// The events that were given the hook.
    pub(crate) events: Vec<String>,
    /// The folders that were made for the file, the innermost first.
    pub(crate) folders: Vec<PathBuf>,
}

/// One entry that was wrapped.
#[derive(Serialize, Deserialize)]
pub(crate) struct WrappedServer {
    /// The JSON Pointer of the list that it is in.
    pub(crate) list: String,
    /// The client's name for it.
    pub(crate) key: String,
    /// Its `--name`.
    pub(crate) name: String,
}

impl Receipt {
    pub(crate) fn folder() -> Result<PathBuf, InstallError> {
        let base = etcetera::choose_base_strategy().map_err(|_| InstallError::NoHome)?;
        Ok(base.data_dir().join("wardpost/installs"))
    }

    /// Where the receipt for `file` is. Clients and scopes may share a file, and each undoes only its own part.
    pub(crate) fn path_for(client: Client, scope: &Scope, file: &Path) -> Result<PathBuf, InstallError> {
        let project = match scope {
            Scope::User => Path::new(""),
            Scope::Project(folder) => folder,
        };
        let hash = sha256_hex(format!("{}\0{}", project.display(), file.display()));
        Ok(Self::folder()?.join(format!("{}-{hash:.16}.json", client.name())))
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, InstallError> {
        let damaged = |_| {
            let cause = "this record of an installation is damaged; delete it, and unwrap the client's servers by hand";
            InstallError::unusable(path, cause)
        };
        let value: Value = serde_json::from_str(text).map_err(damaged)?;
        if value["version"].as_u64().is_some_and(|version| version > VERSION) {
            return Err(InstallError::unusable(path, "a newer Wardpost wrote it; upgrade Wardpost"));
        }
        serde_json::from_value(value).map_err(damaged)
    }
}

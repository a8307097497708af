//! Says which configuration to load, and what the process will do with it.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// What to load, and what for.
#[derive(Clone, Debug)]
pub struct Options {
    /// The configuration.
    pub configuration: Configuration,
    /// What the process does with it.
    pub purpose: Purpose,
}

/// Where a configuration comes from.
#[derive(Clone, Debug)]
pub enum Configuration {
    /// This file, which is watched.
    File(PathBuf),
    /// This TOML, for a command that was given no file.
    Default(String),
}

/// What a process does with its configuration.
#[derive(Clone, Debug)]
pub enum Purpose {
    /// Serves HTTP: every key must be there.
    Serve,
    /// Stands in front of one server and reaches no other.
    Wrap {
        /// The upstream's name.
        name: String,
        /// Its program and arguments, or only its URL.
        command: Vec<String>,
        /// Variables that it inherits besides those of its `pass_env`.
        pass_env: Vec<String>,
        /// The headers that it is sent besides its table's. None unless it has a URL.
        headers: Option<BTreeMap<String, String>>,
    },
    /// Judges one use of a coding agent's own tool, and ends.
    Hook,
    /// Plans for a crisis. Wardpost's own search and registry tools are started by this command.
    Crisis(Vec<String>),
    /// Judges no traffic: a missing key is only worth a warning.
    Inspect,
}

impl Purpose {
    /// The working folder and the command of the server that is wrapped. Empty if none is.
    pub fn wrapped_server(&self) -> Vec<String> {
        let Self::Wrap { command, .. } = self else { return Vec::new() };
        let folder = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
        [&[folder], command.as_slice()].concat()
    }
}

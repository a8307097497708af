//! The input and the output of configuring a plugin.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::diagnostics::Diagnostics;

/// A plugin's configuration: its name, settings, files and limits.
#[derive(Clone, PartialEq)]
pub struct Setup {
    /// Its configured name.
    pub name: String,
    /// A JSON object.
    pub settings: String,
    /// Its configured files.
    pub files: Vec<DataFile>,
    /// Its time for one judgement, and again for each MiB of input.
    pub timeout: Duration,
    /// The most memory of one instance, in bytes.
    pub memory: usize,
    /// Whether each judgement gets an instance that has seen no other.
    pub fresh: bool,
}

impl Setup {
    /// The default [`Setup::timeout`].
    pub const TIMEOUT: Duration = Duration::from_millis(250);
    /// The default [`Setup::memory`].
    pub const MEMORY: usize = 256 << 20;

    /// The time limit for this much input.
    pub(crate) fn time_for(&self, input_bytes: usize) -> Duration {
        self.timeout.saturating_add(self.timeout.mul_f64(input_bytes as f64 / f64::from(1 << 20)))
    }
}

/// A file that is handed to a plugin.
#[derive(Clone, PartialEq)]
pub struct DataFile {
    /// Its path as the configuration spells it.
    pub name: String,
    /// Its bytes.
    pub contents: Arc<[u8]>,
}

/// A plugin's description of itself, which it returns from `configure`.
#[derive(Clone, Debug)]
pub struct Ready {
    /// Whether its findings are secrets, which the audit log must mask.
    pub masks: bool,
    /// Warnings for the operator.
    pub warnings: Vec<String>,
    /// The tool globs in its settings, each after the JSON Pointer of its place.
    pub tool_patterns: Vec<(String, String)>,
    /// Its rules and labels, and its warnings about single settings.
    pub diagnostics: Diagnostics,
    /// A description of what it loaded.
    pub detail: Map<String, Value>,
}

//! Turns settings and files into a running plugin, or into the reason why not.

use std::fmt::{self, Display};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use crate::call::Origin;
use crate::leaf::pointer_step;

/// Builds a plugin from its settings, once for each instance.
///
/// Every type that can be deserialised has this already, with itself as the settings. A gateway keeps several
/// instances and may drop one at any time, so state that matters belongs in
/// [`Call::reserve`](crate::Call::reserve).
pub trait Configure: Sized {
    /// Give it `#[serde(deny_unknown_fields)]`, so that a mistyped key is an error at load.
    type Settings: DeserializeOwned;

    /// Checks what the types cannot, and prepares for judging.
    fn configure(settings: Self::Settings, setup: &mut Setup) -> Result<Self, Rejection>;
}

impl<T: DeserializeOwned> Configure for T {
    type Settings = Self;

    fn configure(settings: Self, _: &mut Setup) -> Result<Self, Rejection> {
        Ok(settings)
    }
}

/// The settings of a plugin that has none: any key is an error.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NoSettings {}

/// What a plugin is given besides its settings, and what it tells the host about itself.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The plugin's configured `files`.
    pub files: Vec<File>,
    /// Set this if findings are secrets. The host then masks them in the audit log, even after a denial.
    pub masks: bool,
    /// Things that the operator should hear, such as skipped feed entries.
    pub warnings: Vec<String>,
    /// A description of what was loaded.
    pub detail: Map<String, Value>,
    /// The labels that the plugin may add to a run, so that rules on them are not taken for mistakes.
    pub labels: Vec<String>,
    /// The rules in the settings. The host warns of one that names agents, labels or arguments which exist nowhere.
    pub rules: Vec<RuleScope>,
    /// The groups that the settings name, each after the JSON Pointer of its place. The host refuses an unknown one.
    pub groups: Vec<(String, String)>,
    /// Warnings about single settings, each after the JSON Pointer of its place.
    pub setting_warnings: Vec<(String, String)>,
    /// The methods that have nothing to do under these settings. The host does not call them, which saves time on
    /// every call, and goes on as if they had allowed or found nothing.
    pub unused_hooks: Vec<Hook>,
    /// Set by a guard that implements `scan_packed`, which is then called in place of `scan`.
    #[doc(hidden)]
    pub reads_packed_texts: bool,
    pub(crate) tool_patterns: Vec<(String, String)>,
}

/// A method that the host calls for every call, result or text, unless it is in [`Setup::unused_hooks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hook {
    /// [`Policy::judge_call`](crate::Policy::judge_call).
    JudgeCall,
    /// [`Policy::judge_result`](crate::Policy::judge_result).
    JudgeResult,
    /// [`ThreatFeed::match_call`](crate::ThreatFeed::match_call).
    MatchCall,
    /// [`ThreatFeed::match_result`](crate::ThreatFeed::match_result).
    MatchResult,
    /// [`InjectionGuard::scan`](crate::InjectionGuard::scan), for text from this origin.
    Scan(Origin),
}

/// The calls that one rule of the settings is about. An empty list is no condition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleScope {
    /// Where the rule is, as a JSON Pointer into the settings.
    pub setting: String,
    /// How a sentence names it, such as "rule `big-payments`".
    pub name: String,
    /// Globs, one of which must match.
    pub agents: Vec<String>,
    /// Globs, one of which must match.
    pub tools: Vec<String>,
    /// Some of `read`, `write`, `delete` and `execute`.
    pub operations: Vec<String>,
    /// The run must have all of them.
    pub labels: Vec<String>,
    /// Names of arguments, at any depth and in any letter case.
    pub arguments: Vec<String>,
}

impl RuleScope {
    /// A rule with no conditions. Set the fields that it has.
    pub fn new(setting: impl Into<String>, name: impl Into<String>) -> Self {
        Self { setting: setting.into(), name: name.into(), ..Self::default() }
    }
}

impl Setup {
    /// Declares the tool glob at the JSON Pointer `setting`. The host warns if it matches no known tool.
    pub fn declare_tool_pattern(&mut self, setting: impl Into<String>, glob: impl Into<String>) {
        self.tool_patterns.push((setting.into(), glob.into()));
    }

    /// Each declared setting and its glob.
    pub fn tool_patterns(&self) -> impl Iterator<Item = (&str, &str)> {
        self.tool_patterns.iter().map(|(setting, glob)| (setting.as_str(), glob.as_str()))
    }
}

/// One of the plugin's configured `files`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct File {
    /// The path as the configuration spells it.
    pub name: String,
    /// Its bytes.
    pub contents: Vec<u8>,
}

impl File {
    /// A file for [`Setup::files`].
    pub fn new(name: impl Into<String>, contents: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), contents: contents.into() }
    }
}

/// Why the plugin cannot run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The cause and, if possible, the fix.
    pub message: String,
    /// A JSON Pointer into the settings, which the host turns into a line of the configuration.
    pub setting: String,
    /// The byte of that setting, a string, at which the fault is. The host turns it into a line and a column.
    pub offset: Option<usize>,
}

impl Rejection {
    /// A fault of no one setting. For a fault in a file, give its name and line.
    pub fn new(message: impl Display) -> Self {
        Self::at("", message)
    }

    /// A fault of the setting at a JSON Pointer such as `/rule/0/matches`.
    pub fn at(setting: impl Into<String>, message: impl Display) -> Self {
        Self { message: message.to_string(), setting: setting.into(), offset: None }
    }

    /// Points at one byte of the setting, which is a string.
    #[must_use]
    pub fn with_offset(self, offset: usize) -> Self {
        Self { offset: Some(offset), ..self }
    }
}

impl Display for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.setting.as_str() {
            "" => formatter.write_str(&self.message),
            setting => write!(formatter, "{setting}: {}", self.message),
        }
    }
}

impl std::error::Error for Rejection {}

/// Reading from a value keeps positions in the JSON text, which the operator never sees, out of messages.
pub(crate) fn load<P: Configure>(settings: Value, setup: &mut Setup) -> Result<P, Rejection> {
    let settings = serde_path_to_error::deserialize(settings).map_err(|error| {
        let steps = error.path().iter().map_while(|segment| match segment {
            Segment::Seq { index } => Some(format!("/{index}")),
            Segment::Map { key } | Segment::Enum { variant: key } => Some(pointer_step(key)),
            Segment::Unknown => None,
        });
        Rejection::at(steps.collect::<String>(), error.inner())
    })?;
    P::configure(settings, setup)
}

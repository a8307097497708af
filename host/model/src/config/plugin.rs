//! The `[[plugins]]` tables.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::{ConfigError, Feed, Source, ToolGlobs, feed, names};

/// All that a 32-bit component can address.
const MAX_MEMORY_MB: u64 = 4096;

/// A day stands for "never", and keeps deadlines far from overflowing a clock.
const MAX_TIMEOUT_MS: u64 = 24 * 60 * 60 * 1000;

/// One judge and how it is run.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a [[plugins]] table")]
pub struct Plugin {
    /// What decisions and records call it. Unique in a configuration.
    pub name: String,
    /// Where its component comes from.
    pub source: PluginSource,
    /// Files whose contents it is given.
    #[serde(default)]
    pub files: Vec<ConfiguredPath>,
    /// Files that are downloaded for it, and given to it after `files`.
    #[serde(default)]
    pub feeds: Vec<Feed>,
    /// A JSON object that only the plugin understands.
    #[serde(default = "no_settings", deserialize_with = "settings")]
    #[cfg_attr(feature = "schema", schemars(with = "Map<String, Value>"))]
    pub settings: Value,
    /// Whether its answers count.
    #[serde(default)]
    pub mode: Mode,
    /// What happens to a call when it fails.
    #[serde(default)]
    pub on_error: OnError,
    /// Whether an instance may judge more than once.
    #[serde(default)]
    pub isolation: Isolation,
    /// The hash that its component must have, in lower-case hex.
    pub sha256: Option<String>,
    /// The only tools that it judges; none stands for all of them.
    pub tools: Option<ToolGlobs>,
    /// Tools that it does not judge.
    #[serde(default)]
    pub except_tools: ToolGlobs,
    /// Its running time for one judgement; none stands for the runtime's default.
    pub timeout_ms: Option<u64>,
    /// The memory of one instance, in MiB; none stands for the runtime's default.
    pub memory_mb: Option<u64>,
}

/// Where a component comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "String")]
pub enum PluginSource {
    /// Bundled in the binary under this name, which is what follows `builtin:`.
    Builtin(String),
    /// In this file.
    File(PathBuf),
}

/// A path in the configuration.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "String")]
pub struct ConfiguredPath {
    /// As it was written.
    pub spelled: String,
    /// Absolute.
    pub resolved: PathBuf,
}

/// Whether a plugin's answers count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// They decide.
    #[default]
    Enforce,
    /// They are recorded and change nothing.
    Shadow,
}

/// What happens to a call when a plugin gives no usable answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    /// It is denied.
    #[default]
    Deny,
    /// It goes on to the next plugin.
    Allow,
}

/// Whether an instance may judge more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    /// Warm instances are reused.
    #[default]
    Pooled,
    /// Each judgement gets a new one.
    Fresh,
}

impl From<String> for PluginSource {
    fn from(spelled: String) -> Self {
        match spelled.strip_prefix("builtin:") {
            Some(name) => Self::Builtin(name.to_owned()),
            None => Self::File(spelled.into()),
        }
    }
}

impl From<String> for ConfiguredPath {
    fn from(spelled: String) -> Self {
        Self { resolved: PathBuf::from(&spelled), spelled }
    }
}

impl Plugin {
    /// Whether it judges `tool`, named `<upstream>__<tool>`.
    pub fn applies_to(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.matches(tool)) && !self.except_tools.matches(tool)
    }

    fn settle(&mut self, at: &str, source: &Source) -> Result<(), ConfigError> {
        names::check_name(source, &format!("{at}/name"), "a plugin", &self.name)?;
        names::settle_sha256(source, &format!("{at}/sha256"), &mut self.sha256)?;
        if let PluginSource::File(path) = &mut self.source {
            *path = source.resolve(&format!("{at}/source"), path)?;
        }
        for (index, file) in self.files.iter_mut().enumerate() {
            file.resolved = source.resolve(&format!("{at}/files/{index}"), &file.resolved)?;
        }
        feed::check(&self.feeds, self.files.iter().map(|file| file.spelled.as_str()), at, source)?;
        if self.tools.as_ref().is_some_and(|tools| tools.iter().len() == 0) {
            return Err(source
                .error(&format!("{at}/tools"), "with `tools = []` this plugin would judge nothing")
                .with_help("leave `tools` out to judge every tool"));
        }
        for (key, value, most) in
            [("timeout_ms", self.timeout_ms, MAX_TIMEOUT_MS), ("memory_mb", self.memory_mb, MAX_MEMORY_MB)]
        {
            value.map_or(Ok(()), |value| names::check_count(source, at, key, value, most))?;
        }
        Ok(())
    }
}

pub(super) fn settle(plugins: &mut [Plugin], source: &Source) -> Result<(), ConfigError> {
    let mut names = HashSet::new();
    for (index, plugin) in plugins.iter_mut().enumerate() {
        let at = format!("/plugins/{index}");
        plugin.settle(&at, source)?;
        if !names.insert(plugin.name.as_str()) {
            return Err(source
                .error(&format!("{at}/name"), format!("two plugins are named `{}`", plugin.name))
                .with_help("rename one, so that decisions can tell them apart"));
        }
    }
    Ok(())
}

fn no_settings() -> Value {
    Value::Object(Map::new())
}

fn settings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    to_json(toml::Value::Table(toml::Table::deserialize(deserializer)?))
        .ok_or_else(|| serde::de::Error::custom("a setting cannot be `inf` or `nan`; write a finite number"))
}

/// Dates become their text. None if a number has no JSON form.
pub(super) fn to_json(value: toml::Value) -> Option<Value> {
    Some(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => serde_json::Number::from_f64(number)?.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect::<Option<_>>()?,
        toml::Value::Table(table) => Value::Object(
            table.into_iter().map(|(key, value)| Some((key, to_json(value)?))).collect::<Option<_>>()?,
        ),
    })
}

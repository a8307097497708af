//! A policy's test cases: calls and results with the decisions that they must get.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ConfigError, Source, check_version, plugin};
use crate::{Operation, Outcome, reason};

/// Enough to use up any budget worth testing, and quick enough for every reload.
const MAX_REPEATS: u32 = 10_000;

/// The cases in one file.
#[derive(Clone, Debug)]
pub struct Cases {
    /// In the file's order. The one at index N is at `/case/N`.
    pub cases: Vec<Case>,
    /// The text that they came from, for pointing at it.
    pub source: Source,
}

/// One call, or one result, in a run of its own.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[case]] table")]
pub struct Case {
    /// What it shows.
    pub name: String,
    /// Who calls. May be left out if there is one agent, or for a person in `groups`.
    pub agent: Option<String>,
    /// The groups of the person who calls, or who handed the work down.
    pub groups: Option<Vec<String>>,
    /// Who handed the work down to that agent, first to last.
    #[serde(default)]
    pub delegated_by: Vec<String>,
    /// `<upstream>__<tool>`.
    pub tool: String,
    /// What the tool says that it does. A configured operation wins.
    pub operation: Option<Operation>,
    /// A JSON object.
    #[serde(default, deserialize_with = "json")]
    pub arguments: Option<Value>,
    /// If given, this is judged and not the call.
    #[serde(default, deserialize_with = "json")]
    pub result: Option<Value>,
    /// What the run has gathered already.
    #[serde(default)]
    pub labels: Vec<String>,
    /// How many times the same call is made, and must be allowed, before the one that is checked.
    #[serde(default)]
    pub after: u32,
    /// What must happen.
    pub expect: Expectation,
}

/// What must happen. Only what is given is checked.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `verdict`")]
pub struct Expectation {
    /// The decision's verdict.
    pub verdict: Outcome,
    /// Its reason; for an allow, an alert's.
    pub reason: Option<String>,
    /// The plugin that decided; for an allow, one that alerted, redacted or named a rule.
    pub plugin: Option<String>,
    /// That plugin's rule.
    pub rule: Option<String>,
    /// The result as the agent gets it.
    #[serde(default, deserialize_with = "json")]
    pub result: Option<Value>,
    /// All the labels that the run gains.
    pub labels: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: Option<i64>,
    #[serde(default)]
    case: Vec<Case>,
}

fn json<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    let value = plugin::to_json(toml::Value::deserialize(deserializer)?);
    value
        .map(Some)
        .ok_or_else(|| serde::de::Error::custom("JSON has no `inf` or `nan`; write a finite number"))
}

impl Source {
    /// Reads a TOML file that has our `version` key, with errors that point into it.
    pub fn read<T: DeserializeOwned>(path: &Path, text: &str) -> Result<(Self, T), ConfigError> {
        let (source, table) = Self::parse(path, text)?;
        check_version(&source, table.get_ref())?;
        let value =
            T::deserialize(toml::de::Deserializer::from(table)).map_err(|error| source.toml_error(&error))?;
        Ok((source, value))
    }
}

impl Cases {
    /// Where the cases of the configuration `NAME.toml` are: `NAME.cases.toml`.
    pub fn beside(configuration: &Path) -> PathBuf {
        configuration.with_extension("cases.toml")
    }

    /// Reads `text` as the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Self, ConfigError> {
        let (source, Written { case, .. }) = Source::read(path, text)?;
        Self::new(case, source)
    }

    /// Checks cases that were read from the `case` array of `source`.
    pub fn new(cases: Vec<Case>, source: Source) -> Result<Self, ConfigError> {
        for (index, Case { expect, after, result, .. }) in cases.iter().enumerate() {
            let error = |key: &str, cause: &str| source.error(&format!("/case/{index}/{key}"), cause);
            if expect.verdict != Outcome::Allow && expect.plugin.is_none() && expect.reason.is_none() {
                return Err(error("expect", "this case would pass on a refusal for any reason at all")
                    .with_help(format!(
                        "add the `plugin` and `rule` that decide, or a `reason` such as \"{}\"",
                        reason::NOT_GRANTED
                    )));
            }
            if expect.result.is_some() && result.is_none() {
                return Err(error("expect/result", "this case expects a result and gives none")
                    .with_help("add `result`, with what the tool answers"));
            }
            if *after > MAX_REPEATS {
                return Err(error("after", "this case repeats too often for every reload to run it")
                    .with_help(format!("write at most {MAX_REPEATS}")));
            }
        }
        Ok(Self { cases, source })
    }
}

//! A plugin's file of cases, and the configuration that it stands for.

use std::collections::BTreeMap;
use std::path::{self, Path};

use serde::Deserialize;
use serde_json::json;
use toml::Table;
use wardpost_model::config::{Agent, Case, Cases, Config, ConfigError, Source};
use wardpost_model::logistics::{Problem, Shipment};

use crate::failure::Failure;
use crate::plugin::source;

pub(super) struct CaseFile {
    pub(super) cases: Cases,
    pub(super) allocations: Vec<Allocation>,
    name: Option<String>,
    files: Vec<String>,
    settings: Table,
    agents: Option<Table>,
}

/// A problem, and what an allocator must ship, in any order.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an [[allocation]] table")]
pub(super) struct Allocation {
    pub(super) name: String,
    pub(super) problem: Problem,
    pub(super) shipments: Vec<Shipment>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RawCaseFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    name: Option<String>,
    files: Vec<String>,
    settings: Table,
    /// Read here for errors that point into this file, and again as [`Untyped`] to be passed on.
    #[serde(rename = "agents")]
    _agents: BTreeMap<String, Agent>,
    case: Vec<Case>,
    allocation: Vec<Allocation>,
}

#[derive(Deserialize)]
struct Untyped {
    agents: Option<Table>,
}

impl CaseFile {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let bytes = source::read(path)
            .map_err(|cause| Failure::input(format!("{cause}; name a file of cases with --cases")))?;
        let text =
            str::from_utf8(&bytes).map_err(|_| Failure::input(format!("{} is not UTF-8", path.display())))?;
        let path = path::absolute(path).map_err(Failure::input)?;
        let (source, RawCaseFile { name, files, settings, case, allocation, .. }) =
            Source::read(&path, text)?;
        let (_, Untyped { agents }) = Source::read(&path, text)?;
        if case.is_empty() && allocation.is_empty() {
            let error = source.error("", "there are no cases, so nothing would be tested");
            return Err(error.with_help("add a [[case]], or for an allocator an [[allocation]]").into());
        }
        Ok(Self { cases: Cases::new(case, source)?, allocations: allocation, name, files, settings, agents })
    }

    /// A configuration with this one plugin. It is checked as if it stood where the cases do.
    pub(super) fn configuration(&self, default_name: &str, component: &Path) -> Result<Config, Failure> {
        let source = &self.cases.source;
        let files: Vec<_> =
            self.files.iter().map(|file| source.folder().join(file).to_string_lossy().into_owned()).collect();
        let plugin = json!({
            "name": self.name.as_deref().unwrap_or(default_name),
            "source": component.to_string_lossy(),
            "files": files,
        });
        let mut plugin = Table::try_from(plugin).map_err(Failure::job)?;
        plugin.insert("settings".into(), self.settings.clone().into());
        let agents = self.agents.clone().unwrap_or_else(|| toml::toml! { local = { may_call = ["*"] } });
        let whole =
            Table::from_iter([("agents".into(), agents.into()), ("plugins".into(), vec![plugin].into())]);
        Config::parse(source.path(), &whole.to_string()).map_err(|error| self.config_failure(&error))
    }

    /// Reports an error in the generated configuration against the file of cases, since the former has no lines that
    /// the user could look at.
    pub(super) fn config_failure(&self, error: &ConfigError) -> Failure {
        Failure::input(format!("{}: {}", self.cases.source.path().display(), error.cause()))
    }
}

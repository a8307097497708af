//! A real component, set up as a gateway would for a file of cases.

mod case;
mod file;

use std::fs;
use std::path::PathBuf;

use wardpost_generation::{Configuration, Generation, Options, Purpose};
use wardpost_model::config::{self, Source};
use wardpost_runtime::{Component, DataFile, Interface, LoadError, Plugin, Setup};

use super::source::{self, LoadedComponent};
use crate::failure::Failure;
use case::{CaseKind, TestCase};
use file::CaseFile;

/// A project's cases.
pub(super) const CASES: &str = "cases.toml";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A project to build, a .wasm file, or builtin:NAME
    #[arg(default_value = ".")]
    source: PathBuf,
    /// The cases [default: a project's cases.toml]
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
}

/// A file of cases, and the running plugin that they test.
pub(super) struct Suite {
    file: CaseFile,
    plugin: Plugin,
    /// None if there are only allocations.
    generation: Option<Generation>,
}

impl Suite {
    pub(super) async fn open(Arguments { source, cases }: &Arguments) -> Result<Self, Failure> {
        let cases =
            cases.clone().or_else(|| source.is_dir().then(|| source.join(CASES))).ok_or_else(|| {
                Failure::input(format!(
                    "{} is not a project's folder; name its cases with --cases",
                    source.display()
                ))
            })?;
        let file = CaseFile::read(&cases)?;
        let LoadedComponent { name, bytes, component } =
            LoadedComponent::open(&source::runtime()?, source).await?;
        check_interfaces(&file, component.interfaces())?;

        let copy = tempfile::NamedTempFile::new().and_then(|copy| fs::write(&copy, &bytes).map(|()| copy));
        let copy = copy.map_err(|error| Failure::job(format!("cannot write a temporary file: {error}")))?;
        let config = file.configuration(&name, copy.path())?;
        let plugin = start(component, &config.plugins[0], &file.cases.source).await?;
        let mut generation = None;
        if !file.cases.cases.is_empty() {
            let configuration = Configuration::Default(config.source.text().to_owned());
            let loaded = Generation::load(Options { configuration, purpose: Purpose::Inspect }).await;
            generation = Some(loaded.map_err(|error| match error {
                wardpost_generation::LoadError::Config(error) => file.config_failure(&error),
                error => error.into(),
            })?);
        }
        Ok(Self { file, plugin, generation })
    }

    pub(super) fn plugin(&self) -> &Plugin {
        &self.plugin
    }

    pub(super) fn cases(&self) -> Vec<TestCase<'_>> {
        let at = |table, index| self.file.cases.source.location(&format!("/{table}/{index}"));
        let mut cases = Vec::new();
        if let Some(generation) = &self.generation {
            cases.extend(self.file.cases.cases.iter().enumerate().map(|(index, case)| TestCase {
                name: &case.name,
                location: at("case", index),
                kind: CaseKind::Judge(generation.policy(), case),
            }));
        }
        cases.extend(self.file.allocations.iter().enumerate().map(|(index, allocation)| TestCase {
            name: &allocation.name,
            location: at("allocation", index),
            kind: CaseKind::Allocate(&self.plugin, allocation),
        }));
        cases
    }
}

fn check_interfaces(file: &CaseFile, interfaces: &[Interface]) -> Result<(), Failure> {
    let error = |at, cause| Err(file.cases.source.error(at, cause).into());
    if !file.cases.cases.is_empty() && interfaces == [Interface::Allocator] {
        return error(
            "/case/0",
            "this plugin is an allocator, which judges no calls; write an [[allocation]]",
        );
    }
    if !file.allocations.is_empty() && !interfaces.contains(&Interface::Allocator) {
        return error("/allocation/0", "this plugin is not an allocator; write a [[case]]");
    }
    Ok(())
}

/// Starts the plugin alone. A generation takes no allocator, and would not point at the line of `cases` that a plugin
/// rejects.
async fn start(component: Component, entry: &config::Plugin, cases: &Source) -> Result<Plugin, Failure> {
    let mut files = Vec::new();
    for (index, file) in entry.files.iter().enumerate() {
        let contents =
            source::read(&file.resolved).map_err(|cause| cases.error(&format!("/files/{index}"), cause))?;
        files.push(DataFile { name: file.spelled.clone(), contents: contents.into() });
    }
    let (name, settings) = (entry.name.clone(), entry.settings.to_string());
    let setup = Setup { name, settings, files, timeout: Setup::TIMEOUT, memory: Setup::MEMORY, fresh: false };
    let plugin = Plugin::start(component, setup).await.map_err(|error| match error {
        LoadError::Rejected { message, setting, offset } => {
            cases.error_inside(&format!("/settings{setting}"), offset, message).into()
        }
        error => Failure::job(format!("plugin `{}`: {error}", entry.name)),
    })?;
    plugin.ready().warnings.iter().for_each(|warning| tracing::warn!("plugin `{}`: {warning}", entry.name));
    Ok(plugin)
}

//! Loads the configured plugins, and points at the configuration when one will not load.

use std::time::Duration;

use futures_util::future::join_all;
use wardpost_feeds::{Subscription, unpack};
use wardpost_model::config::{self, Config, ConfigError, Isolation, PluginSource, nearest};
use wardpost_model::{HashedFile, sha256_hex};
use wardpost_runtime::{DataFile, Interface, LoadError, Plugin, Runtime, Setup, builtin, builtin_names};

use crate::inputs::Inputs;

/// One `[[plugins]]` table and its place in the file.
struct PluginEntry<'a> {
    config: &'a Config,
    index: usize,
    plugin: &'a config::Plugin,
}

enum Code {
    Bundled(&'static [u8]),
    Read(HashedFile),
}

impl AsRef<[u8]> for Code {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Bundled(bytes) => bytes,
            Self::Read(file) => &file.contents,
        }
    }
}

pub(crate) async fn load(
    config: &Config,
    runtime: &Runtime,
    inputs: &mut Inputs,
    copies: &[(&Subscription, HashedFile)],
    known: &[&Plugin],
) -> Result<Vec<Plugin>, ConfigError> {
    let mut starts = Vec::new();
    for (index, plugin) in config.plugins.iter().enumerate() {
        let entry = PluginEntry { config, index, plugin };
        let (code, setup) = (entry.code(inputs).await?, entry.setup(inputs, copies).await?);
        starts.push(entry.start(runtime, code, setup, known));
    }
    let plugins = join_all(starts).await.into_iter().collect::<Result<Vec<_>, _>>()?;
    for (index, plugin) in plugins.iter().enumerate() {
        for (at, group) in &plugin.ready().diagnostics.groups {
            config::check_group(
                &config.groups,
                group,
                &format!("/plugins/{index}/settings{at}"),
                &config.source,
            )?;
        }
    }
    Ok(plugins)
}

impl PluginEntry<'_> {
    fn error(&self, key: &str, message: impl std::fmt::Display) -> ConfigError {
        let pointer = format!("/plugins/{}/{key}", self.index);
        self.config.source.error(&pointer, format!("plugin `{}`: {message}", self.plugin.name))
    }

    async fn code(&self, inputs: &mut Inputs) -> Result<Code, ConfigError> {
        match &self.plugin.source {
            PluginSource::Builtin(name) => builtin(name).map(Code::Bundled).ok_or_else(|| {
                self.error("source", format!("there is no bundled plugin `{name}`")).with_help(match nearest(
                    name,
                    builtin_names(),
                ) {
                    Some(near) => format!("did you mean `builtin:{near}`?"),
                    None => {
                        format!("the bundled ones are {}", builtin_names().collect::<Vec<_>>().join(", "))
                    }
                })
            }),
            PluginSource::File(path) => inputs.read(path).await.map(Code::Read).map_err(|cause| {
                self.error("source", format!("cannot read {}: {cause}", path.display()))
                    .with_help("give the path of a .wasm component, or `builtin:NAME`")
            }),
        }
    }

    async fn setup(
        &self,
        inputs: &mut Inputs,
        copies: &[(&Subscription, HashedFile)],
    ) -> Result<Setup, ConfigError> {
        let mut files = Vec::new();
        for (index, file) in self.plugin.files.iter().enumerate() {
            let read = inputs.read(&file.resolved).await.map_err(|cause| {
                self.error(
                    &format!("files/{index}"),
                    format!("cannot read {}: {cause}", file.resolved.display()),
                )
                .with_help("paths are relative to the configuration")
            })?;
            files.push(DataFile { name: file.spelled.clone(), contents: read.contents });
        }
        for (subscription, file) in copies.iter().filter(|(it, _)| it.plugin == self.plugin.name) {
            files.push(DataFile { name: subscription.feed.name.clone(), contents: file.contents.clone() });
        }
        Ok(Setup {
            name: self.plugin.name.clone(),
            settings: self.plugin.settings.to_string(),
            files,
            timeout: self.plugin.timeout_ms.map_or(Setup::TIMEOUT, Duration::from_millis),
            memory: self.plugin.memory_mb.map_or(Setup::MEMORY, |mebibytes| (mebibytes as usize) << 20),
            fresh: self.plugin.isolation == Isolation::Fresh,
        })
    }

    async fn start(
        self,
        runtime: &Runtime,
        code: Code,
        setup: Setup,
        known: &[&Plugin],
    ) -> Result<Plugin, ConfigError> {
        let sha256 = match &code {
            Code::Bundled(bytes) => sha256_hex(bytes),
            Code::Read(file) => file.sha256.clone(),
        };
        if self.plugin.sha256.as_ref().is_some_and(|pinned| *pinned != sha256) {
            return Err(self
                .error("sha256", format!("its component has the hash {sha256}, not the pinned one"))
                .with_help("put the pinned component back, or pin this hash if you trust it"));
        }
        let mut same_code = known.iter().copied().filter(|plugin| plugin.component().sha256() == sha256);
        let component = match same_code.clone().next() {
            Some(plugin) => plugin.component().clone(),
            None => runtime.compile(code).await.map_err(|error| self.refused(error))?,
        };
        let setup = unpack(&component, setup).await.map_err(|cause| self.error("files", cause))?;
        if let Some(unchanged) = same_code.find(|plugin| *plugin.setup() == setup) {
            return Ok(unchanged.clone());
        }
        if component.interfaces() == [Interface::Allocator] {
            return Err(self
                .error("source", "it is an allocator, which judges no calls")
                .with_help("remove it from [[plugins]], and name it as `allocator` in [crisis]"));
        }
        Plugin::start(component, setup).await.map_err(|error| self.refused(error))
    }

    fn refused(&self, error: LoadError) -> ConfigError {
        match (error, &self.plugin.source) {
            (LoadError::Rejected { message, setting, offset }, _) => {
                let at = format!("/plugins/{}/settings{setting}", self.index);
                self.config.source.error_inside(
                    &at,
                    offset,
                    format!("plugin `{}`: {message}", self.plugin.name),
                )
            }
            (error, PluginSource::File(path)) => self
                .error("source", format!("cannot load {}: {error}", path.display()))
                .with_help("put a working component there"),
            (error, PluginSource::Builtin(_)) => self.error("source", error),
        }
    }
}

//! Finds the component that a command is pointed at.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use wardpost_runtime::{Component, Runtime, builtin, builtin_names};

use super::{cargo, name};
use crate::failure::Failure;

/// Ten times a component that carries a Python interpreter.
const MAX_BYTES: u64 = 256 << 20;

/// A component that fits the plugin contract.
pub(super) struct LoadedComponent {
    /// What a configuration would most likely call it.
    pub(super) name: String,
    pub(super) bytes: Arc<[u8]>,
    pub(super) component: Component,
}

impl LoadedComponent {
    /// Loads `source`, which is `builtin:NAME`, a file, or a project to build.
    pub(super) async fn open(runtime: &Runtime, source: &Path) -> Result<Self, Failure> {
        if source.is_dir() {
            return Self::build(runtime, source).await;
        }
        let spelled = source.to_string_lossy();
        let (name, bytes): (_, Arc<[u8]>) = match spelled.strip_prefix("builtin:") {
            Some(name) => (name.to_owned(), bundled(&spelled)?.into()),
            None => (name::from(source.file_stem()), read(source).map_err(Failure::Input)?.into()),
        };
        let refused = |error| Failure::input(format!("cannot load {spelled}: {error}"));
        Ok(Self { name, component: runtime.compile(Arc::clone(&bytes)).await.map_err(refused)?, bytes })
    }

    /// Builds a project. It leaves the project's own `.wasm` alone, which a gateway may be watching.
    pub(super) async fn build(runtime: &Runtime, project: &Path) -> Result<Self, Failure> {
        let module = cargo::build(project).await?;
        let refused = |cause| Failure::job(format!("{} builds, but {cause}", project.display()));
        let code = read(&module).map_err(Failure::Job)?;
        let bytes: Arc<[u8]> = wit_component::ComponentEncoder::default()
            .validate(true)
            .module(&code)
            .and_then(|mut encoder| encoder.encode())
            .map_err(|error| refused(format!("cannot become a component: {error:#}")))?
            .into();
        let component = runtime.compile(Arc::clone(&bytes)).await.map_err(|error| {
            refused(format!("does not load: {error}; a plugin names its type in `wardpost_sdk::export!`"))
        })?;
        Ok(Self { name: name::from(module.file_stem()), bytes, component })
    }
}

pub(super) fn bundled(source: &str) -> Result<&'static [u8], Failure> {
    source.strip_prefix("builtin:").and_then(builtin).ok_or_else(|| {
        let bundled: Vec<String> = builtin_names().map(|name| format!("builtin:{name}")).collect();
        Failure::input(format!("`{source}` is not a bundled plugin; they are {}", bundled.join(", ")))
    })
}

/// Reads a regular file of bounded size. It refuses what would never end, such as a pipe.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, String> {
    let contents = match path.metadata() {
        Ok(found) if !found.is_file() => Err("it is not a regular file".to_owned()),
        Ok(found) if found.len() > MAX_BYTES => Err(format!("it is larger than {} MiB", MAX_BYTES >> 20)),
        _ => fs::read(path).map_err(|error| error.to_string()),
    };
    contents.map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}

/// Creates a plugin runtime that shares the gateways' cache, so they need not compile again what was checked here.
pub(super) fn runtime() -> Result<Runtime, Failure> {
    Runtime::new(wardpost_generation::cache_folder()?).map_err(Failure::job)
}

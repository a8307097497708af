//! Loads an allocator, for a generation or for a crisis command.

use std::sync::Arc;

use wardpost_model::config::{Config, ConfigError, PluginSource};
use wardpost_model::{printable, sha256_hex};
use wardpost_runtime::{Interface, Plugin, Runtime, Setup, builtin, builtin_names};

use crate::folders::cache_folder;
use crate::inputs::Inputs;

/// The plugin name of the allocator that `[crisis]` names.
const CONFIGURED_NAME: &str = "allocator";

/// The bundled allocators' names start with this.
const BUNDLED_PREFIX: &str = "allocator-";

/// An allocator's memory limit: some 250 bytes for each lane of the largest problem.
const MEMORY: usize = 512 << 20;

/// The component is missing, or is not an allocator.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the allocator {name}: {}", printable(cause))]
pub struct AllocatorError {
    name: String,
    cause: String,
}

/// Loads an allocator outside any generation. The plugin is named after its source.
pub async fn load_allocator(source: &PluginSource) -> Result<Plugin, AllocatorError> {
    let name = source_name(source);
    let loaded = async {
        let cache = cache_folder().map_err(|error| error.to_string())?;
        let runtime = Runtime::new(cache).map_err(|error| error.to_string())?;
        load(&runtime, source, &name, &mut Inputs::default(), None).await
    };
    let loaded = loaded.await;
    loaded.map_err(|cause| AllocatorError { name, cause })
}

/// Loads the allocator that `[crisis]` names, if any. `known` is reused if its component has not changed.
pub(crate) async fn load_configured(
    config: &Config,
    runtime: &Runtime,
    inputs: &mut Inputs,
    known: Option<&Plugin>,
) -> Result<Option<Plugin>, ConfigError> {
    let Some(source) = &config.crisis.allocator else { return Ok(None) };
    load(runtime, source, CONFIGURED_NAME, inputs, known).await.map(Some).map_err(|cause| {
        let error = AllocatorError { name: source_name(source), cause };
        config
            .source
            .error("/crisis/allocator", error.to_string())
            .with_help("try `builtin:allocator-optimal`")
    })
}

async fn load(
    runtime: &Runtime,
    source: &PluginSource,
    name: &str,
    inputs: &mut Inputs,
    known: Option<&Plugin>,
) -> Result<Plugin, String> {
    let code: Arc<[u8]> = match source {
        PluginSource::Builtin(name) => bundled(name)?.into(),
        PluginSource::File(path) => {
            let advise = |error| format!("{error}; give the path of a .wasm component, or `builtin:NAME`");
            inputs.read(path).await.map_err(advise)?.contents
        }
    };
    if let Some(unchanged) = known.filter(|known| known.component().sha256() == sha256_hex(&code)) {
        return Ok(unchanged.clone());
    }
    let component = runtime.compile(code).await.map_err(|error| error.to_string())?;
    if !component.interfaces().contains(&Interface::Allocator) {
        return Err("it is a plugin, but not an allocator".into());
    }
    let (name, settings, files) = (name.to_owned(), "{}".into(), Vec::new());
    let setup = Setup { name, settings, files, timeout: Setup::TIMEOUT, memory: MEMORY, fresh: false };
    Plugin::start(component, setup).await.map_err(|error| error.to_string())
}

fn bundled(name: &str) -> Result<&'static [u8], String> {
    builtin(name).ok_or_else(|| {
        let allocators = builtin_names().filter(|name| name.starts_with(BUNDLED_PREFIX));
        let sources: Vec<_> = allocators.map(|name| format!("builtin:{name}")).collect();
        format!("the bundled ones are {}", sources.join(" and "))
    })
}

fn source_name(source: &PluginSource) -> String {
    match source {
        PluginSource::Builtin(name) => format!("builtin:{name}"),
        PluginSource::File(path) => path.display().to_string(),
    }
}

//! Runs an allocator component on a problem, and checks the plan that it returns.

mod optimality;
mod plan;
mod problem;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use wardpost_model::config::PluginSource;
use wardpost_model::logistics::{Plan, Problem};
use wardpost_model::printable;
use wardpost_runtime::{Interface, Plugin, Runtime, Setup, builtin, builtin_names};

pub(crate) use problem::{MAX_DEPOTS, MAX_RESOURCES};

/// The bundled allocators' names start with this.
const BUNDLED_PREFIX: &str = "allocator-";

/// The size limit of an allocator's file: ten times a component that carries a Python interpreter.
const MAX_COMPONENT_BYTES: u64 = 256 << 20;

/// An allocator's memory limit: some 250 bytes for each lane of the largest problem.
const MEMORY: usize = 512 << 20;

/// A running allocator component.
#[derive(Clone)]
pub struct Allocator {
    plugin: Plugin,
}

/// An allocator's answer, which the host has checked.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// The plan. Its shipments are sorted, none is empty, and no two share a lane and a resource.
    pub plan: Plan,
    /// Whether no plan is fairer, and none as fair travels fewer unit-km.
    pub is_optimal: bool,
}

/// An error in loading or running an allocator.
#[derive(Debug, thiserror::Error)]
pub enum AllocationError {
    /// The component is missing, or is not an allocator.
    #[error("cannot load the allocator {name}: {cause}")]
    Load {
        /// The allocator's source.
        name: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The problem contradicts itself or is too large.
    #[error("the problem cannot be solved: {0}")]
    Problem(String),
    /// The allocator trapped, timed out or returned an error.
    #[error("the allocator {name} failed: {cause}")]
    Failed {
        /// The allocator's source.
        name: String,
        /// How it failed.
        cause: String,
    },
    /// The allocator's plan cannot be carried out.
    #[error("the plan of the allocator {name} is refused: {cause}")]
    Refused {
        /// The allocator's source.
        name: String,
        /// The first fault.
        cause: String,
    },
}

impl Allocator {
    /// Reads, compiles and starts the component.
    pub async fn load(source: &PluginSource) -> Result<Self, AllocationError> {
        let name = match source {
            PluginSource::Builtin(name) => format!("builtin:{name}"),
            PluginSource::File(path) => path.display().to_string(),
        };
        let started = async {
            let cache = wardpost_generation::cache_folder().map_err(|error| error.to_string())?;
            let runtime = Runtime::new(cache).map_err(|error| error.to_string())?;
            Self::start(&runtime, source, name.clone()).await
        };
        let started = started.await;
        started.map_err(|cause| AllocationError::Load { name, cause: printable(&cause) })
    }

    async fn start(runtime: &Runtime, source: &PluginSource, name: String) -> Result<Self, String> {
        let component = match source {
            PluginSource::Builtin(name) => runtime.compile(bundled(name)?).await,
            PluginSource::File(path) => runtime.compile(read(path).await?).await,
        };
        let component = component.map_err(|error| error.to_string())?;
        if !component.interfaces().contains(&Interface::Allocator) {
            return Err("it is a plugin, but not an allocator".into());
        }
        let (settings, files) = ("{}".into(), Vec::new());
        let setup = Setup { name, settings, files, timeout: Setup::TIMEOUT, memory: MEMORY, fresh: false };
        Ok(Self { plugin: Plugin::start(component, setup).await.map_err(|error| error.to_string())? })
    }

    /// Its source: `builtin:NAME` or a path.
    pub fn name(&self) -> &str {
        &self.plugin.setup().name
    }

    /// The hash of its component, in hex.
    pub fn sha256(&self) -> &str {
        self.plugin.component().sha256()
    }

    /// Checks the problem, asks for a plan, and checks that.
    pub async fn solve(&self, problem: Arc<Problem>) -> Result<Allocation, AllocationError> {
        let name = || self.name().to_owned();
        let failed = |cause: String| AllocationError::Failed { name: name(), cause: printable(&cause) };
        let lanes = problem::check(&problem).map_err(AllocationError::Problem)?;
        let plan = self.plugin.allocate(Arc::clone(&problem)).await.map_err(|it| failed(it.to_string()))?;
        let checked = tokio::task::spawn_blocking(move || {
            let plan = plan::check(&problem, &lanes, plan)?;
            Ok(Allocation { is_optimal: optimality::is_optimal(&problem, &lanes, &plan.shipments), plan })
        });
        let checked = checked.await.map_err(|error| failed(error.to_string()))?;
        checked.map_err(|cause| AllocationError::Refused { name: name(), cause })
    }
}

fn bundled(name: &str) -> Result<&'static [u8], String> {
    builtin(name).ok_or_else(|| {
        let allocators = builtin_names().filter(|name| name.starts_with(BUNDLED_PREFIX));
        let sources: Vec<_> = allocators.map(|name| format!("builtin:{name}")).collect();
        format!("the bundled ones are {}", sources.join(" and "))
    })
}

/// Reads a component's file. Only a regular file is accepted, because reading a pipe might never end.
async fn read(path: &Path) -> Result<Vec<u8>, String> {
    match tokio::fs::metadata(path).await {
        Ok(found) if !found.is_file() => Err("it is not a regular file".into()),
        Ok(found) if found.len() > MAX_COMPONENT_BYTES => {
            Err(format!("it is larger than {} MiB", MAX_COMPONENT_BYTES >> 20))
        }
        _ => tokio::fs::read(path)
            .await
            .map_err(|error| format!("{error}; give the path of a .wasm component, or `builtin:NAME`")),
    }
}

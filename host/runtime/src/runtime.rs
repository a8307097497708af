//! The crate's entry point, which compiles components.

use std::path::PathBuf;
use std::sync::Arc;

use crate::component::Component;
use crate::engine::Engine;
use crate::error::LoadError;

/// A handle to the WebAssembly engine, which compiles components and runs their instances. Clones share the engine.
#[derive(Clone)]
pub struct Runtime(Arc<Engine>);

impl Runtime {
    /// Starts an engine that keeps compiled code in `cache_folder`. That is native code, so only this user may be able
    /// to write to the folder.
    pub fn new(cache_folder: PathBuf) -> Result<Self, LoadError> {
        let engine = Engine::start(cache_folder).map_err(|error| LoadError::Engine(format!("{error:#}")))?;
        Ok(Self(Arc::new(engine)))
    }

    /// Compiles `bytes`, or loads them from the cache, away from the threads that serve requests.
    pub async fn compile(&self, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Component, LoadError> {
        let engine = Arc::clone(&self.0);
        tokio::task::spawn_blocking(move || Component::new(engine, bytes.as_ref()))
            .await
            .map_err(|error| LoadError::Engine(error.to_string()))?
    }
}

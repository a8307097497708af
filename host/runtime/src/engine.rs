//! The one wasmtime engine of a process, with its linker, compile cache and limits.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use wasmtime::PoolingAllocationConfig;
use wasmtime::component::{HasSelf, Linker};

use crate::bindings::FullPlugin;
use crate::cache::{Cache, compiler_config};
use crate::deadline::Ticker;
use crate::sandbox::Sandbox;

/// Room for sixteen plugins' full pools. A slot costs address space, not memory.
const INSTANCES: u32 = 512;

/// The state that all components and instances share.
pub(crate) struct Engine {
    pub(crate) wasmtime: wasmtime::Engine,
    pub(crate) linker: Linker<Sandbox>,
    pub(crate) cache: Cache,
    pub(crate) ticker: Ticker,
    /// The linear memory of all live instances, in bytes.
    pub(crate) memory: Arc<AtomicUsize>,
}

impl Engine {
    pub(crate) fn start(cache_folder: PathBuf) -> wasmtime::Result<Self> {
        // An interpreter compiled to a component, such as Python, has dozens of modules and a large table.
        let mut pool = PoolingAllocationConfig::new();
        pool.total_component_instances(INSTANCES)
            .total_memories(INSTANCES)
            .total_stacks(INSTANCES)
            .total_tables(INSTANCES * 4)
            .total_core_instances(INSTANCES * 64)
            .max_memories_per_component(4)
            .max_tables_per_component(32)
            .max_core_instances_per_component(256)
            .table_elements(100_000);

        let engine = wasmtime::Engine::new(compiler_config().allocation_strategy(pool))?;

        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        FullPlugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;

        let (cache, ticker) = (Cache::new(cache_folder, &engine), Ticker::start(engine.weak())?);
        Ok(Self { wasmtime: engine, linker, cache, ticker, memory: Arc::default() })
    }
}

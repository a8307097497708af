//! The data of one instance's wasmtime store: all that its guest can reach, and its memory limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use wardpost_model::Verdict;
use wardpost_model::logistics::Problem;
use wasmtime::component::ResourceTable;
use wasmtime::{Engine, ResourceLimiter, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::diagnostics::Diagnostics;
use crate::error::Failure;
use crate::links::LinkResolver;
use crate::log::PluginLog;
use crate::subject::Subject;

/// The most that a guest may hand over at once: a finding on every line of the largest default message.
const TRANSFER_BYTES: usize = 64 << 20;

/// WASI handles that a guest may hold. It has nothing to open, so a few streams and timers are all it needs.
const HANDLES: usize = 1024;

/// Making random bytes cannot be interrupted; this much takes a few milliseconds.
const RANDOM_BYTES: u64 = 1 << 20;

/// The host's state for one instance.
pub(crate) struct Sandbox {
    pub(crate) log: Arc<PluginLog>,
    pub(crate) invocation: Invocation,
    /// None once the guest is configured.
    pub(crate) diagnostics: Option<Diagnostics>,
    /// The size of the guest's linear memories, in bytes.
    pub(crate) memory: usize,
    memory_limit: usize,
    /// The sum of `memory` over all instances of all plugins.
    total_memory: Arc<AtomicUsize>,
    wasi: WasiCtx,
    handles: ResourceTable,
}

/// The state of one call into the guest, which is cleared when that call ends.
#[derive(Default)]
pub(crate) struct Invocation {
    pub(crate) subject: Option<Subject>,
    pub(crate) problem: Option<Arc<Problem>>,
    /// Whether the guest has called `capacities`.
    pub(crate) has_read_capacities: bool,
    /// How often the guest has called `reserve`.
    pub(crate) reservations: u32,
    /// Created when the guest first asks where a path leads.
    pub(crate) links: Option<LinkResolver>,
    /// What a policy has given to `add-verdict`. None outside a policy's judgement.
    pub(crate) added_verdicts: Option<Vec<Verdict>>,
}

impl Sandbox {
    /// Creates a store whose guest has no files, sockets, environment or stdio.
    pub(crate) fn store(
        engine: &Engine,
        log: Arc<PluginLog>,
        memory_limit: usize,
        total_memory: Arc<AtomicUsize>,
    ) -> Store<Self> {
        let mut wasi = WasiCtx::builder();
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).max_random_size(RANDOM_BYTES);
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(HANDLES);
        let sandbox = Self {
            log,
            invocation: Invocation::default(),
            diagnostics: Some(Diagnostics::default()),
            memory: 0,
            memory_limit,
            total_memory,
            wasi: wasi.build(),
            handles,
        };

        let mut store = Store::new(engine, sandbox);
        store.limiter(|sandbox| sandbox);
        store.set_hostcall_fuel(TRANSFER_BYTES);
        store
    }
}

impl ResourceLimiter for Sandbox {
    /// The limit covers all of an instance's memories together. Passing it traps, so that the error names it.
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        let growth = desired.saturating_sub(current);
        if self.memory.saturating_add(growth) > self.memory_limit {
            return Err(Failure::Memory(self.memory_limit).into());
        }
        self.memory += growth;
        self.total_memory.fetch_add(growth, Ordering::Relaxed);
        Ok(true)
    }

    /// The engine's pool bounds tables.
    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.total_memory.fetch_sub(self.memory, Ordering::Relaxed);
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}

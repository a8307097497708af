//! All that one instance can reach, and how much memory it may have.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wardpost_model::Verdict;
use wardpost_model::logistics::Problem;
use wasmtime::component::ResourceTable;
use wasmtime::{ResourceLimiter, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::imports::{LogAllowance, Subject};
use crate::{Diagnostics, Failure, Links, Runtime};

/// The most that a guest may hand over at once: a finding on every line of the largest default message.
const TRANSFER_BYTES: usize = 64 << 20;

/// WASI handles that a guest may hold. It has nothing to open, so a few streams and timers are all it needs.
const HANDLES: usize = 1024;

/// Making random bytes cannot be interrupted; this much takes a few milliseconds.
const RANDOM_BYTES: u64 = 1 << 20;

pub(crate) struct Sandbox {
    pub(crate) name: Arc<str>,
    pub(crate) log: Arc<LogAllowance>,
    /// What is being judged, if anything is.
    pub(crate) subject: Option<Subject>,
    pub(crate) problem: Option<Arc<Problem>>,
    /// How often this judgement has called `reserve`.
    pub(crate) reservations: u32,
    /// What this judgement has seen of the file system.
    pub(crate) links: Option<Links>,
    /// What a policy has given to `add-verdict`. None outside a policy's judgement.
    pub(crate) verdicts: Option<Vec<Verdict>>,
    /// None once the guest is configured.
    pub(crate) diagnostics: Option<Diagnostics>,
    pub(crate) memory: usize,
    memory_limit: usize,
    runtime: Runtime,
    wasi: WasiCtx,
    handles: ResourceTable,
}

impl Sandbox {
    /// A store whose guest has no files, sockets, environment or stdio, and sets `yielded` when a turn ends.
    pub(crate) fn store(
        runtime: &Runtime,
        name: Arc<str>,
        log: Arc<LogAllowance>,
        memory_limit: usize,
        yielded: Arc<AtomicBool>,
    ) -> Store<Self> {
        let mut wasi = WasiCtx::builder();
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).max_random_size(RANDOM_BYTES);
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(HANDLES);
        let sandbox = Self {
            name,
            log,
            subject: None,
            problem: None,
            reservations: 0,
            links: None,
            verdicts: None,
            diagnostics: Some(Diagnostics::default()),
            memory: 0,
            memory_limit,
            runtime: runtime.clone(),
            wasi: wasi.build(),
            handles,
        };

        let mut store = Store::new(&runtime.0.engine, sandbox);
        store.limiter(|sandbox| sandbox);
        store.set_hostcall_fuel(TRANSFER_BYTES);
        store.epoch_deadline_callback(move |store| {
            yielded.store(true, Ordering::Relaxed);
            let runtime = store.data().runtime.clone();
            // Tokio's own yield lets it look at sockets before this guest's next turn.
            let turn = async move {
                tokio::task::yield_now().await;
                runtime.0.ticker.keep_ticking();
            };
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(turn)))
        });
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
        self.runtime.0.memory.fetch_add(growth, Ordering::Relaxed);
        Ok(true)
    }

    /// The engine's pool bounds tables.
    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.runtime.0.memory.fetch_sub(self.memory, Ordering::Relaxed);
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}

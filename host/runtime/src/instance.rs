//! One configured instance of a plugin.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::{Map, Value};
use wardpost_model::cut;
use wasmtime::Store;

use crate::bindings::{allocator, delegation_rules, injection_guard, lifecycle, policy, threat_feed};
use crate::deadline::{self, FIRST_TURN_TICKS};
use crate::imports::LogAllowance;
use crate::sandbox::Sandbox;
use crate::{Component, Diagnostics, LoadError, Runtime, answers};

/// `configure` may parse a large feed; it runs aside, while the previous generation serves.
const CONFIGURE_TIME: Duration = Duration::from_secs(10);

/// A screenful.
const WARNINGS: usize = 32;
const WARNING_BYTES: usize = 1024;

/// How a component is to run.
#[derive(Clone, PartialEq)]
pub struct Setup {
    /// Its configured name.
    pub name: String,
    /// A JSON object.
    pub settings: String,
    /// Its configured files.
    pub files: Vec<DataFile>,
    /// Its time for one judgement, and again for each MiB of input.
    pub timeout: Duration,
    /// The most memory of one instance, in bytes.
    pub memory: usize,
    /// Whether each judgement gets an instance that has seen no other.
    pub fresh: bool,
}

impl Setup {
    /// The default [`Setup::timeout`].
    pub const TIMEOUT: Duration = Duration::from_millis(250);
    /// The default [`Setup::memory`].
    pub const MEMORY: usize = 256 << 20;

    pub(crate) fn time_for(&self, input_bytes: usize) -> Duration {
        self.timeout.saturating_add(self.timeout.mul_f64(input_bytes as f64 / f64::from(1 << 20)))
    }
}

/// A file that is handed to a plugin.
#[derive(Clone, PartialEq)]
pub struct DataFile {
    /// Its path as the configuration spells it.
    pub name: String,
    /// Its bytes.
    pub contents: Arc<[u8]>,
}

/// What a plugin said of itself when it was configured.
#[derive(Clone, Debug)]
pub struct Ready {
    /// Its findings are secrets.
    pub masks: bool,
    /// What the operator should hear.
    pub warnings: Vec<String>,
    /// The tool globs in its settings, each after the JSON Pointer of its place.
    pub tool_patterns: Vec<(String, String)>,
    /// Its rules and labels, and its warnings about single settings.
    pub diagnostics: Diagnostics,
    /// What it loaded.
    pub detail: Map<String, Value>,
}

/// All that it takes to make another instance.
pub(crate) struct Recipe {
    pub(crate) component: Component,
    pub(crate) setup: Setup,
    pub(crate) log: Arc<LogAllowance>,
}

pub(crate) struct Instance {
    pub(crate) cell: Cell,
    pub(crate) exports: Exports,
    /// Its memory once it was configured.
    pub(crate) resting_memory: usize,
}

pub(crate) struct Exports {
    pub(crate) policy: Option<policy::Guest>,
    pub(crate) delegation_rules: Option<delegation_rules::Guest>,
    pub(crate) threat_feed: Option<threat_feed::Guest>,
    pub(crate) injection_guard: Option<injection_guard::Guest>,
    pub(crate) allocator: Option<allocator::Guest>,
}

/// A store, and the clock that its guest runs against.
pub(crate) struct Cell {
    pub(crate) store: Store<Sandbox>,
    yielded: Arc<AtomicBool>,
    runtime: Runtime,
}

impl Cell {
    /// Starts the guest's first turn, and returns what [`deadline::limit`] needs.
    pub(crate) fn enter(&mut self) -> (&mut Store<Sandbox>, &AtomicBool) {
        self.store.set_epoch_deadline(FIRST_TURN_TICKS);
        self.runtime.0.ticker.keep_ticking();
        (&mut self.store, &self.yielded)
    }
}

impl Recipe {
    pub(crate) async fn instantiate(&self) -> Result<(Instance, Ready), LoadError> {
        let (linked, setup) = (&self.component.0, &self.setup);
        let (runtime, yielded) = (linked.runtime.clone(), Arc::new(AtomicBool::new(false)));
        let store = Sandbox::store(
            &runtime,
            setup.name.as_str().into(),
            self.log.clone(),
            setup.memory,
            yielded.clone(),
        );
        let mut cell = Cell { store, yielded, runtime };
        let time = CONFIGURE_TIME + setup.time_for(setup.files.iter().map(|file| file.contents.len()).sum());

        let (store, yielded) = cell.enter();
        let instance = deadline::limit(time, yielded, linked.pre.instantiate_async(&mut *store)).await?;
        let mut load = || -> wasmtime::Result<_> {
            macro_rules! load {
                ($export:ident) => {
                    linked.$export.as_ref().map(|indices| indices.load(&mut *store, &instance)).transpose()?
                };
            }
            let exports = Exports {
                policy: load!(policy),
                delegation_rules: load!(delegation_rules),
                threat_feed: load!(threat_feed),
                injection_guard: load!(injection_guard),
                allocator: load!(allocator),
            };
            Ok((linked.lifecycle.load(&mut *store, &instance)?, exports))
        };
        let (lifecycle, exports) = load().map_err(|error| LoadError::Mismatch(format!("{error:#}")))?;

        let files: Vec<_> = setup
            .files
            .iter()
            .map(|file| lifecycle::File { name: &file.name, contents: &file.contents })
            .collect();
        let (store, yielded) = cell.enter();
        let ready = deadline::limit(time, yielded, lifecycle.call_configure(store, &setup.settings, &files))
            .await?
            .map_err(|rejection| LoadError::Rejected {
                message: cut(&rejection.message, WARNING_BYTES).to_owned(),
                setting: rejection.setting,
            })?;
        let ready = Ready {
            masks: ready.masks,
            warnings: ready
                .warnings
                .iter()
                .take(WARNINGS)
                .map(|text| cut(text, WARNING_BYTES).into())
                .collect(),
            tool_patterns: ready.tool_patterns.into_iter().map(|tools| (tools.setting, tools.glob)).collect(),
            diagnostics: cell.store.data_mut().diagnostics.take().unwrap_or_default(),
            detail: answers::detail(&ready.detail)?,
        };
        Ok((Instance { resting_memory: cell.store.data().memory, cell, exports }, ready))
    }
}

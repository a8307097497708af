//! Creates and configures instances of a plugin.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use wardpost_model::cut;
use wasmtime::Store;

use crate::answers;
use crate::bindings::{allocator, delegation_rules, injection_guard, lifecycle, policy, threat_feed};
use crate::component::Component;
use crate::deadline::Timer;
use crate::error::LoadError;
use crate::hooks::UnusedHooks;
use crate::log::PluginLog;
use crate::sandbox::Sandbox;
use crate::setup::{Ready, Setup};

/// Extra time for `configure`, which may parse a large feed. The previous generation serves meanwhile.
const CONFIGURE_TIME: Duration = Duration::from_secs(10);

/// The most warnings that are kept, which is about a screenful.
const WARNINGS: usize = 32;
const WARNING_BYTES: usize = 1024;

/// Linear memory never shrinks, so an instance that one large message inflated by this much is replaced. Otherwise
/// every plugin would keep its own copy of that message. A new one costs little beside scanning this much.
const SLACK_MEMORY: usize = 4 << 20;

/// Creates instances of one component with one configuration.
pub(crate) struct InstanceFactory {
    pub(crate) component: Component,
    pub(crate) setup: Setup,
    log: Arc<PluginLog>,
}

/// One configured instance of a plugin.
pub(crate) struct Instance {
    pub(crate) store: Store<Sandbox>,
    pub(crate) timer: Timer,
    pub(crate) exports: Exports,
    /// The size of its memory just after it was configured.
    initial_memory: usize,
}

/// The judging interfaces that an instance exports.
pub(crate) struct Exports {
    pub(crate) policy: Option<policy::Guest>,
    pub(crate) delegation_rules: Option<delegation_rules::Guest>,
    pub(crate) threat_feed: Option<threat_feed::Guest>,
    pub(crate) injection_guard: Option<injection_guard::Guest>,
    pub(crate) allocator: Option<allocator::Guest>,
}

impl Instance {
    /// Whether its memory has grown so much that it should be replaced.
    pub(crate) fn is_inflated(&self) -> bool {
        self.store.data().memory > 2 * self.initial_memory + SLACK_MEMORY
    }
}

impl InstanceFactory {
    pub(crate) fn new(component: Component, setup: Setup) -> Self {
        Self { component, log: Arc::new(PluginLog::new(setup.name.clone())), setup }
    }

    /// Instantiates and configures the component. Also returns what the guest said about itself.
    pub(crate) async fn instantiate(&self) -> Result<(Box<Instance>, Ready, UnusedHooks), LoadError> {
        let (linked, setup, engine) = (&self.component.0, &self.setup, &self.component.0.engine);
        let mut store =
            Sandbox::store(&engine.wasmtime, Arc::clone(&self.log), setup.memory, Arc::clone(&engine.memory));
        let timer = Timer::install(&mut store, &engine.ticker);
        let time = CONFIGURE_TIME + setup.time_for(setup.files.iter().map(|file| file.contents.len()).sum());

        timer.start(&mut store);
        let instance = timer.limit(|| time, pin!(linked.pre.instantiate_async(&mut store))).await?;
        let mut load = || -> wasmtime::Result<_> {
            macro_rules! load {
                ($export:ident) => {
                    linked.$export.as_ref().map(|indices| indices.load(&mut store, &instance)).transpose()?
                };
            }
            let exports = Exports {
                policy: load!(policy),
                delegation_rules: load!(delegation_rules),
                threat_feed: load!(threat_feed),
                injection_guard: load!(injection_guard),
                allocator: load!(allocator),
            };
            Ok((linked.lifecycle.load(&mut store, &instance)?, load!(hooks), exports))
        };
        let (lifecycle, hooks, exports) =
            load().map_err(|error| LoadError::Mismatch(format!("{error:#}")))?;

        let files: Vec<_> = setup
            .files
            .iter()
            .map(|file| lifecycle::File { name: &file.name, contents: &file.contents })
            .collect();
        timer.start(&mut store);
        let answer =
            timer.limit(|| time, pin!(lifecycle.call_configure(&mut store, &setup.settings, &files))).await?;
        let diagnostics = store.data_mut().diagnostics.take().unwrap_or_default();
        let ready = answer.map_err(|rejection| LoadError::Rejected {
            message: cut(&rejection.message, WARNING_BYTES).to_owned(),
            setting: rejection.setting,
            offset: diagnostics.rejected_offset,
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
            diagnostics,
            detail: answers::detail(&ready.detail)?,
        };

        let mut unused = UnusedHooks::default();
        if let Some(hooks) = hooks {
            timer.start(&mut store);
            let names = timer.limit(|| setup.timeout, pin!(hooks.call_unused(&mut store))).await?;
            unused = UnusedHooks::from_names(&names);
        }
        Ok((Box::new(Instance { initial_memory: store.data().memory, store, timer, exports }), ready, unused))
    }
}

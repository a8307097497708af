//! What a guest can ask of the host: the call or problem before it, the log and counters.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use wardpost_model::logistics::{Problem, Urgency};
use wardpost_model::{Call, Payload, cut};
use wasmtime::component::Resource;
use wasmtime::{Result, bail, format_err};

use crate::answers;
use crate::bindings::{counters, log, logistics, types};
use crate::sandbox::Sandbox;

/// Enough to debug with, and too little to fill a disk.
const LOG_LINES_PER_SECOND: u32 = 50;
const LOG_LINE_BYTES: usize = 1024;

/// Each reservation is a write to the store.
const RESERVATIONS_PER_JUDGEMENT: u32 = 64;
const COUNTER_KEY_BYTES: usize = 512;

/// Twice the holds that a person is ever shown for one call.
const ADDED_VERDICTS: usize = 64;

/// How long a counter lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// As long as the call's run.
    Run,
    /// This many seconds from its first reservation.
    Seconds(u32),
}

impl Window {
    /// Its length, unless that is the run's.
    pub fn seconds(self) -> Option<u32> {
        match self {
            Self::Run => None,
            Self::Seconds(seconds) => Some(seconds),
        }
    }
}

/// The budgets that one call draws on.
pub trait Counters: Send + Sync {
    /// Takes one from `plugin`'s budget `key`, unless `limit` are taken already.
    fn reserve(
        &self,
        plugin: &str,
        key: &str,
        limit: u64,
        window: Window,
    ) -> BoxFuture<'_, Result<bool, String>>;
}

/// What a plugin is asked about.
#[derive(Clone)]
pub struct Subject {
    /// The call.
    pub call: Arc<Call>,
    /// Its result, once there is one.
    pub result: Option<Arc<Payload>>,
    /// Where reservations go.
    pub counters: Arc<dyn Counters>,
    /// The folders that the tool's server may start a relative path from. None if it is on another machine.
    pub server_folders: Option<Arc<[PathBuf]>>,
}

impl Subject {
    /// The text under judgement: the result if there is one, else the arguments.
    pub fn payload(&self) -> &Arc<Payload> {
        self.result.as_ref().unwrap_or(&self.call.arguments)
    }
}

/// How many lines all of one plugin's instances have logged in the current second.
pub(crate) struct LogAllowance(Mutex<(Instant, u32)>);

impl LogAllowance {
    pub(crate) fn new() -> Self {
        Self(Mutex::new((Instant::now(), 0)))
    }

    fn count_line(&self) -> u32 {
        let (since, lines) = &mut *self.0.lock();
        if since.elapsed() > Duration::from_secs(1) {
            (*since, *lines) = (Instant::now(), 0);
        }
        *lines = lines.saturating_add(1);
        *lines
    }
}

impl Sandbox {
    fn subject(&self) -> Result<&Subject> {
        self.subject.as_ref().ok_or_else(|| format_err!("no call is being judged"))
    }

    fn problem(&self) -> Result<&Problem> {
        self.problem.as_deref().ok_or_else(|| format_err!("no problem is being solved"))
    }
}

impl log::Host for Sandbox {
    fn write(&mut self, level: log::Level, message: String) -> Result<()> {
        let (name, line) = (&self.name, cut(&message, LOG_LINE_BYTES).escape_debug());
        match (self.log.count_line().cmp(&LOG_LINES_PER_SECOND), level) {
            (std::cmp::Ordering::Greater, _) => {}
            (std::cmp::Ordering::Equal, _) => {
                tracing::warn!("plugin {name} logs {LOG_LINES_PER_SECOND} lines a second; dropping the rest");
            }
            (_, log::Level::Debug) => tracing::debug!("plugin {name}: {line}"),
            (_, log::Level::Info) => tracing::info!("plugin {name}: {line}"),
            (_, log::Level::Warn) => tracing::warn!("plugin {name}: {line}"),
            (_, log::Level::Error) => tracing::error!("plugin {name}: {line}"),
        }
        Ok(())
    }
}

impl counters::Host for Sandbox {
    async fn reserve(&mut self, key: String, limit: u64, window: counters::Window) -> Result<bool> {
        self.reservations += 1;
        if self.reservations > RESERVATIONS_PER_JUDGEMENT || key.len() > COUNTER_KEY_BYTES {
            bail!(
                "a judgement may reserve {RESERVATIONS_PER_JUDGEMENT} times, with keys of {COUNTER_KEY_BYTES} bytes"
            );
        }
        let window = match window {
            counters::Window::Run => Window::Run,
            counters::Window::Seconds(seconds) => Window::Seconds(seconds),
        };
        let counters = Arc::clone(&self.subject()?.counters);
        counters.reserve(&self.name, &key, limit, window).await.map_err(wasmtime::Error::msg)
    }
}

fn leaves(payload: &Payload) -> Vec<types::LeafResult> {
    payload
        .leaves()
        .map(|leaf| types::LeafResult { path: leaf.path.into(), text: leaf.text.into() })
        .collect()
}

fn texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

type CallHandle = Resource<types::Call>;

impl types::Host for Sandbox {}

impl types::HostCall for Sandbox {
    fn agent(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.principal.id().to_owned())
    }

    fn tool(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.tool.to_string())
    }

    fn operation(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.operation.as_str().into())
    }

    fn arguments(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.arguments.root().raw().into())
    }

    fn argument_leaves(&mut self, _: CallHandle) -> Result<Vec<types::LeafResult>> {
        Ok(leaves(&self.subject()?.call.arguments))
    }

    fn result(&mut self, _: CallHandle) -> Result<Option<String>> {
        Ok(self.subject()?.result.as_ref().map(|result| result.root().raw().into()))
    }

    fn result_leaves(&mut self, _: CallHandle) -> Result<Vec<types::LeafResult>> {
        Ok(self.subject()?.result.as_deref().map(leaves).unwrap_or_default())
    }

    fn chain(&mut self, _: CallHandle) -> Result<Vec<types::Hop>> {
        let hops = self.subject()?.call.chain.iter().cloned().map(|hop| types::Hop {
            agent: hop.agent,
            may_call: hop.may_call,
            may_delegate: hop.may_delegate,
            can_call: hop.can_call,
            can_delegate: hop.can_delegate,
        });
        Ok(hops.collect())
    }

    fn run(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.run.id.clone())
    }

    fn labels(&mut self, _: CallHandle) -> Result<Vec<String>> {
        Ok(self.subject()?.call.run.labels.clone())
    }

    fn time(&mut self, _: CallHandle) -> Result<u64> {
        Ok(self.subject()?.call.time.as_millisecond().try_into().unwrap_or_default())
    }

    fn operation_is_assumed(&mut self, _: CallHandle) -> Result<bool> {
        Ok(self.subject()?.call.operation_from.is_assumed())
    }

    fn working_folder(&mut self, _: CallHandle) -> Result<Option<String>> {
        Ok(self.subject()?.call.working_folder.clone())
    }

    fn server_folders(&mut self, _: CallHandle) -> Result<Vec<String>> {
        Ok(texts(self.subject()?.server_folders.as_deref().unwrap_or_default()))
    }

    fn follow_links(&mut self, _: CallHandle, path: String) -> Result<Option<Vec<String>>> {
        if self.subject()?.server_folders.is_none() {
            return Ok(Some(Vec::new()));
        }
        if path == "~" {
            return Ok(Some(texts(std::env::home_dir().as_slice())));
        }
        let path = match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest.trim_start_matches('/')),
            None => path.into(),
        };
        if path.is_relative() {
            return Ok(Some(Vec::new()));
        }
        let followed = self.links.get_or_insert_default().follow(&path);
        Ok((!followed.is_uncertain).then(|| texts(&followed.paths)))
    }

    fn add_verdict(&mut self, _: CallHandle, verdict: types::Verdict) -> Result<()> {
        let Some(added) = self.verdicts.as_mut().filter(|added| added.len() < ADDED_VERDICTS) else {
            bail!("only a policy may add verdicts, and at most {ADDED_VERDICTS} in a judgement");
        };
        added.push(answers::verdict(verdict, answers::POLICY_REASON)?);
        Ok(())
    }

    fn drop(&mut self, _: CallHandle) -> Result<()> {
        Ok(())
    }
}

type ProblemHandle = Resource<logistics::Problem>;

impl logistics::Host for Sandbox {}

impl logistics::HostProblem for Sandbox {
    fn resource_count(&mut self, _: ProblemHandle) -> Result<u32> {
        Ok(self.problem()?.resources.len().try_into()?)
    }

    fn depots(&mut self, _: ProblemHandle) -> Result<Vec<logistics::Depot>> {
        Ok(self
            .problem()?
            .depots
            .iter()
            .map(|depot| logistics::Depot { stock: depot.stock.clone() })
            .collect())
    }

    fn incidents(&mut self, _: ProblemHandle) -> Result<Vec<logistics::Incident>> {
        let incidents = self.problem()?.incidents.iter().map(|incident| logistics::Incident {
            severity: match incident.severity {
                Urgency::Critical => logistics::Urgency::Critical,
                Urgency::High => logistics::Urgency::High,
                Urgency::Moderate => logistics::Urgency::Moderate,
                Urgency::Low => logistics::Urgency::Low,
                Urgency::Unknown => logistics::Urgency::Unknown,
            },
            population: incident.population.unwrap_or(0),
            need: incident.need.clone(),
        });
        Ok(incidents.collect())
    }

    fn lanes(&mut self, _: ProblemHandle) -> Result<Vec<logistics::Lane>> {
        let lanes = self.problem()?.lanes.iter();
        Ok(lanes.map(|lane| logistics::Lane { depot: lane.0, incident: lane.1, km: lane.2 }).collect())
    }

    fn floor_steps_pct(&mut self, _: ProblemHandle) -> Result<Vec<u32>> {
        Ok(self.problem()?.policy.floor_steps_pct.clone())
    }

    fn drop(&mut self, _: ProblemHandle) -> Result<()> {
        Ok(())
    }
}

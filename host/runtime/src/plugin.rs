//! A configured plugin, with a method for each function that it may export.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use wardpost_model::logistics::{Plan, Problem};
use wardpost_model::{Finding, Origin, ThreatMatch, Verdict};
use wasmtime::component::Resource;

use crate::bindings::types;
use crate::component::Component;
use crate::error::{Failure, LoadError};
use crate::hooks::UnusedHooks;
use crate::instance::{Instance, InstanceFactory};
use crate::pool::{Lease, Pool};
use crate::sandbox::Invocation;
use crate::setup::{Ready, Setup};
use crate::subject::Subject;
use crate::{answers, entries};

/// How many judgements' time an allocation gets: a minute by default.
const ALLOCATE_TIMEOUTS: u32 = 240;

/// What a text costs to pass to a guest besides its own bytes, so that many small ones earn time too.
const BYTES_PER_TEXT: usize = 32;

/// A component with its settings and its pool of warm instances. Clones share them.
///
/// A method whose hook the plugin has declared unused returns an empty answer without entering the guest.
#[derive(Clone)]
pub struct Plugin {
    pool: Arc<Pool>,
    ready: Arc<Ready>,
    unused: UnusedHooks,
}

/// An instance that is out of its pool for one invocation.
struct LeasedInstance<'a> {
    instance: Box<Instance>,
    lease: Lease<'a>,
}

impl LeasedInstance<'_> {
    fn invocation(&mut self) -> &mut Invocation {
        &mut self.instance.store.data_mut().invocation
    }

    /// Ends the invocation. Only an instance whose answer passed every check is used again.
    fn finish<T>(mut self, answer: Result<T, Failure>) -> Result<T, Failure> {
        if answer.is_ok() {
            *self.invocation() = Invocation::default();
            self.lease.give_back(self.instance);
        }
        answer
    }
}

/// Calls one function of one exported interface within `$time`. A guest has only one call or problem at a time, so
/// the resource handle needs no table.
macro_rules! invoke {
    ($leased:ident, $time:expr, $export:ident.$function:ident($($argument:expr),*)) => {{
        let Instance { store, timer, exports, .. } = &mut *$leased.instance;
        let guest = exports.$export.as_ref();
        let guest = guest.ok_or_else(|| Failure::GaveUp(concat!("it lacks ", stringify!($export)).into()))?;
        entries::count();
        timer.start(store);
        let call = pin!(guest.$function(store, Resource::new_borrow(0), $($argument),*));
        timer.limit(|| $time, call).await?
    }};
}

impl Plugin {
    /// Configures the first instance, which shows that the settings are good.
    pub async fn start(component: Component, setup: Setup) -> Result<Self, LoadError> {
        let factory = InstanceFactory::new(component, setup);
        let (first, ready, unused) = factory.instantiate().await?;
        Ok(Self { pool: Pool::new(factory, first), ready: Arc::new(ready), unused })
    }

    /// Its compiled code.
    pub fn component(&self) -> &Component {
        &self.pool.factory.component
    }

    /// The configuration that it was started with.
    pub fn setup(&self) -> &Setup {
        &self.pool.factory.setup
    }

    /// Its description of itself.
    pub fn ready(&self) -> &Ready {
        &self.ready
    }

    async fn lease(&self, subject: &Subject) -> Result<LeasedInstance<'_>, Failure> {
        let (instance, lease) = self.pool.lease(subject.call.principal.id()).await?;
        let mut leased = LeasedInstance { instance, lease };
        leased.invocation().subject = Some(subject.clone());
        Ok(leased)
    }

    fn time_for(&self, subject: &Subject) -> Duration {
        let payloads = subject.result.iter().chain([&subject.call.arguments]);
        let bytes = payloads.map(|it| it.root().raw().len() + it.texts().len() * BYTES_PER_TEXT).sum();
        self.setup().time_for(bytes)
    }

    /// `policy`: its verdict on the result if there is one, else on the call, and then any that it added. The list is
    /// empty if the plugin allows and has nothing else to say.
    pub async fn judge(&self, subject: &Subject) -> Result<Vec<Verdict>, Failure> {
        let is_unused =
            if subject.result.is_some() { self.unused.judge_result } else { self.unused.judge_call };
        if is_unused {
            return Ok(Vec::new());
        }
        let mut leased = self.lease(subject).await?;
        leased.invocation().added_verdicts = Some(Vec::new());
        let verdict = match subject.result {
            None => invoke!(leased, self.time_for(subject), policy.call_judge_call()),
            Some(_) => invoke!(leased, self.time_for(subject), policy.call_judge_result()),
        };
        if leased.invocation().reservations > 0 {
            self.pool.expect_reservations();
        }
        let added = leased.invocation().added_verdicts.take().unwrap_or_default();
        leased.finish(answers::policy_verdicts(verdict, added))
    }

    /// `delegation-rules`: its verdict on handing `task` to `delegate`.
    pub async fn judge_hop(&self, subject: &Subject, delegate: &str, task: &str) -> Result<Verdict, Failure> {
        let mut leased = self.lease(subject).await?;
        let verdict =
            invoke!(leased, self.time_for(subject), delegation_rules.call_judge_hop(delegate, task));
        leased.finish(answers::verdict(verdict, "unauthorized_delegate"))
    }

    /// `delegation-rules`: its verdict on a call under a chain.
    pub async fn judge_chained_call(&self, subject: &Subject) -> Result<Verdict, Failure> {
        let mut leased = self.lease(subject).await?;
        let verdict = invoke!(leased, self.time_for(subject), delegation_rules.call_judge_chained_call());
        leased.finish(answers::verdict(verdict, "privilege_escalation"))
    }

    /// `threat-feed`: the indicators in the result if there is one, else in the arguments.
    pub async fn find_threats(&self, subject: &Subject) -> Result<Vec<ThreatMatch>, Failure> {
        let is_unused =
            if subject.result.is_some() { self.unused.match_result } else { self.unused.match_call };
        if is_unused {
            return Ok(Vec::new());
        }
        let mut leased = self.lease(subject).await?;
        let matches = match subject.result {
            None => invoke!(leased, self.time_for(subject), threat_feed.call_match_call()),
            Some(_) => invoke!(leased, self.time_for(subject), threat_feed.call_match_result()),
        };
        leased.finish(matches.into_iter().map(answers::threat_match).collect())
    }

    /// `injection-guard`: its findings in the texts of [`Subject::payload`].
    pub async fn scan(&self, subject: &Subject, origin: Origin) -> Result<Vec<Finding>, Failure> {
        if self.unused.scan(origin) {
            return Ok(Vec::new());
        }
        let (payload, mut leased) = (subject.payload(), self.lease(subject).await?);
        let leaves: Vec<_> = match self.unused.scan_texts {
            true => Vec::new(),
            false => payload.texts().map(|leaf| (leaf.path.to_string(), leaf.text)).collect(),
        };
        let texts: Vec<_> = leaves.iter().map(|(path, text)| types::LeafParam { path, text }).collect();
        let findings =
            invoke!(leased, self.time_for(subject), injection_guard.call_scan(origin.as_str(), &texts));
        leased.finish(findings.into_iter().map(|finding| answers::finding(finding, payload)).collect())
    }

    /// `allocator`: its plan, which the caller must still check against the problem.
    pub async fn allocate(&self, problem: Arc<Problem>) -> Result<Plan, Failure> {
        let (instance, lease) = self.pool.lease("").await?;
        let mut leased = LeasedInstance { instance, lease };
        leased.invocation().problem = Some(problem);
        let time = self.setup().timeout.saturating_mul(ALLOCATE_TIMEOUTS);
        let plan = invoke!(leased, time, allocator.call_allocate());
        let plan = answers::plan(plan, leased.invocation().has_read_capacities);
        leased.finish(plan)
    }
}

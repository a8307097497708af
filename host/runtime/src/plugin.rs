//! A configured plugin, and each question that it can be asked.

use std::sync::Arc;
use std::time::Duration;

use wardpost_model::logistics::{Plan, Problem};
use wardpost_model::{Finding, Origin, ThreatMatch, Verdict};
use wasmtime::component::Resource;

use crate::bindings::types;
use crate::imports::LogAllowance;
use crate::instance::{Instance, Recipe};
use crate::pool::{Lease, Pool};
use crate::{Component, Failure, LoadError, Ready, Setup, Subject, answers, deadline};

/// How many judgements' time an allocation gets: a minute by default.
const ALLOCATE_TIMEOUTS: u32 = 240;

/// What a text costs to pass to a guest besides its own bytes, so that many small ones earn time too.
const BYTES_PER_TEXT: usize = 32;

/// A component with its settings and warm instances. Clones share them.
#[derive(Clone)]
pub struct Plugin {
    pool: Arc<Pool>,
    ready: Arc<Ready>,
}

/// An instance at work on one question.
struct Turn<'a> {
    instance: Instance,
    lease: Lease<'a>,
}

impl Turn<'_> {
    /// Only an instance whose answer passed every check is used again.
    fn end<T>(mut self, answer: Result<T, Failure>) -> Result<T, Failure> {
        if answer.is_ok() {
            let sandbox = self.instance.cell.store.data_mut();
            (sandbox.subject, sandbox.problem, sandbox.reservations) = (None, None, 0);
            sandbox.links = None;
            self.lease.give_back(self.instance);
        }
        answer
    }
}

/// Calls one function of one exported interface within `$time`. A guest has one thing before it at a time, so its
/// handle needs no table.
macro_rules! ask {
    ($turn:ident, $time:expr, $export:ident.$function:ident($($argument:expr),*)) => {{
        let guest = $turn.instance.exports.$export.as_ref();
        let guest = guest.ok_or_else(|| Failure::GaveUp(concat!("it lacks ", stringify!($export)).into()))?;
        let (store, yielded) = $turn.instance.cell.enter();
        deadline::limit($time, yielded, guest.$function(store, Resource::new_borrow(0), $($argument),*)).await?
    }};
}

impl Plugin {
    /// Configures the first instance, which shows that the settings are good.
    pub async fn start(component: Component, setup: Setup) -> Result<Self, LoadError> {
        let recipe = Recipe { component, setup, log: Arc::new(LogAllowance::new()) };
        let (first, ready) = recipe.instantiate().await?;
        Ok(Self { pool: Pool::new(recipe, first), ready: Arc::new(ready) })
    }

    /// Its code.
    pub fn component(&self) -> &Component {
        &self.pool.recipe.component
    }

    /// What it was started with.
    pub fn setup(&self) -> &Setup {
        &self.pool.recipe.setup
    }

    /// What it said of itself.
    pub fn ready(&self) -> &Ready {
        &self.ready
    }

    async fn turn(&self, subject: &Subject) -> Result<(Turn<'_>, Duration), Failure> {
        let (mut instance, lease) = self.pool.lease(subject.call.principal.id()).await?;
        instance.cell.store.data_mut().subject = Some(subject.clone());
        let payloads = subject.result.iter().chain([&subject.call.arguments]);
        let bytes = payloads.map(|it| it.root().raw().len() + it.texts().len() * BYTES_PER_TEXT).sum();
        Ok((Turn { instance, lease }, self.setup().time_for(bytes)))
    }

    /// `policy`: its verdict on the result if there is one, else on the call, and then any that it added.
    pub async fn judge(&self, subject: &Subject) -> Result<Vec<Verdict>, Failure> {
        let (mut turn, time) = self.turn(subject).await?;
        turn.instance.cell.store.data_mut().verdicts = Some(Vec::new());
        let verdict = match subject.result {
            None => ask!(turn, time, policy.call_judge_call()),
            Some(_) => ask!(turn, time, policy.call_judge_result()),
        };
        let added = turn.instance.cell.store.data_mut().verdicts.take().unwrap_or_default();
        let first = answers::verdict(verdict, answers::POLICY_REASON);
        turn.end(first.map(|first| [first].into_iter().chain(added).collect()))
    }

    /// `delegation-rules`: its verdict on handing `task` to `delegate`.
    pub async fn judge_hop(&self, subject: &Subject, delegate: &str, task: &str) -> Result<Verdict, Failure> {
        let (mut turn, time) = self.turn(subject).await?;
        let verdict = ask!(turn, time, delegation_rules.call_judge_hop(delegate, task));
        turn.end(answers::verdict(verdict, "unauthorized_delegate"))
    }

    /// `delegation-rules`: its verdict on a call under a chain.
    pub async fn judge_chained_call(&self, subject: &Subject) -> Result<Verdict, Failure> {
        let (mut turn, time) = self.turn(subject).await?;
        let verdict = ask!(turn, time, delegation_rules.call_judge_chained_call());
        turn.end(answers::verdict(verdict, "privilege_escalation"))
    }

    /// `threat-feed`: the indicators in the result if there is one, else in the arguments.
    pub async fn find_threats(&self, subject: &Subject) -> Result<Vec<ThreatMatch>, Failure> {
        let (mut turn, time) = self.turn(subject).await?;
        let matches = match subject.result {
            None => ask!(turn, time, threat_feed.call_match_call()),
            Some(_) => ask!(turn, time, threat_feed.call_match_result()),
        };
        turn.end(matches.into_iter().map(answers::threat_match).collect())
    }

    /// `injection-guard`: its findings in the texts of [`Subject::payload`].
    pub async fn scan(&self, subject: &Subject, origin: Origin) -> Result<Vec<Finding>, Failure> {
        let payload = subject.payload();
        let texts: Vec<_> =
            payload.texts().map(|leaf| types::LeafParam { path: leaf.path, text: leaf.text }).collect();
        let (mut turn, time) = self.turn(subject).await?;
        let findings = ask!(turn, time, injection_guard.call_scan(origin.as_str(), &texts));
        turn.end(findings.into_iter().map(|finding| answers::finding(finding, payload)).collect())
    }

    /// `allocator`: its plan, which the caller must still check against the problem.
    pub async fn allocate(&self, problem: Arc<Problem>) -> Result<Plan, Failure> {
        let (mut instance, lease) = self.pool.lease("").await?;
        instance.cell.store.data_mut().problem = Some(problem);
        let mut turn = Turn { instance, lease };
        let plan =
            ask!(turn, self.setup().timeout.saturating_mul(ALLOCATE_TIMEOUTS), allocator.call_allocate());
        turn.end(answers::plan(plan))
    }
}

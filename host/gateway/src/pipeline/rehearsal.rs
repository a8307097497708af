//! The pipeline with no tool, store or record, for commands that only ask what would happen.

use std::sync::Arc;

use uuid::Uuid;
use wardpost_model::json::Json;
use wardpost_model::{Call, Decision, FindingRecord, Origin, Outcome, Payload, PluginTrace, Run};

use super::counters::{Scratch, Tabs};
use super::judgement::Judgement;
use super::{Request, record};
use crate::Generation;

/// Judges under one generation, with counters of its own.
pub struct Rehearsal<'a> {
    generation: &'a Generation,
    counters: Arc<Scratch>,
    shadow_counters: Arc<Scratch>,
}

/// What would have happened.
pub struct Rehearsed {
    /// The decision.
    pub decision: Decision,
    /// The judged value as it would be passed on; none if it would not be.
    pub passed: Option<Json>,
    /// Everything that guards found.
    pub findings: Vec<FindingRecord>,
    /// Each plugin's answer.
    pub plugins: Vec<PluginTrace>,
    /// The labels that the run would gain.
    pub labels_added: Vec<String>,
}

impl<'a> Rehearsal<'a> {
    /// Starts with every budget unspent.
    pub fn new(generation: &'a Generation) -> Self {
        Self { generation, counters: Arc::default(), shadow_counters: Arc::default() }
    }

    /// Judges a call in `run`.
    pub async fn call(&self, request: Request, run: Run) -> Rehearsed {
        let (undecided, tabs) = (request.target.undecided.clone(), self.tabs(&run));
        let call = self.generation.call(request, run);
        let judgement = self.generation.judge_call(&call, undecided, &tabs).await;
        self.conclude(judgement, &call, &call.arguments, tabs)
    }

    /// Judges the result of a call in `run`, and not the call. The agent need not be a configured one.
    pub async fn result(&self, request: Request, run: Run, result: Payload) -> Rehearsed {
        let (result, tabs) = (Arc::new(result), self.tabs(&run));
        let call = self.generation.call(request, run);
        let judgement = self.generation.judge_text(&call, Origin::Result, &result, &tabs).await;
        self.conclude(judgement, &call, &result, tabs)
    }

    fn tabs(&self, run: &Run) -> Tabs {
        Tabs::open(&self.counters, &self.shadow_counters, &run.id)
    }

    fn conclude(&self, mut judgement: Judgement, call: &Call, payload: &Payload, tabs: Tabs) -> Rehearsed {
        let message = judgement.cleaned(payload);
        let decision = judgement.decision(Uuid::now_v7(), call, self.generation);
        let allowed = decision.verdict == Outcome::Allow;
        if allowed {
            tabs.spend();
        }
        Rehearsed {
            decision,
            passed: allowed.then_some(message),
            findings: record::findings(&judgement, payload, usize::MAX),
            labels_added: judgement.new_labels(&call.run),
            plugins: judgement.traces,
        }
    }
}

//! The pipeline with no tool, store or record, for commands that only ask what would happen.

use std::sync::Arc;

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::json::Json;
use wardpost_model::{
    BudgetTrace, Call, Decision, FindingRecord, Origin, Outcome, Payload, PluginTrace, Run,
};
use wardpost_store::Hold;

use super::budget_log::BudgetLog;
use super::budgets::Tabs;
use super::judgement::Judgement;
use super::scratch::{Scratch, ScratchTab};
use super::{Request, record};
use crate::Generation;

/// Judges under one generation, with counters of its own.
pub struct Rehearsal<'a> {
    generation: &'a Generation,
    counters: Arc<Scratch>,
    shadow_counters: Arc<Scratch>,
}

/// The circumstances of a call.
#[derive(Default)]
pub struct Scene {
    /// Its run.
    pub run: Run,
    /// The agents that handed the work down to the caller, first to last.
    pub delegators: Vec<String>,
    /// The id of their chain.
    pub chain_id: Option<String>,
    /// When it is made, if not now.
    pub time: Option<Timestamp>,
}

impl From<Run> for Scene {
    fn from(run: Run) -> Self {
        Self { run, ..Self::default() }
    }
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

/// What would have happened, with the reservations still open. Dropping it gives them back.
pub(crate) struct Tentative {
    pub(crate) rehearsed: Rehearsed,
    tabs: [Arc<ScratchTab>; 2],
}

impl Tentative {
    /// Spends the budgets if the call would go ahead.
    pub(crate) fn commit(self) -> Rehearsed {
        if self.rehearsed.decision.verdict == Outcome::Allow {
            self.tabs.iter().for_each(|tab| tab.spend());
        }
        self.rehearsed
    }
}

impl<'a> Rehearsal<'a> {
    /// Starts with every budget unspent.
    pub fn new(generation: &'a Generation) -> Self {
        Self { generation, counters: Arc::default(), shadow_counters: Arc::default() }
    }

    /// Judges a call.
    pub async fn call(&self, request: Request, scene: Scene) -> Rehearsed {
        self.recorded_call(request, scene, &[], &[]).await.commit()
    }

    /// Judges a call for which a person has `waived` these holds, and whose `budgets` answer as they did.
    pub(crate) async fn recorded_call(
        &self,
        request: Request,
        scene: Scene,
        waived: &[Hold],
        budgets: &[BudgetTrace],
    ) -> Tentative {
        let objection = request.target.objection();
        let call = self.generation.call(request, scene);
        let (tabs, opened) = self.open_tabs(&call, budgets);
        let mut judgement = self.generation.judge_call(&call, objection, false, &tabs).await;
        judgement.waive(waived);
        self.conclude(judgement, &call, &call.arguments, opened)
    }

    /// Judges the result of a call, and not the call. The agent need not be a configured one.
    pub async fn result(&self, request: Request, scene: Scene, result: Payload) -> Rehearsed {
        let (call, result) = (self.generation.call(request, scene), Arc::new(result));
        let (tabs, opened) = self.open_tabs(&call, &[]);
        let judgement = self.generation.judge_text(&call, Origin::Result, &result, None, &tabs).await;
        self.conclude(judgement, &call, &result, opened).commit()
    }

    fn open_tabs(&self, call: &Arc<Call>, recorded: &[BudgetTrace]) -> (Tabs, [Arc<ScratchTab>; 2]) {
        let opened = [&self.counters, &self.shadow_counters].map(|scratch| ScratchTab::open(scratch, call));
        (
            Tabs { enforcing: BudgetLog::new(opened[0].clone(), call, recorded), shadow: opened[1].clone() },
            opened,
        )
    }

    fn conclude(
        &self,
        mut judgement: Judgement,
        call: &Call,
        payload: &Payload,
        tabs: [Arc<ScratchTab>; 2],
    ) -> Tentative {
        let message = judgement.cleaned(payload);
        let decision = judgement.decision(Uuid::now_v7(), call, self.generation);
        let allowed = decision.verdict == Outcome::Allow;
        let rehearsed = Rehearsed {
            decision,
            passed: allowed.then_some(message),
            findings: record::findings(&judgement, payload, usize::MAX, &Default::default()),
            labels_added: judgement.new_labels(&call.run),
            plugins: judgement.traces,
        };
        Tentative { rehearsed, tabs }
    }
}

//! Searches for what would allow a call: it removes one obstacle at a time, and evaluates the call again after each.

use uuid::Uuid;
use wardpost_engine::Previewed;
use wardpost_model::{Decision, Origin, Outcome, Remedy, Run, reason};

use crate::error::ExplainError;
use crate::explainer::Explainer;
use crate::proposals::{Effect, Proposer};
use crate::report::{Explanation, Obstacle, Prospect, Step};
use crate::rules::locate;
use crate::scenario::Scenario;

/// Each step may load a plugin anew, and nobody reads more than these.
const MAX_STEPS: usize = 16;

impl Explainer {
    /// Adds the steps that would allow `scenario`, which got `previewed`. `wardpost allow` takes the `allowable` id.
    pub(crate) async fn find_changes(
        &self,
        mut scenario: Scenario,
        mut previewed: Previewed,
        mut allowable: Option<Uuid>,
        explanation: &mut Explanation,
    ) -> Result<(), ExplainError> {
        while previewed.decision.verdict != Outcome::Allow {
            let proposer = Proposer {
                original: self.generation.policy(),
                scenario: &scenario,
                previewed: &previewed,
                allowable,
            };
            let (mut changes, mut next, mut has_edit) = (Vec::new(), None, false);
            for (change, effect) in
                proposer.proposals().into_iter().filter(|_| explanation.steps.len() < MAX_STEPS)
            {
                // Of the edits that would do, the first is the narrowest.
                let is_edit = matches!(effect, Effect::Edit(_));
                if is_edit && has_edit {
                    continue;
                }
                let Some(changed) = self.apply(&scenario, effect).await else { continue };
                let outcome = self.judge(&changed).await?;
                if !is_past(&previewed, &outcome) {
                    continue;
                }
                // An alternative must get as far as the change that later steps assume.
                if next.as_ref().is_none_or(|(_, first): &(Scenario, Previewed)| {
                    is_alike(&first.decision, &outcome.decision)
                }) {
                    changes.push(change);
                    has_edit |= is_edit;
                    next.get_or_insert((changed, outcome));
                }
            }
            let obstacles =
                self.obstacles(&previewed, next.as_ref().map(|(_, outcome)| outcome), explanation.origin);
            let Some(next) = next else {
                explanation.steps.push(Step { obstacles, changes: vec![proposer.dead_end()] });
                explanation.prospect = Some(Prospect::Blocked);
                return Ok(());
            };
            explanation.steps.push(Step { obstacles, changes });
            explanation.prospect = Some(Prospect::Allowed);
            // A recorded decision's exception covers only what stood in its way then.
            ((scenario, previewed), allowable) = (next, None);
        }
        let broken = self.broken_cases(&scenario.generation).await.into_iter().flatten();
        explanation.notes.extend(
            broken.map(|case| format!("Change this case too, or a gateway will refuse the file: {case}")),
        );
        Ok(())
    }

    /// `scenario` with `effect`. None if the configuration would not load.
    async fn apply(&self, scenario: &Scenario, effect: Effect) -> Option<Scenario> {
        let mut changed = scenario.clone();
        match effect {
            Effect::Edit(edit) => changed.generation = self.load_edited(&scenario.generation, &edit).await?,
            Effect::Resume => changed.waivers.suspensions = true,
            Effect::Approve => changed.waivers.holds = true,
            Effect::Except(objections) => changed.waivers.objections.extend(objections),
            Effect::ResetRun => changed.run = Run::default(),
            Effect::AcceptTool => changed.broken_pin = None,
        }
        Some(changed)
    }

    /// What decides `before`, and each other objection that is gone `after` a change. With no change, all of them.
    fn obstacles(&self, before: &Previewed, after: Option<&Previewed>, origin: Origin) -> Vec<Obstacle> {
        let (policy, decision) = (self.generation.policy(), &before.decision);
        let others = before.objections.iter().filter(|it| {
            (Some(&it.plugin), &it.rule) != (decision.plugin.as_ref(), &decision.rule)
                && after.is_none_or(|after| !after.objections.contains(it))
        });
        let others = others.map(|it| Obstacle {
            verdict: if it.remedy == Remedy::Hold && origin == Origin::Arguments {
                Outcome::Hold
            } else {
                Outcome::Deny
            },
            reason: None,
            plugin: Some(it.plugin.clone()),
            rule: it.rule.clone(),
            location: locate(policy, &it.plugin, it.rule.as_deref()),
        });
        [Obstacle::of(policy, decision)].into_iter().chain(others).collect()
    }
}

fn is_alike(one: &Decision, other: &Decision) -> bool {
    (one.verdict, &one.reason, &one.plugin, &one.rule)
        == (other.verdict, &other.reason, &other.plugin, &other.rule)
}

/// Whether a change has removed what decided `before`.
fn is_past(before: &Previewed, after: &Previewed) -> bool {
    let (was, is) = (&before.decision, &after.decision);
    let rights = |previewed: &Previewed| {
        Vec::from_iter(previewed.call.chain.iter().map(|hop| (hop.can_call, hop.can_delegate)))
    };
    let is_denied_for_rights = was.plugin.is_none() && was.reason.as_deref() == Some(reason::NOT_GRANTED);
    // Several exclusions, or several agents of a chain, give the same reason in turn. Each edit of those is progress.
    let has_new_rights = rights(before) != rights(after)
        || (is_denied_for_rights && !before.call.chain.iter().all(|hop| hop.can_call));
    !is_alike(was, is) || has_new_rights
}

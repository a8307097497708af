//! The sentences that give a person the id of a denial or a redaction.

use std::collections::BTreeSet;

use wardpost_model::{Alarm, Allowable, Call, Decision, Origin, Outcome, abridged};
use wardpost_policy::Evaluation;

/// An agent chooses the tool's name.
const TOOL_CHARACTERS: usize = 128;

/// What a person could allow of `decision`, which came of `evaluation`.
pub(crate) fn allowable(evaluation: &Evaluation, decision: &Decision) -> Option<Allowable> {
    evaluation.alarms.as_ref()?.allowable(decision)
}

/// Names `decision`, and says how to get past it if a person can.
pub(crate) fn id_sentence(evaluation: &Evaluation, decision: &Decision) -> String {
    let id = decision.id;
    match allowable(evaluation, decision) {
        Some(allowable) => format!(
            "{}If this is a false alarm, the user can run `wardpost allow {id}` in their own terminal, and then have the \
             same call repeated.",
            other_objections(&allowable, decision)
        ),
        None => format!("The decision's id is {id}."),
    }
}

/// Names the rules besides the deciding one that an exception for a denial would lift. Empty if there are none.
fn other_objections(allowable: &Allowable, decision: &Decision) -> String {
    let is_other =
        |alarm: &&Alarm| (Some(&alarm.plugin), &alarm.rule) != (decision.plugin.as_ref(), &decision.rule);
    let others = allowable.alarms.iter().filter(|_| decision.verdict == Outcome::Deny).filter(is_other);
    let names: BTreeSet<_> =
        others.map(|alarm| format!("`{}`", alarm.rule.as_ref().unwrap_or(&alarm.plugin))).collect();
    match names.is_empty() {
        true => String::new(),
        false => format!("It is also stopped by {}. ", Vec::from_iter(names).join(", ")),
    }
}

/// What to tell a person if `decision` redacts anything.
pub(crate) fn redaction_notice(call: &Call, evaluation: &Evaluation, decision: &Decision) -> Option<String> {
    evaluation.replacements().next()?;
    let text = match evaluation.origin {
        Origin::Arguments => "the arguments of",
        Origin::Result => "the result of",
        Origin::Description | Origin::Request => "text from",
    };
    let tool = abridged(&call.tool, TOOL_CHARACTERS);
    Some(format!("Wardpost redacted part of {text} {tool}. {}", id_sentence(evaluation, decision)))
}

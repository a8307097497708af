//! An explanation, as `--json` prints it.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;
use wardpost_model::config::{Config, Mode};
use wardpost_model::{
    Alteration, Decision, FindingRecord, Judged, Operation, OperationSource, Origin, Outcome, Person,
    PluginAnswer, PluginTrace, reason,
};
use wardpost_policy::{Access, GrantList, Holder, Policy, WrittenGrant};
use wardpost_runtime::Interface;

use crate::rules::locate;

/// A decision, what led to it, and what would change it.
#[derive(Serialize)]
pub struct Explanation {
    /// The decision as the agent would get it, or got it.
    #[serde(flatten)]
    pub decision: Decision,
    /// When it was made, if it is a recorded one.
    pub recorded: Option<Timestamp>,
    /// Who calls.
    pub agent: String,
    /// The person who calls, or who handed the work down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub person: Option<Person>,
    /// The agents that handed the work down, first to last.
    pub delegated_by: Vec<String>,
    /// What is called.
    pub tool: String,
    /// What that does.
    pub operation: Operation,
    /// Who said so.
    pub operation_from: OperationSource,
    /// Which text is judged.
    pub origin: Origin,
    /// The arguments as a record shows them.
    pub arguments: Option<Box<RawValue>>,
    /// Why those are not the call's own.
    pub arguments_altered: Option<Alteration>,
    /// The run's labels.
    pub labels: Vec<String>,
    /// The labels that the decision adds.
    pub labels_added: Vec<String>,
    /// The first grant that covers the call.
    pub grant: Option<GrantEntry>,
    /// The entries of `may_not_call` that exclude it.
    pub exclusions: Vec<GrantEntry>,
    /// Each plugin's answer, or why it gave none.
    pub plugins: Vec<PluginReport>,
    /// What guards found.
    pub findings: Vec<FindingRecord>,
    /// The rule that decided, which unlike `rule` may be one that allows.
    pub deciding_rule: Option<String>,
    /// That rule's `file:line`.
    pub location: Option<String>,
    /// Whether a recorded decision was made under another policy than the present one.
    pub policy_changed: bool,
    /// What a recorded call would get now, if that can be known.
    pub now: Option<Decision>,
    /// Each thing in the call's way, with its change.
    pub steps: Vec<Step>,
    /// What comes of those steps. None if nothing is in the way.
    pub prospect: Option<Prospect>,
    /// What could not be known, and whatever else the reader must know.
    pub notes: Vec<String>,
}

/// An entry of `may_call`, `may_delegate` or `may_not_call`.
#[derive(Serialize)]
pub struct GrantEntry {
    /// As it is written.
    pub grant: String,
    /// The group that it comes from. None for the agent's own.
    pub group: Option<String>,
    /// Its `file:line`.
    pub location: String,
}

/// One plugin's part in a decision.
#[derive(Serialize)]
pub struct PluginReport {
    /// Its configured name.
    pub name: String,
    /// None if it gave none.
    pub answer: Option<PluginAnswer>,
    /// Why it gave none.
    pub skipped: Option<&'static str>,
    /// Whether its answer changes nothing.
    pub shadow: bool,
    /// The reason that it gave.
    pub reason: Option<String>,
    /// The rule that it named.
    pub rule: Option<String>,
    /// That rule's `file:line`.
    pub location: Option<String>,
    /// Why it failed.
    pub error: Option<String>,
}

/// Something that denies or holds a call.
#[derive(Serialize)]
pub struct Obstacle {
    /// What it does to the call.
    pub verdict: Outcome,
    /// The reason that the agent would be given, if this obstacle would decide.
    pub reason: Option<String>,
    /// None for the host's own.
    pub plugin: Option<String>,
    /// That plugin's rule.
    pub rule: Option<String>,
    /// That rule's `file:line`.
    pub location: Option<String>,
}

/// Obstacles that one change removes.
#[derive(Serialize)]
pub struct Step {
    /// What is in the way, once the earlier steps are taken.
    pub obstacles: Vec<Obstacle>,
    /// Any one of these will do, and later steps assume the first.
    pub changes: Vec<Change>,
}

/// Something that a person can do about an obstacle.
#[derive(Default, Serialize)]
pub struct Change {
    /// A sentence that says what.
    pub summary: String,
    /// The `file:line` to edit.
    pub location: Option<String>,
    /// What to paste there.
    pub toml: Option<String>,
    /// What to run.
    pub command: Option<String>,
}

/// What comes of an explanation's steps.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Prospect {
    /// The call was evaluated with them, and allowed.
    Allowed,
    /// The last step has no change that works.
    Blocked,
    /// The record has too little to evaluate them with.
    Unverified,
}

impl GrantEntry {
    pub(crate) fn new(config: &Config, written: WrittenGrant<'_>) -> Self {
        let group = if let Holder::Group(name) = written.holder { Some(name.to_owned()) } else { None };
        Self { grant: written.grant.to_string(), group, location: config.source.location(&written.pointer()) }
    }
}

impl Obstacle {
    pub(crate) fn of(policy: &Policy, decision: &Decision) -> Self {
        let Decision { verdict, reason, plugin, rule, .. } = decision.clone();
        let location = plugin.as_deref().and_then(|plugin| locate(policy, plugin, rule.as_deref()));
        Self { verdict, reason, plugin, rule, location }
    }
}

impl Explanation {
    /// Sets `record` beside the grants and rules of `policy`.
    pub(crate) fn new(policy: &Policy, record: Judged, notes: Vec<String>) -> Self {
        let (config, policy_changed) = (policy.config(), record.generation_sha256 != policy.sha256());
        let access =
            Access { tool: &record.tool, operation: record.operation, operation_from: record.operation_from };
        let (caller, _) = policy.recorded_chain(&record);
        let (rights, entry) = (policy.rights(&caller), |written| GrantEntry::new(config, written));
        let (plugin, deciding_rule) = decider(&record);
        Self {
            recorded: None,
            grant: rights.covering(GrantList::MayCall, access).map(entry),
            exclusions: rights.exclusions(access).map(entry).collect(),
            plugins: plugin_reports(policy, &record, policy_changed),
            location: plugin.and_then(|plugin| locate(policy, plugin, deciding_rule)),
            deciding_rule: deciding_rule.map(String::from),
            decision: record.decision,
            agent: record.agent,
            person: record.person,
            delegated_by: record.delegated_by,
            tool: record.tool,
            operation: record.operation,
            operation_from: record.operation_from,
            origin: record.origin,
            arguments: record.arguments,
            arguments_altered: record.arguments_altered,
            labels: record.labels,
            labels_added: record.labels_added,
            findings: record.findings,
            policy_changed,
            now: None,
            steps: Vec::new(),
            prospect: None,
            notes,
        }
    }
}

/// The plugin and rule that decided. A decision names none that allows, but its plugin's answer does.
fn decider(record: &Judged) -> (Option<&str>, Option<&str>) {
    if record.decision.verdict != Outcome::Allow {
        return (record.decision.plugin.as_deref(), record.decision.rule.as_deref());
    }
    let allows =
        |trace: &&PluginTrace| !trace.shadow && trace.answer == PluginAnswer::Allow && trace.rule.is_some();
    record
        .plugins
        .iter()
        .find(allows)
        .map_or((None, None), |trace| (Some(&trace.name), trace.rule.as_deref()))
}

/// Under another policy, only the recorded answers are known.
fn plugin_reports(policy: &Policy, record: &Judged, policy_changed: bool) -> Vec<PluginReport> {
    let answered = |trace: &PluginTrace| PluginReport {
        name: trace.name.clone(),
        answer: Some(trace.answer),
        skipped: None,
        shadow: trace.shadow,
        reason: trace.reason.clone().filter(|reason| !reason.is_empty()),
        rule: trace.rule.clone(),
        location: trace.rule.as_deref().and_then(|rule| locate(policy, &trace.name, Some(rule))),
        error: trace.error.clone(),
    };
    if policy_changed {
        return record.plugins.iter().map(answered).collect();
    }
    let is_denied = record.decision.verdict == Outcome::Deny
        && record.decision.reason.as_deref() != Some(reason::APPROVAL_DENIED);
    let reports = policy.plugins().map(|(entry, plugin)| {
        if let Some(trace) = record.plugins.iter().find(|trace| trace.name == entry.name) {
            return answered(trace);
        }
        let skipped = if !entry.applies_to(&record.tool) {
            "its `tools` or `except_tools` leave this tool out"
        } else if plugin.component().interfaces() == [Interface::DelegationRules] && record.chain_id.is_none()
        {
            "it judges only delegated work"
        } else if is_denied {
            "already denied"
        } else {
            "it does not judge this kind of text"
        };
        PluginReport {
            name: entry.name.clone(),
            answer: None,
            skipped: Some(skipped),
            shadow: entry.mode == Mode::Shadow,
            reason: None,
            rule: None,
            location: None,
            error: None,
        }
    });
    reports.collect()
}

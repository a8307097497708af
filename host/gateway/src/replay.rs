//! Runs recorded calls through another configuration.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use uuid::Uuid;
use wardpost_model::json::{Json, Limits};
use wardpost_model::{Decision, Operation, OperationSource, Outcome, Payload, Run, reason};
use wardpost_store::Hold;

use crate::{Generation, Rehearsal, Request, Scene, Target};

/// What replay reads of a call's or a result's record.
#[derive(Deserialize)]
pub struct Recorded {
    kind: String,
    /// When it was decided.
    pub time: Timestamp,
    /// The call's id.
    pub call_id: Uuid,
    /// Who called.
    pub agent: String,
    /// What they called.
    pub tool: String,
    /// What was decided.
    pub verdict: Outcome,
    /// Why.
    pub reason: Option<String>,
    /// By which plugin.
    pub plugin: Option<String>,
    /// By which of its rules.
    pub rule: Option<String>,
    #[serde(default)]
    detail: serde_json::Value,
    operation: Operation,
    operation_from: OperationSource,
    arguments: Box<RawValue>,
    arguments_altered: Option<String>,
    run: String,
    #[serde(default)]
    delegated_by: Vec<String>,
    labels: Vec<String>,
    #[serde(default)]
    labels_added: Vec<String>,
}

/// What the candidate makes of one record.
pub enum Replayed {
    /// Its decision on the call.
    Judged(Box<Decision>),
    /// The call cannot be judged again, for this reason.
    Unjudged(String),
    /// The record is of a result, whose text is not kept.
    Result,
}

/// One pass over a log, oldest record first. It touches no tool, counter or approval.
pub struct Replay<'a> {
    candidate: &'a Generation,
    rehearsal: Rehearsal<'a>,
    /// Each run as it would stand under the candidate.
    runs: HashMap<String, Run>,
}

impl<'a> Replay<'a> {
    /// Starts with every budget unspent.
    pub fn new(candidate: &'a Generation) -> Self {
        Self { candidate, rehearsal: Rehearsal::new(candidate), runs: HashMap::new() }
    }

    /// Judges the next record. What cannot be judged again is taken to have had its recorded effect on its run.
    pub async fn next(&mut self, record: &Recorded) -> Replayed {
        let first_seen = || Run { id: record.run.clone(), labels: record.labels.clone() };
        let run = self.runs.entry(record.run.clone()).or_insert_with(first_seen);

        let (replayed, labels) = if record.kind == "result" {
            (Replayed::Result, record.labels_added.clone())
        } else {
            match arguments(record) {
                Err(why) => (Replayed::Unjudged(why), record.labels_added.clone()),
                Ok(arguments) => {
                    let request = Request {
                        agent: record.agent.clone(),
                        target: target(self.candidate, record),
                        arguments,
                    };
                    let scene = Scene {
                        run: run.clone(),
                        delegators: record.delegated_by.clone(),
                        chain_id: None,
                        time: Some(record.time),
                    };
                    let rehearsed = self.rehearsal.approved_call(request, scene, &waived(record)).await;
                    (Replayed::Judged(Box::new(rehearsed.decision)), rehearsed.labels_added)
                }
            }
        };
        run.labels.extend(labels);
        run.labels.sort();
        run.labels.dedup();
        replayed
    }
}

/// The holds that a person waived for this call. The detail of a refusal may be a plugin's own words.
fn waived(record: &Recorded) -> Vec<Hold> {
    let waived = record.detail.get("waived").filter(|_| record.verdict == Outcome::Allow);
    waived.and_then(|waived| Vec::deserialize(waived).ok()).unwrap_or_default()
}

fn arguments(record: &Recorded) -> Result<Payload, String> {
    if record.reason.as_deref() == Some(reason::APPROVAL_DENIED) {
        return Err("a person denied it".into());
    }
    if record.reason.as_deref() == Some(reason::CHAIN_INVALID) {
        return Err("its chain token was invalid, and tokens are not recorded".into());
    }
    if record.reason.as_deref() == Some(reason::REDACTED_CONTENT) {
        return Err("it would have lost or shown hidden text, which is not recorded".into());
    }
    if let Some(altered) = &record.arguments_altered {
        return Err(format!("its arguments were {altered}"));
    }
    // No gateway accepts more nesting than this, so deeper arguments can only come from an altered log.
    let limits = Limits { depth: 1000, ..Limits::default() };
    let arguments =
        Json::parse(record.arguments.get(), limits).and_then(|json| Payload::new(json.root(), limits));
    arguments.map_err(|error| format!("its arguments cannot be read: {error}"))
}

/// The candidate's own `operations` win. Otherwise the operation has the source that it had then.
fn target(candidate: &Generation, record: &Recorded) -> Target {
    match (record.operation_from, record.tool.split_once("__")) {
        (OperationSource::Method, Some((upstream, method))) => Target::reading(upstream, method),
        (OperationSource::Caller, _) => candidate.named_target(record.tool.clone(), Some(record.operation)),
        (_, Some((upstream, tool))) => candidate.target(upstream, tool, record.operation == Operation::Read),
        (_, None) => candidate.named_target(record.tool.clone(), None),
    }
}

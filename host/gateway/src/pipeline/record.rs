//! Turns a judgement into an audit record that holds no secret and has a bounded size.

use std::collections::HashMap;

use serde_json::value::RawValue;
use wardpost_model::credentials::Vault;
use wardpost_model::{Call, Decision, FindingRecord, Judged, Payload, cut, sha256_hex};
use wardpost_store::{Approval, HeldCall};

use super::Context;
use super::judgement::{Found, Judgement, shown_field};
use super::shorten::{shortened, shortened_to};

/// Enough of an injection to see what it was after.
const FRAGMENT_BYTES: usize = 1024;

/// With the fragments, this keeps a record under about 100 KiB besides its arguments.
const FINDINGS: usize = 64;

/// A name that no server would accept need not be kept whole.
const TOOL_BYTES: usize = 512;

/// A call's arguments as each of its records shows them.
pub(super) struct RecordedArguments {
    logged: Shown,
    sha256: Option<String>,
    /// What a person is shown of a held call, where the log has less.
    held: Option<Shown>,
}

/// Arguments as JSON, and why they are not what the agent sent.
struct Shown {
    value: Option<Box<RawValue>>,
    altered: Option<&'static str>,
}

impl RecordedArguments {
    pub(super) fn new(arguments: &Payload, judgement: &Judgement, vault: &Vault) -> Self {
        let sent = arguments.root().raw();
        let secrets: Vec<_> =
            judgement.findings.iter().filter(|found| found.secret).map(Found::redaction).collect();
        let masked =
            if secrets.is_empty() { Ok(arguments.message().clone()) } else { arguments.redact(&secrets) };
        // The agent may have a credential's value from elsewhere.
        let masked = masked.and_then(|masked| vault.scrub_json(arguments.root_in(&masked)));
        let Some(masked) = masked.ok().filter(|_| !judgement.secrets_unknown) else {
            let logged = Shown { value: None, altered: Some("withheld") };
            return Self { logged, sha256: Some(sha256_hex(sent)), held: None };
        };
        let masked = arguments.root_in(&masked);
        let text = masked.raw();
        // A record is one line, and in JSON a line break can only be white space between values.
        let line = |json: &str| RawValue::from_string(json.replace(['\n', '\r'], " ")).ok();
        let show = |short: Option<String>| match short {
            Some(short) => Shown { value: line(&short), altered: Some("cut") },
            None => Shown { value: line(text), altered: (text != sent).then_some("masked") },
        };
        let short = shortened(masked);
        let sha256 = short.is_some().then(|| sha256_hex(text));
        let held = (short.is_some() && judgement.is_held())
            .then(|| show(shortened_to(masked, Approval::ARGUMENT_BYTES)));
        Self { logged: show(short), sha256, held }
    }
}

pub(super) fn judged(
    context: &Context,
    decision: Decision,
    judgement: Judgement,
    payload: &Payload,
) -> Judged {
    let Context { call, arguments, generation, gateway, .. } = context;
    Judged {
        decision,
        call_id: call.id,
        agent: call.agent.clone(),
        tool: cut(&call.tool, TOOL_BYTES).to_owned(),
        operation: call.operation,
        operation_from: call.operation_from,
        operation_hint: call.operation_hint,
        working_folder: call.working_folder.clone(),
        origin: judgement.origin,
        arguments: arguments.logged.value.clone(),
        arguments_altered: arguments.logged.altered,
        arguments_sha256: arguments.sha256.clone(),
        run: call.run.id.clone(),
        labels: call.run.labels.clone(),
        labels_added: judgement.new_labels(&call.run),
        chain_id: call.chain_id.clone(),
        delegated_by: delegators(call),
        findings: findings(&judgement, payload, FINDINGS, &gateway.shared.broker.vault()),
        findings_omitted: judgement.findings.len().checked_sub(FINDINGS).filter(|&omitted| omitted > 0),
        generation_sha256: generation.sha256().to_owned(),
        plugins: judgement.traces,
    }
}

/// What a person is shown: masked as in the audit log, but with more of a large call.
pub(super) fn held_call(Context { call, arguments, .. }: &Context, judgement: &Judgement) -> HeldCall {
    let arguments = arguments.held.as_ref().unwrap_or(&arguments.logged);
    HeldCall {
        call_id: call.id,
        agent: call.agent.clone(),
        tool: cut(&call.tool, TOOL_BYTES).to_owned(),
        operation: call.operation,
        arguments: arguments.value.clone(),
        arguments_altered: arguments.altered.map(Into::into),
        run: call.run.id.clone(),
        labels: call.run.labels.clone(),
        delegated_by: delegators(call),
        holds: judgement.holds.clone(),
    }
}

fn delegators(call: &Call) -> Vec<String> {
    call.chain.iter().rev().skip(1).rev().map(|hop| hop.agent.clone()).collect()
}

/// The first `most` findings.
pub(super) fn findings(
    judgement: &Judgement,
    payload: &Payload,
    most: usize,
    vault: &Vault,
) -> Vec<FindingRecord> {
    let mut secrets: HashMap<usize, Vec<_>> = HashMap::new();
    for found in judgement.findings.iter().filter(|found| found.secret) {
        secrets.entry(found.finding.text).or_default().push(&found.finding.span);
    }
    let mut hashes: HashMap<usize, Option<String>> = HashMap::new();
    let record = |Found { plugin, finding, shadow, secret }: &Found| {
        let (leaf, span) = (payload.text(finding.text)?, &finding.span);
        let nearby = secrets.get(&finding.text).map_or(&[][..], Vec::as_slice);
        let hidden = *secret || judgement.secrets_unknown;
        let quotable =
            !hidden && nearby.iter().all(|other| other.end <= span.start || span.end <= other.start);
        // A short secret could be guessed from the hash of a text that is known but for it.
        let is_open = || !hidden && nearby.is_empty() && vault.scrub(leaf.text) == leaf.text;
        let hash = || is_open().then(|| sha256_hex(leaf.text));
        Some(FindingRecord {
            plugin: plugin.clone(),
            rule: finding.grounds.rule.clone(),
            severity: finding.severity,
            action: finding.remedy,
            shadow: *shadow,
            field: shown_field(leaf.path),
            start: span.start,
            end: span.end,
            fragment: leaf
                .text
                .get(span.clone())
                .filter(|_| quotable)
                .map(|text| cut(&vault.scrub(text), FRAGMENT_BYTES).into()),
            payload_sha256: hashes.entry(finding.text).or_insert_with(hash).clone(),
        })
    };
    judgement.findings.iter().take(most).filter_map(record).collect()
}

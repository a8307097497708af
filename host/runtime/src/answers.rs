//! Validates a guest's answers, and converts them to the model's types. The host trusts none of them.

use serde_json::{Map, Value};
use wardpost_model::logistics::{Plan, Shipment, Step};
use wardpost_model::{
    Action, Finding, Grounds, Payload, REDACTION_MARKER, Remedy, Severity, ThreatMatch, Verdict, cut,
    is_label,
};

use crate::bindings::{allocator, injection_guard, threat_feed, types};
use crate::error::Failure;

// These reach the model and every audit record, so each has room for its purpose and no more.
const NAME_BYTES: usize = 256;
const SENTENCE_BYTES: usize = 2048;
const DETAIL_BYTES: usize = 16 << 10;
const LABELS: usize = 16;

/// The reason of a policy that gives none.
pub(crate) const POLICY_REASON: &str = "rule_denied";

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::Malformed(fault())) }
}

fn bounded(what: &str, text: String, limit: usize) -> Result<Option<String>, Failure> {
    require(text.len() <= limit, || format!("its {what} is longer than {limit} bytes"))?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

pub(crate) fn detail(json: &str) -> Result<Map<String, Value>, Failure> {
    require(json.len() <= DETAIL_BYTES, || format!("its detail is longer than {DETAIL_BYTES} bytes"))?;
    if json.is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(json).map_err(|_| Failure::Malformed("its detail is not a JSON object".into()))
}

fn grounds(given: types::Grounds, default_reason: &str) -> Result<Grounds, Failure> {
    let is_code = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
    require(given.reason.bytes().all(is_code), || "a reason has only a-z, 0-9 and _".into())?;
    require(given.labels.len() <= LABELS && given.labels.iter().all(|label| is_label(label)), || {
        format!("an answer adds at most {LABELS} labels, each of 1 to 64 letters, digits or _-.:")
    })?;
    Ok(Grounds {
        reason: bounded("reason", given.reason, NAME_BYTES)?.unwrap_or_else(|| default_reason.into()),
        rule: bounded("rule", given.rule, NAME_BYTES)?,
        message: bounded("message", given.message, SENTENCE_BYTES)?,
        labels: given.labels,
        detail: detail(&given.detail)?,
    })
}

fn action(given: types::Action) -> Action {
    match given {
        types::Action::Allow => Action::Allow,
        types::Action::Alert => Action::Alert,
        types::Action::Hold => Action::Hold,
        types::Action::Deny => Action::Deny,
    }
}

fn severity(given: types::Severity) -> Severity {
    match given {
        types::Severity::Low => Severity::Low,
        types::Severity::Medium => Severity::Medium,
        types::Severity::High => Severity::High,
        types::Severity::Critical => Severity::Critical,
    }
}

pub(crate) fn verdict(given: types::Verdict, default_reason: &str) -> Result<Verdict, Failure> {
    Ok(Verdict { action: action(given.action), grounds: grounds(given.grounds, default_reason)? })
}

/// A policy's verdict and then those that it `added`. A lone `allow` with no grounds, which is the answer to nearly
/// every call, gives an empty list and so allocates nothing.
pub(crate) fn policy_verdicts(given: types::Verdict, added: Vec<Verdict>) -> Result<Vec<Verdict>, Failure> {
    let types::Grounds { reason, rule, message, labels, detail } = &given.grounds;
    let has_grounds =
        !labels.is_empty() || [reason, rule, message, detail].iter().any(|text| !text.is_empty());
    if given.action == types::Action::Allow && !has_grounds && added.is_empty() {
        return Ok(Vec::new());
    }
    Ok([verdict(given, POLICY_REASON)?].into_iter().chain(added).collect())
}

pub(crate) fn threat_match(given: threat_feed::ThreatMatch) -> Result<ThreatMatch, Failure> {
    Ok(ThreatMatch {
        indicator: cut(&given.indicator, SENTENCE_BYTES).into(),
        feed: cut(&given.feed, NAME_BYTES).into(),
        severity: severity(given.severity),
        action: action(given.action),
        grounds: grounds(given.grounds, "threat_intel")?,
    })
}

pub(crate) fn finding(given: injection_guard::Finding, payload: &Payload) -> Result<Finding, Failure> {
    let (index, span) = (given.text as usize, given.start as usize..given.end as usize);
    let Some(text) = payload.text(index).map(|leaf| leaf.text) else {
        return Err(Failure::Malformed(format!("a finding names text {index} of {}", payload.texts().len())));
    };
    require(span.start < span.end && span.end <= text.len(), || {
        format!("the span {span:?} is empty or out of range in a text of {} bytes", text.len())
    })?;
    require(text.get(span.clone()).is_some(), || format!("the span {span:?} ends inside a character"))?;
    let replacement =
        bounded("replacement", given.replacement, NAME_BYTES)?.unwrap_or_else(|| "[REDACTED]".into());
    require(replacement.starts_with(REDACTION_MARKER), || {
        format!("a replacement must start {REDACTION_MARKER}")
    })?;
    Ok(Finding {
        text: index,
        span,
        severity: severity(given.severity),
        remedy: match given.remedy {
            injection_guard::Remedy::Alert => Remedy::Alert,
            injection_guard::Remedy::Redact => Remedy::Redact,
            injection_guard::Remedy::Hold => Remedy::Hold,
            injection_guard::Remedy::Deny => Remedy::Deny,
        },
        replacement,
        grounds: grounds(given.grounds, "prompt_injection")?,
    })
}

pub(crate) fn plan(
    given: Result<allocator::Plan, String>,
    has_read_capacities: bool,
) -> Result<Plan, Failure> {
    let plan = given.map_err(|why| Failure::GaveUp(cut(&why, SENTENCE_BYTES).into()))?;
    let step = |step: allocator::Step| Step {
        incident: step.incident,
        resource: step.resource,
        text: cut(&step.text, SENTENCE_BYTES).into(),
    };
    Ok(Plan {
        shipments: plan
            .shipments
            .iter()
            .map(|it| Shipment(it.depot, it.incident, it.resource, it.quantity))
            .collect(),
        reasoning: plan.reasoning.into_iter().map(step).collect(),
        has_read_capacities,
    })
}

//! Describes the guards' findings for the audit log, without quoting a secret.

use std::collections::HashMap;

use wardpost_model::credentials::Vault;
use wardpost_model::{FindingRecord, Payload, cut, sha256_hex};

use crate::evaluation::{Evaluation, GuardFinding};
use crate::field::shown_field;

/// Enough of an injection to see what it was after.
const FRAGMENT_BYTES: usize = 1024;

/// The first `most` findings that `evaluation` has in `payload`, as records.
pub fn finding_records(
    evaluation: &Evaluation,
    payload: &Payload,
    most: usize,
    vault: &Vault,
) -> Vec<FindingRecord> {
    let mut secrets: HashMap<usize, Vec<_>> = HashMap::new();
    for found in evaluation.findings.iter().filter(|found| found.secret) {
        secrets.entry(found.finding.text).or_default().push(&found.finding.span);
    }
    let mut hashes: HashMap<usize, Option<String>> = HashMap::new();
    let record = |GuardFinding { plugin, finding, shadow, secret }: &GuardFinding| {
        let (leaf, span) = (payload.text(finding.text)?, &finding.span);
        let nearby = secrets.get(&finding.text).map_or(&[][..], Vec::as_slice);
        let hidden = *secret || evaluation.secrets_unknown;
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
            field: shown_field(&leaf.path.to_string()),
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
    evaluation.findings.iter().take(most).filter_map(record).collect()
}

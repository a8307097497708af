//! A candidate incident: the claims about one event, before the tools have been asked about it.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use wardpost_model::{cut, sha256_hex};

use super::context::Statement;
use crate::Override;
use crate::verified::{Evidence, EvidenceKind};
use crate::{Hazard, Need, Place};

/// The limit on quoted text: a few lines of a page or a whole short message.
const QUOTE_BYTES: usize = 400;

/// How many reports are quoted as evidence. An officer reads the first and the latest reports, and finds the rest by
/// their rows.
const QUOTED_REPORTS: usize = 6;

pub(super) struct Candidate<'a> {
    pub(super) id: String,
    pub(super) hazard: Hazard,
    pub(super) place: &'a Place,
    /// Its claims, oldest first, without copies.
    pub(super) statements: Vec<Statement<'a>>,
    /// The row numbers of all its reports, including copies.
    pub(super) rows: Vec<usize>,
    pub(super) officer_override: Option<&'a Override>,
    /// A warning that the override which added it may have been meant for another incident.
    pub(super) warning: Option<String>,
}

pub(super) fn quote(text: &str) -> String {
    let start = cut(text, QUOTE_BYTES);
    if start.len() < text.len() { format!("{start}…") } else { start.into() }
}

/// A sample of `statements` as evidence.
pub(super) fn quoted(statements: &[Statement<'_>]) -> Vec<Evidence> {
    let left_out = QUOTED_REPORTS / 2..statements.len().saturating_sub(QUOTED_REPORTS / 2);
    let sample = statements.iter().enumerate().filter(|(index, _)| !left_out.contains(index));
    let evidence = |(_, Statement { report, .. }): (_, &Statement<'_>)| Evidence {
        kind: EvidenceKind::Report,
        source: match &report.source {
            Some(source) => format!("report {} ({})", report.row, quote(source)),
            None => format!("report {}", report.row),
        },
        text: quote(&report.text),
        url: report.url.as_deref().map(quote),
        time: report.time,
    };
    sample.map(evidence).collect()
}

impl Candidate<'_> {
    /// The times of its first and last report, or else the officer's date.
    pub(super) fn period(&self) -> Option<(Timestamp, Timestamp)> {
        let mut times = self.statements.iter().filter_map(|statement| statement.report.time);
        let first = times.next().or_else(|| self.officer_override?.time)?;
        Some((first, times.next_back().unwrap_or(first)))
    }

    pub(super) fn needs(&self) -> BTreeSet<Need> {
        self.statements.iter().flat_map(|statement| &statement.claim.needs).copied().collect()
    }
}

/// Gives each candidate an id that says what and where it is, and that stays the same as further reports come in.
pub(super) fn name(candidates: &mut [Candidate<'_>]) {
    let mut taken: HashMap<String, usize> = HashMap::new();
    for candidate in candidates {
        let words = candidate
            .place
            .name
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let slug = words.collect::<Vec<_>>().join("-").to_lowercase();
        let hash = sha256_hex(candidate.place.address());
        let id = format!("{}-{}-{}", candidate.hazard.name(), cut(&slug, 40), cut(&hash, 4));
        let count = taken.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
        candidate.id = if *count == 1 { id } else { format!("{id}-{count}") };
    }
}

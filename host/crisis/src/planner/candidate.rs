//! A candidate incident: the claims about one event, before the tools have been asked about it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use wardpost_model::cut;

use super::context::Statement;
use crate::Override;
use crate::verified::{Evidence, EvidenceKind};
use crate::{Hazard, Need, Place, Point};

/// The limit on quoted text: a few lines of a page or a whole short message.
const QUOTE_BYTES: usize = 400;

/// How many reports are quoted as evidence. An officer reads the first and the latest reports, and finds the rest by
/// their rows.
const QUOTED_REPORTS: usize = 6;

/// Two positions of one address that are further apart than this are two places with one name.
const NAMESAKE_KM: f64 = 1.0;

pub(super) struct Candidate<'a> {
    /// Empty until [`name`] gives it one.
    pub(super) id: String,
    pub(super) hazard: Hazard,
    pub(super) place: &'a Place,
    /// Whether an officer moved it to another address than the one in its id.
    pub(super) is_moved: bool,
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

    /// Whether it is, or has been joined by, an incident of this type.
    pub(super) fn may_be(&self, hazard: Hazard) -> bool {
        self.hazard.may_be(hazard) || self.statements.iter().any(|it| it.claim.hazard == hazard)
    }

    /// What is left if the hazard that it is named for is not confirmed: the most reported of the others.
    pub(super) fn without_its_hazard(&self) -> Option<Self> {
        let is_other = |hazard: Hazard| !hazard.may_be(self.hazard);
        let mut counts: BTreeMap<Hazard, usize> = BTreeMap::new();
        for statement in self.statements.iter().filter(|it| is_other(it.claim.hazard)) {
            *counts.entry(statement.claim.hazard).or_default() += 1;
        }
        let (hazard, _) = counts.into_iter().max_by_key(|(_, count)| *count)?;
        let mut statements = self.statements.clone();
        statements.retain(|it| it.claim.hazard == Hazard::Unknown || is_other(it.claim.hazard));
        let (id, rows, warning) = (self.id.clone(), self.rows.clone(), self.warning.clone());
        Some(Self { id, hazard, statements, rows, warning, ..*self })
    }

    /// Where reports put it, before an officer gave it more exact coordinates.
    fn reported_point(&self) -> Point {
        let reported = self.statements.first().and_then(|it| it.claim.place.as_ref());
        reported.filter(|it| it.address() == self.place.address()).unwrap_or(self.place).point
    }

    /// The hazard as it was first reported, which later reports cannot change. Of reports with the same time, one
    /// that agrees with the incident's type counts as first.
    fn first_hazard(&self) -> Hazard {
        let Some(first) = self.statements.first() else { return self.hazard };
        let time = first.report.time;
        let mut earliest = self.statements.iter().take_while(|it| time.is_some() && it.report.time == time);
        if earliest.any(|it| it.claim.hazard == self.hazard) { self.hazard } else { first.claim.hazard }
    }
}

/// Gives each candidate that has none an id that says what and where it is, and that stays the same as further reports
/// come in. Of two that would share one, the first to be reported keeps it.
pub(super) fn name(candidates: &mut [Candidate<'_>]) {
    let mut taken: HashSet<_> = candidates.iter().map(|candidate| candidate.id.clone()).collect();
    let mut by_age = Vec::from_iter(candidates);
    by_age.sort_by_key(|candidate| {
        let first = candidate.statements.first().map(|it| (it.report.time, it.report.row));
        (candidate.id.is_empty(), first.is_none(), first)
    });
    let mut owners: HashMap<String, Point> = HashMap::new();
    let mut counts: HashMap<String, usize> = HashMap::new();
    for candidate in by_age {
        let (mut key, point) = (candidate.place.key(), candidate.reported_point());
        // Two villages of one district may share a name.
        if owners.entry(key.clone()).or_insert(point).km_to(point) > NAMESAKE_KM {
            key = candidate.place.key_with(&format!("{:.2},{:.2}", point.lat, point.lon));
        }
        let id = format!("{}-{key}", candidate.first_hazard().name());
        while candidate.id.is_empty() {
            let count = counts.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
            let numbered = if *count == 1 { id.clone() } else { format!("{id}-{count}") };
            if taken.insert(numbered.clone()) {
                candidate.id = numbered;
            }
        }
    }
}

//! Compares a plan's incidents with the labelled places.

use super::labels::{Harm, Label};
use super::planner::Incident;

/// How many times too large or too small a head count may be.
const TOLERANCE: u64 = 2;

/// So many of so many.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub(super) part: usize,
    pub(super) whole: usize,
}

impl Share {
    /// Counts one case, and returns whether it is in the part.
    fn count(&mut self, is_in_part: bool) -> bool {
        self.part += usize::from(is_in_part);
        self.whole += 1;
        is_in_part
    }
}

/// The shares of one event or of several, and a line for each miss.
#[derive(Default)]
pub(super) struct Score {
    /// Of the accepted incidents, those that get anything.
    pub(super) supplied: Share,
    /// Of the supplied incidents, those that are supplied by an estimate.
    pub(super) estimates: Share,
    /// Of the accepted incidents, those at a labelled place.
    pub(super) placed: Share,
    /// Of the cases where the plan or the label has a head count, those where the two agree.
    pub(super) counted: Share,
    /// Of the labelled places with harm, those that have no incident.
    pub(super) missed_places: Share,
    /// Of the labelled places with a head count, those that have no incident.
    pub(super) missed_figures: Share,
    pub(super) misses: Vec<String>,
}

impl Score {
    pub(super) fn add(&mut self, event: &str, incidents: &[Incident], labels: &[Label]) {
        let mut misses = Vec::new();
        for incident in incidents {
            let is_placed = labels.iter().any(|label| label.matches(incident));
            self.add_incident(incident, is_placed, &mut misses);
        }
        for label in labels {
            let here: Vec<_> = incidents.iter().filter(|incident| label.matches(incident)).collect();
            self.add_place(label, &here, &mut misses);
        }
        misses.sort();
        self.misses.extend(misses.iter().map(|miss| format!("{event}: {miss}")));
    }

    fn add_incident(&mut self, incident: &Incident, is_placed: bool, misses: &mut Vec<String>) {
        let summary = &incident.summary;
        if self.supplied.count(incident.is_supplied) {
            self.estimates.count(incident.is_estimate);
        } else {
            misses.push(format!("no supplies: {summary}"));
        }
        if !self.placed.count(is_placed) {
            misses.push(format!("wrong place: {summary}"));
            if incident.people.is_some() {
                self.counted.count(false);
                misses.push(format!("wrong count: at a wrong place: {summary}"));
            }
        }
    }

    /// Judges the head counts of one place's incidents as one sum, since supplies are sent for them all.
    fn add_place(&mut self, label: &Label, incidents: &[&Incident], misses: &mut Vec<String>) {
        let name = label.name();
        if label.harm != Harm::None && self.missed_places.count(incidents.is_empty()) {
            misses.push(format!("missed place: {name} ({:?}, rows {})", label.harm, label.rows));
        }
        if label.people.is_some() {
            self.missed_figures.count(incidents.is_empty());
        }
        let planned = incidents.iter().filter_map(|incident| incident.people).reduce(u64::saturating_add);
        if incidents.is_empty() || (planned, label.people) == (None, None) {
            return;
        }
        let agree = |(one, other): (u64, u64)| one.max(other) <= one.min(other).saturating_mul(TOLERANCE);
        if !self.counted.count(planned.zip(label.people).is_some_and(agree)) {
            let expected = label.people.map_or_else(
                || "no figure".to_owned(),
                |people| format!("{people} (rows {})", label.people_rows),
            );
            let summaries: Vec<_> = incidents.iter().map(|incident| incident.summary.as_str()).collect();
            misses.push(format!("wrong count: {name} has {expected}: {}", summaries.join(" + ")));
        }
    }
}

//! What has changed since an earlier plan.

use std::collections::HashMap;

use serde::Serialize;

use super::formatting::grouped;
use crate::supplies::deliveries::{Baseline, IncidentSummary};
use crate::verified::VerifiedIncident;

#[derive(Debug, Serialize)]
pub(super) struct Changes<'a> {
    /// The counts of the lists below, as a sentence.
    pub(super) summary: String,
    new: Vec<IncidentSummary>,
    gone: Vec<&'a IncidentSummary>,
    changed: Vec<Changed<'a>>,
    /// The earlier plan. It is kept so that a plan which replaces this one is compared with the same.
    since: &'a Baseline,
}

/// An incident whose head count, severity or hazard is not what it was.
#[derive(Debug, Serialize)]
struct Changed<'a> {
    before: &'a IncidentSummary,
    now: IncidentSummary,
}

fn summary(incident: &VerifiedIncident) -> IncidentSummary {
    IncidentSummary {
        id: incident.id.clone(),
        hazard: incident.hazard,
        place: incident.place.name.clone(),
        address: incident.place.address(),
        point: incident.place.point,
        severity: incident.severity,
        affected: incident.affected,
    }
}

impl<'a> Changes<'a> {
    /// Pairs the incidents by id, and those that are left by address, since an id holds the hazard's name.
    pub(super) fn new<'b>(
        since: &'a Baseline,
        incidents: impl Iterator<Item = &'b VerifiedIncident>,
    ) -> Self {
        let now: Vec<_> = incidents.map(summary).collect();
        let mut earlier: Vec<Option<usize>> = vec![None; now.len()];
        let mut is_paired = vec![false; since.incidents.len()];
        let keys: [fn(&IncidentSummary) -> &str; 2] = [|it| &it.id, |it| &it.address];
        for key in keys {
            let mut unpaired = HashMap::<_, Vec<_>>::new();
            for (index, incident) in
                since.incidents.iter().enumerate().rev().filter(|(index, _)| !is_paired[*index])
            {
                unpaired.entry(key(incident)).or_default().push(index);
            }
            for (incident, pair) in now.iter().zip(&mut earlier).filter(|(_, pair)| pair.is_none()) {
                *pair = unpaired
                    .get_mut(key(incident))
                    .and_then(Vec::pop)
                    .inspect(|index| is_paired[*index] = true);
            }
        }

        let (mut new, mut changed) = (Vec::new(), Vec::new());
        let facts = |it: &IncidentSummary| (it.affected, it.severity, it.hazard);
        for (now, pair) in now.into_iter().zip(earlier) {
            match pair.map(|index| &since.incidents[index]) {
                None => new.push(now),
                Some(before) if facts(before) != facts(&now) => changed.push(Changed { before, now }),
                Some(_) => {}
            }
        }
        let gone: Vec<_> = since
            .incidents
            .iter()
            .zip(is_paired)
            .filter(|(_, is_paired)| !is_paired)
            .map(|it| it.0)
            .collect();
        let counts = match [new.len(), gone.len(), changed.len()] {
            [0, 0, 0] => "the same".into(),
            counts => {
                let [new, gone, changed] = counts.map(|count| grouped(count as u64));
                format!("{new} new, {gone} gone, {changed} changed")
            }
        };
        let summary = format!(
            "Incidents since the plan of {}: {counts}.",
            since.created.strftime("%-d %b %Y, %H:%M UTC")
        );
        Self { summary, new, gone, changed, since }
    }
}

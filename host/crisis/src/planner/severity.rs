//! Decides an incident's severity, so that no single report can put it first.

use std::collections::HashSet;

use wardpost_model::logistics::Urgency;

use super::copies::is_relayed;
use super::figures::Figures;
use crate::extract::{more_severe, severity_of_tolls};
use crate::{Claim, Need};

/// The officer's severity, or else the highest that two sources reach, and no less than the authoritative figures
/// imply.
pub(super) fn of(figures: &Figures<'_>) -> Urgency {
    if let Some(overridden) =
        figures.candidate.officer_override.and_then(|officer_override| officer_override.severity)
    {
        return overridden;
    }
    let authoritative = figures.authoritative();
    let official = figures.official(|record| record.severity).filter(|it| *it != Urgency::Unknown);
    let said = match (&source_severities(figures, authoritative)[..], official) {
        ([], official) => official.unwrap_or(Urgency::Unknown),
        ([lone], None) => less_severe(*lone, Urgency::High),
        // A record is of the whole event, and this place may be at its edge.
        ([lone], Some(official)) => more_severe(less_severe(*lone, official), step_below(official)),
        ([first, second, ..], official) => {
            more_severe(*second, less_severe(*first, official.unwrap_or(*second)))
        }
    };
    more_severe(said, severity_of_tolls(authoritative))
}

/// The highest severity that each source claims, highest first. Relayed reports count as one source, and only if
/// there is no other.
fn source_severities(figures: &Figures<'_>, authoritative: [Option<u64>; 3]) -> Vec<Urgency> {
    let reports = (figures.candidate.statements.iter())
        .map(|it| (it.claim, it.report.source.as_deref(), is_relayed(&it.report.text)));
    let pages = figures.inquiry.pages.iter().map(|page| (&page.claim, Some(&*page.publisher), false));
    let mut all: Vec<_> = reports.chain(pages).collect();
    all.retain(|(claim, ..)| claim.severity != Urgency::Unknown && !is_overruled(claim, authoritative));
    all.sort_by_key(|(claim, ..)| claim.severity as u8);
    if all.iter().all(|(.., is_relayed)| *is_relayed) {
        all.truncate(1);
    } else {
        all.retain(|(.., is_relayed)| !is_relayed);
    }
    let mut authors = HashSet::new();
    all.retain(|(_, author, _)| author.is_none_or(|author| authors.insert(author)));
    all.into_iter().map(|(claim, ..)| claim.severity).collect()
}

/// Whether the claim owes its severity to a figure that an authoritative one replaces.
fn is_overruled(claim: &Claim, authoritative: [Option<u64>; 3]) -> bool {
    let own = [claim.deaths, claim.injured, claim.affected];
    let corrected = severity_of_tolls(std::array::from_fn(|index| authoritative[index].or(own[index])));
    (severity_of_tolls(own) as u8) < corrected as u8 && !claim.needs.contains(&Need::Rescue)
}

fn less_severe(one: Urgency, other: Urgency) -> Urgency {
    std::cmp::max_by_key(one, other, |severity| *severity as u8)
}

fn step_below(severity: Urgency) -> Urgency {
    match severity {
        Urgency::Critical => Urgency::High,
        Urgency::High => Urgency::Moderate,
        Urgency::Moderate | Urgency::Low | Urgency::Unknown => Urgency::Low,
    }
}

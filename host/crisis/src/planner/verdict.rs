//! Scores a candidate, and makes it an incident or says why not.

use wardpost_model::logistics::Urgency;

use super::candidate::{Candidate, quote, quoted};
use super::figures::{Figures, Numbers};
use super::inquiry::Inquiry;
use super::{official, severity};
use crate::verified::{Basis, Doubt, Evidence, EvidenceKind, Incident, Rejected};
use crate::{HouseholdSize, OfficialStatus, Override, OverrideAction};

const ACCEPTED_FROM: f64 = 0.4;

/// How many official records are quoted as evidence. A declaration has one for each county, and a few are enough.
const QUOTED_RECORDS: usize = 5;

/// The confidence in an incident, to three decimals, given its independent web sources' credibilities and the
/// official status.
fn confidence(credibilities: &[f64], official: OfficialStatus) -> f64 {
    let count = credibilities.len() as f64;
    let mean = credibilities.iter().fold(0.0, |sum, one| sum + one) / count.max(1.0);
    let web = (0.06 * count + 0.1 * mean).min(0.4) + 0.1 * mean;
    let score = match official {
        OfficialStatus::Confirmed => (web + 0.5).min(1.0),
        OfficialStatus::Contradicted => web / 2.0,
        OfficialStatus::NoRecord | OfficialStatus::Unavailable => web,
    };
    (score * 1000.0).round() / 1000.0
}

pub(super) fn decide(
    candidate: &Candidate<'_>,
    inquiry: &Inquiry,
    household_size: HouseholdSize,
) -> Result<Incident, Box<Rejected>> {
    let official = inquiry.registry.status;
    let score = confidence(&inquiry.pages.iter().map(|page| page.credibility).collect::<Vec<_>>(), official);
    let mut reasoning = official::summary(&inquiry.registry, candidate.hazard);
    reasoning.push(web_summary(inquiry));
    let rejected = |reason: &str, message| Rejected {
        id: candidate.id.clone(),
        hazard: candidate.hazard,
        place: Some(candidate.place.name.clone()),
        location: Some(candidate.place.into()),
        reason: reason.into(),
        message,
        rows: candidate.rows.clone(),
        evidence: evidence(candidate, inquiry),
    };
    let (basis, confidence) = match (candidate.officer_override, official) {
        (Some(Override { action: OverrideAction::Reject, officer, .. }), _) => {
            return Err(rejected("struck_out", format!("Struck out by {officer}.")).into());
        }
        (Some(_), _) => (Basis::Officer, 1.0),
        (None, OfficialStatus::Confirmed) => (Basis::Official, score),
        _ if score >= ACCEPTED_FROM => (Basis::WebOnly, score),
        (None, official) => {
            let reason = match official {
                OfficialStatus::Contradicted => "contradicted",
                OfficialStatus::Unavailable => "source_unavailable",
                _ => "no_record",
            };
            let message = format!("{} Confidence {score} is under {ACCEPTED_FROM}.", reasoning.join(" "));
            return Err(rejected(reason, message).into());
        }
    };
    reasoning.push(match (basis, candidate.officer_override) {
        (_, Some(officer_override)) => format!("Confirmed by {}.", officer_override.officer),
        (Basis::WebOnly, _) => format!("Accepted on web evidence alone, with confidence {score}."),
        _ => format!("Accepted with confidence {score}."),
    });
    reasoning.extend(candidate.warning.clone());

    let figures = Figures { candidate, inquiry, household_size };
    let Numbers { deaths, injured, affected, head_count, mut doubts } = figures.choose(&mut reasoning);
    if basis == Basis::Official && official::is_far(&inquiry.registry) {
        doubts.insert(Doubt::FarFromEvent);
    }
    Ok(Incident {
        id: candidate.id.clone(),
        hazard: candidate.hazard,
        place: candidate.place.clone(),
        moved_to: candidate.is_moved.then(|| candidate.place.key()),
        severity: severity::of(&figures),
        deaths,
        injured,
        affected,
        head_count,
        household_size,
        doubts,
        harm_reported: is_harm_reported(candidate, inquiry),
        needs: candidate
            .officer_override
            .and_then(|officer_override| officer_override.needs.clone())
            .unwrap_or_else(|| candidate.needs()),
        first_reported: candidate.period().map(|(first, _)| first),
        last_reported: candidate.period().map(|(_, last)| last),
        reports: candidate.statements.len(),
        confidence,
        basis,
        official,
        evidence: evidence(candidate, inquiry),
        reasoning,
    })
}

/// Rejects an incident that nothing but a passing mention ties to its place. A large batch names many towns that a
/// disaster has not struck, and an official record confirms the disaster alone.
pub(super) fn unless_passing_mention(
    candidate: &Candidate<'_>,
    incident: Incident,
) -> Result<Incident, Box<Rejected>> {
    if incident.basis != Basis::Official || incident.shows_need() {
        return Ok(incident);
    }
    Err(Box::new(Rejected {
        id: incident.id,
        hazard: incident.hazard,
        location: Some((&incident.place).into()),
        place: Some(incident.place.name),
        reason: "no_harm".into(),
        message: "The disaster is confirmed, but few reports name this place, and none tells of harm there."
            .into(),
        rows: candidate.rows.clone(),
        evidence: incident.evidence,
    }))
}

fn is_harm_reported(candidate: &Candidate<'_>, inquiry: &Inquiry) -> bool {
    let is_harm = |severity| matches!(severity, Urgency::Critical | Urgency::High | Urgency::Moderate);
    let mut claims =
        candidate.statements.iter().map(|it| it.claim).chain(inquiry.pages.iter().map(|page| &page.claim));
    let ruled = candidate.officer_override.and_then(|officer_override| officer_override.severity);
    ruled.is_some_and(is_harm) || claims.any(|claim| is_harm(claim.severity))
}

fn web_summary(inquiry: &Inquiry) -> String {
    match (&inquiry.search_failure, inquiry.pages.len()) {
        (Some(cause), _) => format!("Web search is unavailable ({cause})."),
        (None, 0) => "No credible web source tells of it.".into(),
        (None, 1) => "One web source tells of it.".into(),
        (None, count) => format!("{count} independent web sources tell of it."),
    }
}

fn evidence(candidate: &Candidate<'_>, inquiry: &Inquiry) -> Vec<Evidence> {
    let officer = candidate.officer_override.map(|officer_override| Evidence {
        kind: EvidenceKind::Officer,
        source: officer_override.officer.clone(),
        text: quote(officer_override.note.as_deref().unwrap_or(
            if officer_override.action != OverrideAction::Reject { "Confirmed." } else { "Struck out." },
        )),
        url: None,
        time: officer_override.time,
    });
    let records = inquiry.registry.records.iter().take(QUOTED_RECORDS).map(|record| Evidence {
        kind: EvidenceKind::Official,
        source: quote(&format!("{} {}", record.source, record.id)),
        text: quote(&record.title),
        url: record.url.as_deref().map(quote),
        time: record.time,
    });
    let pages = inquiry.pages.iter().map(|page| Evidence {
        kind: EvidenceKind::Web,
        source: page.publisher.clone(),
        text: quote(&format!("{}: {}", page.result.title, page.result.snippet)),
        url: Some(quote(&page.result.url)),
        time: page.result.published,
    });
    officer.into_iter().chain(records).chain(pages).chain(quoted(&candidate.statements)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_follows_its_formula() {
        assert_eq!(confidence(&[], OfficialStatus::NoRecord), 0.0);
        assert_eq!(confidence(&[], OfficialStatus::Confirmed), 0.5);
        assert_eq!(confidence(&[0.9, 0.8, 0.7, 0.8], OfficialStatus::Unavailable), 0.4);
        assert_eq!(confidence(&[0.4; 5], OfficialStatus::NoRecord), 0.38);
        assert_eq!(confidence(&[1.0; 9], OfficialStatus::Confirmed), 1.0);
        assert_eq!(confidence(&[1.0; 9], OfficialStatus::Contradicted), 0.25);
    }
}

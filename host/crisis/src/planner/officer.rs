//! Applies the officer's overrides to the candidates.

use std::collections::{HashMap, HashSet};

use super::candidate::{self, Candidate, quote};
use super::context::Statement;
use super::guard::Screened;
use super::{copies, relocation};
use crate::gazetteer::fold;
use crate::officer_override::SAME_PLACE_KM;
use crate::verified::Rejected;
use crate::{Claim, Extent, Hazard, Override, OverrideAction, Place};

/// How many incidents at places of the same name a warning lists.
const SHOWN_NAMESAKES: usize = 5;

/// Applies each override, and returns those that have no effect. `unusable` are the claims that have no destination.
///
/// Rows whose id is known come first. The others are matched by place and type.
pub(super) fn apply<'a>(
    overrides: &'a [Override],
    reports: &'a [(Screened, Vec<Claim>)],
    candidates: &mut Vec<Candidate<'a>>,
    unusable: &mut Vec<Rejected>,
) -> Vec<Rejected> {
    if overrides.is_empty() {
        return Vec::new();
    }
    candidate::name(candidates);
    let by_id: HashMap<_, _> =
        candidates.iter().enumerate().map(|(index, it)| (it.id.clone(), index)).collect();
    let unusable_by_id: HashMap<_, _> =
        unusable.iter().enumerate().map(|(index, it)| (it.id.clone(), index)).collect();
    let (mut by_place, mut relocated, mut placed) = (Vec::new(), Vec::new(), HashSet::new());
    let mut unmatched = Vec::new();
    for ruling in overrides {
        let id = ruling.id.as_deref().unwrap_or_default();
        // These ids are only numbers, which shift as reports come in, so the type must agree too.
        let claims = unusable_by_id.get(id).filter(|&&index| unusable[index].hazard.may_be(ruling.hazard));
        if let Some(&index) = by_id.get(id) {
            let reported = candidates[index].place;
            if let Err(fault) = rule_on(&mut candidates[index], ruling) {
                unmatched.push(without_effect(ruling, &fault));
            } else if candidates[index].place.address() != reported.address() {
                relocated.push(index);
            }
        } else if let Some(&index) = claims {
            match rule_on_unusable(&mut unusable[index], ruling, reports) {
                Ok(Some(candidate)) => {
                    placed.extend((!candidate.rows.is_empty()).then(|| id.to_owned()));
                    relocated.push(candidates.len());
                    candidates.push(candidate);
                }
                Ok(None) => {}
                Err(fault) => unmatched.push(without_effect(ruling, &fault)),
            }
        } else if !ruling.is_unanswered || id.starts_with("no-place") && ruling.place.found.is_some() {
            by_place.push(ruling);
        }
    }
    unusable.retain(|rejected| !placed.contains(&rejected.id));
    relocation::merge_at_destinations(candidates, &relocated);

    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, candidate) in candidates.iter().enumerate() {
        by_name.entry(fold(&candidate.place.name)).or_default().push(index);
    }
    for ruling in by_place {
        let Some(place) = &ruling.place.found else {
            unmatched.push(without_effect(ruling, "no incident has its id, and it gives no known place"));
            continue;
        };
        let namesakes = by_name.get(&fold(&place.name)).map_or(&[][..], Vec::as_slice);
        unmatched.extend(rule_by_place(ruling, place, namesakes, candidates));
    }
    unmatched
}

/// Applies a row to the candidate that has its id. Its place and its type, if they differ, correct the candidate's.
fn rule_on<'a>(candidate: &mut Candidate<'a>, ruling: &'a Override) -> Result<(), String> {
    if ruling.action != OverrideAction::Reject {
        let is_retyped = ![Hazard::Unknown, candidate.hazard].contains(&ruling.hazard);
        if ruling.is_unanswered && !is_retyped && !relocation::is_changed(&ruling.place, candidate.place) {
            return Ok(());
        }
        let place = relocation::destination(&ruling.place, candidate.place)?;
        if place.address() != candidate.place.address() {
            let (row, reported) = (ruling.row, candidate.place.address());
            candidate.warning = Some(format!("Row {row} of the overrides moves it here from {reported}."));
        }
        candidate.place = place;
        if is_retyped && !candidate.hazard.is_kind_of(ruling.hazard) {
            candidate.hazard = ruling.hazard;
        }
    }
    candidate.officer_override = Some(ruling);
    Ok(())
}

/// Applies a row to claims that had no destination, and returns the candidate that it makes by giving them one.
fn rule_on_unusable<'a>(
    claims: &mut Rejected,
    ruling: &'a Override,
    reports: &'a [(Screened, Vec<Claim>)],
) -> Result<Option<Candidate<'a>>, String> {
    let is_quarantined = claims.reason == "quarantined";
    if ruling.action == OverrideAction::Reject {
        if !is_quarantined {
            (claims.reason, claims.message) =
                ("struck_out".into(), format!("Struck out by {}.", ruling.officer));
        }
        return Ok(None);
    }
    let is_as_written =
        ruling.place.name == claims.place && (claims.place.is_some() || ruling.place.point.is_none());
    let place = ruling.place.found.as_ref().filter(|place| place.extent != Extent::Country);
    if ruling.is_unanswered && (is_as_written || is_quarantined || claims.place.is_some() && place.is_none())
    {
        return Ok(None);
    }
    let fault = ruling.place.fault.clone().filter(|_| ruling.place.name.is_some());
    let place = place.ok_or_else(|| fault.unwrap_or("it needs a town, or a lat and a lon".into()))?;

    let rows: HashSet<_> = claims.rows.iter().collect();
    let believed = reports.iter().filter(|(it, _)| !it.is_hostile && rows.contains(&it.report.row));
    let mut statements: Vec<_> = believed
        .flat_map(|(screened, all)| {
            all.iter().map(move |claim| Statement { report: &screened.report, claim })
        })
        .filter(|it| it.claim.hazard == claims.hazard)
        .filter(|it| it.claim.place.as_ref().map(|place| &place.name) == claims.place.as_ref())
        .collect();
    copies::deduplicate(&mut statements);
    // Several reports with no place may be about several places, so their figures cannot be taken for this one.
    if statements.len() > 1 {
        statements.clear();
    }
    let hazard = if ruling.hazard == Hazard::Unknown { claims.hazard } else { ruling.hazard };
    let rows = if statements.is_empty() { Vec::new() } else { claims.rows.clone() };
    Ok(Some(Candidate { hazard, statements, rows, ..added(ruling, place, None) }))
}

/// Applies a row by its place and type. A rejection applies to every match. A confirmation applies to the most
/// reported match, so that its people count once, and adds an incident if there is none.
fn rule_by_place<'a>(
    ruling: &'a Override,
    place: &'a Place,
    namesakes: &[usize],
    candidates: &mut Vec<Candidate<'a>>,
) -> Option<Rejected> {
    let is_rejection = ruling.action == OverrideAction::Reject;
    let matching = |is_there: &dyn Fn(&Place) -> bool| {
        // An incident that has gone is no reason to strike out one of another type.
        let is_strict = is_rejection && ruling.id.is_some();
        let is_type =
            |it: &Candidate<'_>| it.hazard == ruling.hazard || !is_strict && it.may_be(ruling.hazard);
        let is_match = |index: &usize| is_type(&candidates[*index]) && is_there(candidates[*index].place);
        namesakes.iter().copied().filter(is_match).collect::<Vec<_>>()
    };
    let address = fold(&place.address());
    let mut matches = matching(&|reported| fold(&reported.address()) == address);
    if let Some(point) = ruling.place.point.filter(|_| matches.is_empty()) {
        matches = matching(&|reported| reported.point.km_to(point) <= SAME_PLACE_KM);
    }
    let earlier = matches.iter().find_map(|&index| candidates[index].officer_override);
    matches.retain(|&index| candidates[index].officer_override.is_none());
    if let Some(earlier) = earlier.filter(|_| matches.is_empty()) {
        return Some(without_effect(ruling, &format!("row {} is about the same incident", earlier.row)));
    }
    if !is_rejection {
        matches = Vec::from_iter(matches.into_iter().max_by_key(|&index| candidates[index].statements.len()));
    }
    for &index in &matches {
        let candidate = &mut candidates[index];
        candidate.officer_override = Some(ruling);
        if !is_rejection {
            candidate.place = relocation::at_point(&ruling.place, candidate.place);
        }
        if ruling.hazard.is_kind_of(candidate.hazard) {
            candidate.hazard = ruling.hazard;
        }
    }
    if !matches.is_empty() {
        return None;
    }
    let message = unmatched_message(ruling, place, namesakes.iter().map(|&index| &candidates[index]));
    if ruling.action != OverrideAction::Confirm {
        return Some(listed(ruling, message));
    }
    let warning = namesakes.first().map(|_| message).inspect(|message| tracing::warn!("{message}"));
    candidates.push(added(ruling, place, warning));
    None
}

/// A candidate that only the officer tells of.
fn added<'a>(ruling: &'a Override, place: &'a Place, warning: Option<String>) -> Candidate<'a> {
    let (id, statements, rows) = Default::default();
    Candidate { id, hazard: ruling.hazard, place, statements, rows, officer_override: Some(ruling), warning }
}

fn without_effect(ruling: &Override, cause: &str) -> Rejected {
    let id = ruling.id.as_ref().map(|id| format!(" ({:?})", quote(id))).unwrap_or_default();
    listed(ruling, format!("Row {} of the overrides{id} has no effect: {cause}.", ruling.row))
}

/// Warns of a row that changes nothing, and lists it with the rejected claims.
fn listed(ruling: &Override, message: String) -> Rejected {
    tracing::warn!("{message}");
    Rejected {
        id: format!("ruling-{}", ruling.row),
        hazard: ruling.hazard,
        place: ruling.place.found.as_ref().map(|place| place.name.clone()),
        reason: "ruling_unmatched".into(),
        message,
        rows: Vec::new(),
        evidence: Vec::new(),
    }
}

/// Says what an override that matches nothing does, and which incidents it may have been meant for.
fn unmatched_message<'a>(
    ruling: &Override,
    place: &Place,
    namesakes: impl Iterator<Item = &'a Candidate<'a>>,
) -> String {
    let effect = match ruling.action {
        OverrideAction::Confirm => "adds one",
        OverrideAction::Correct => "corrects nothing",
        OverrideAction::Reject => "strikes nothing out",
    };
    let mut message = format!(
        "Row {} of the overrides ({} at {}) matches no reported incident, so it {effect}.",
        ruling.row,
        ruling.hazard.name(),
        place.address()
    );
    let shown =
        namesakes.take(SHOWN_NAMESAKES).map(|it| format!("{} at {}", it.hazard.name(), it.place.address()));
    let shown = shown.collect::<Vec<_>>().join("; ");
    if !shown.is_empty() {
        message += &format!(" Reports tell of: {shown}. To rule on one, give its type and its province.");
    }
    message
}

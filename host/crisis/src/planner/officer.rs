//! Applies the officer's overrides to the candidates.

use std::collections::{HashMap, HashSet};

use super::candidate::{self, Candidate, quote};
use super::placeless::Placeless;
use super::{copies, relocation};
use crate::gazetteer::fold;
use crate::officer_override::{OFFICER_POINT_KM, is_placeless_id};
use crate::verified::Rejected;
use crate::{Extent, Hazard, Override, OverrideAction, Place};

/// How many incidents at places of the same name a warning lists.
const SHOWN_NAMESAKES: usize = 5;

/// Applies the overrides file by file, so that a later file can rule on what an earlier one added or moved. Returns
/// the rows that have no effect.
pub(super) fn apply<'a>(
    overrides: &'a [Override],
    candidates: &mut Vec<Candidate<'a>>,
    placeless: &mut Vec<Placeless<'a>>,
) -> Vec<Rejected> {
    // A report that is placed may join others and cannot be taken out again, so only the last word on it is applied.
    let placeless_id = |ruling: &'a Override| ruling.id.as_deref().filter(|id| is_placeless_id(id));
    let mut last_words = HashMap::new();
    for ruling in overrides {
        if let Some(id) = placeless_id(ruling) {
            last_words.insert(id, ruling.over(last_words.get(id).copied()));
        }
    }
    let mut unmatched = Vec::new();
    for file in overrides.chunk_by(|one, next| one.file == next.file) {
        let rulings =
            file.iter().filter_map(|it| placeless_id(it).map_or(Some(it), |id| last_words.remove(id)));
        unmatched.extend(apply_file(rulings, candidates, placeless));
        candidate::name(candidates);
    }
    unmatched
}

/// Rows whose id is known come first. The others are matched by place and type.
fn apply_file<'a>(
    rulings: impl Iterator<Item = &'a Override>,
    candidates: &mut Vec<Candidate<'a>>,
    placeless: &mut Vec<Placeless<'a>>,
) -> Vec<Rejected> {
    let by_id: HashMap<_, _> =
        candidates.iter().enumerate().map(|(index, it)| (it.id.clone(), index)).collect();
    let placeless_by_id: HashMap<_, _> =
        placeless.iter().enumerate().map(|(index, it)| (it.id.clone(), index)).collect();
    let (mut by_place, mut relocated, mut placed) = (Vec::new(), Vec::new(), HashSet::new());
    let mut unmatched = Vec::new();
    for ruling in rulings {
        let id = ruling.id.as_deref().unwrap_or_default();
        let is_rejection = ruling.action == OverrideAction::Reject;
        if let Some(&index) = by_id.get(id) {
            let reported = candidates[index].place;
            if let Err(fault) = rule_on(&mut candidates[index], ruling) {
                unmatched.push(without_effect(ruling, &fault));
            } else if candidates[index].place.address() != reported.address() {
                relocated.push(index);
            }
        } else if let Some(&index) = placeless_by_id.get(id) {
            if is_rejection {
                placeless[index].struck_out_by = Some(&ruling.officer);
                continue;
            }
            match with_place(&placeless[index], ruling) {
                Ok(candidate) => {
                    placed.insert(id);
                    relocated.push(candidates.len());
                    candidates.push(candidate);
                }
                Err(fault) => unmatched.push(without_effect(ruling, &fault)),
            }
        } else if is_placeless_id(id) && (is_rejection || !ruling.has_head_count()) {
            let cause =
                "its report is not among those without a place; to add an incident, fill in `affected`";
            unmatched.push(without_effect(ruling, cause));
        } else {
            by_place.push(ruling);
        }
    }
    placeless.retain(|it| !placed.contains(it.id.as_str()));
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
        // A place that the officer left as a plan wrote it must not undo a move in an earlier file.
        if !(ruling.is_place_unedited && candidate.officer_override.is_some()) {
            let place = relocation::destination(&ruling.place, candidate.place)?;
            let reported = candidate.place.address();
            if place.address() != reported {
                candidate.warning = Some(format!("{} moves it here from {reported}.", ruling.origin()));
                candidate.is_moved = true;
            }
            candidate.place = place;
        }
        if !ruling.is_type_unedited && !candidate.hazard.is_kind_of(ruling.hazard) {
            candidate.hazard = ruling.hazard;
        }
    }
    candidate.officer_override = Some(ruling.over(candidate.officer_override));
    Ok(())
}

/// The candidate that a row makes of a report by giving it a destination.
fn with_place<'a>(report: &Placeless<'a>, ruling: &'a Override) -> Result<Candidate<'a>, String> {
    let place = ruling.place.found.as_ref().filter(|place| place.extent != Extent::Country);
    let fault = ruling.place.fault.clone().filter(|_| ruling.place.name.is_some());
    let place = place.ok_or_else(|| fault.unwrap_or("it needs a town, or a lat and a lon".into()))?;
    let mut statements = report.statements.clone();
    copies::deduplicate(&mut statements);
    let hazard = if ruling.hazard == Hazard::Unknown { report.hazard() } else { ruling.hazard };
    Ok(Candidate { hazard, statements, rows: report.rows(), ..added(ruling, place, None) })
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
        matches = matching(&|reported| reported.point.km_to(point) <= OFFICER_POINT_KM);
    }
    let in_same_file = |index: usize| candidates[index].officer_override.filter(|it| it.file == ruling.file);
    let earlier = matches.iter().find_map(|&index| in_same_file(index));
    matches.retain(|&index| in_same_file(index).is_none());
    if let Some(earlier) = earlier.filter(|_| matches.is_empty()) {
        return Some(without_effect(ruling, &format!("row {} is about the same incident", earlier.row)));
    }
    if !is_rejection {
        matches = Vec::from_iter(matches.into_iter().max_by_key(|&index| candidates[index].statements.len()));
    }
    for &index in &matches {
        let candidate = &mut candidates[index];
        candidate.officer_override = Some(ruling.over(candidate.officer_override));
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
    let (id, is_moved, statements, rows) = Default::default();
    Candidate {
        id,
        hazard: ruling.hazard,
        place,
        is_moved,
        statements,
        rows,
        officer_override: Some(ruling),
        warning,
    }
}

fn without_effect(ruling: &Override, cause: &str) -> Rejected {
    let id = ruling.id.as_ref().map(|id| format!(" ({:?})", quote(id))).unwrap_or_default();
    listed(ruling, format!("{}{id} has no effect: {cause}.", ruling.origin()))
}

/// Warns of a row that changes nothing, and lists it with the rejected claims.
fn listed(ruling: &Override, message: String) -> Rejected {
    tracing::warn!("{message}");
    Rejected {
        id: match ruling.file {
            0 => format!("ruling-{}", ruling.row),
            file => format!("ruling-{}-{}", file + 1, ruling.row),
        },
        hazard: ruling.hazard,
        place: ruling.place.found.as_ref().map(|place| place.name.clone()),
        location: ruling.place.found.as_ref().map(Into::into),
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
        "{} ({} at {}) matches no reported incident, so it {effect}.",
        ruling.origin(),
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

//! Applies the officer's overrides to the candidates.

use std::collections::HashMap;

use super::candidate::Candidate;
use crate::gazetteer::fold;
use crate::verified::Rejected;
use crate::{Override, OverrideAction};

/// How many incidents at places of the same name a warning lists.
const SHOWN_NAMESAKES: usize = 5;

/// Applies each override, and returns the corrections and rejections that match nothing. A rejection applies to
/// every match. A confirmation applies to the most reported match, so that its people count once, and adds an
/// incident if there is none.
pub(super) fn apply<'a>(overrides: &'a [Override], candidates: &mut Vec<Candidate<'a>>) -> Vec<Rejected> {
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, candidate) in candidates.iter().enumerate() {
        by_name.entry(fold(&candidate.place.name)).or_default().push(index);
    }
    let mut unmatched = Vec::new();
    for officer_override in overrides {
        let namesakes = by_name.get(&fold(&officer_override.place.name)).map_or(&[][..], Vec::as_slice);
        let address = fold(&officer_override.place.address());
        let mut matches = namesakes.to_vec();
        matches.retain(|&index| {
            candidates[index].hazard.may_be(officer_override.hazard)
                && fold(&candidates[index].place.address()) == address
        });
        if officer_override.action != OverrideAction::Reject {
            matches =
                Vec::from_iter(matches.into_iter().max_by_key(|&index| candidates[index].statements.len()));
        }
        for &index in &matches {
            let candidate = &mut candidates[index];
            candidate.officer_override = Some(officer_override);
            if officer_override.hazard.is_kind_of(candidate.hazard) {
                candidate.hazard = officer_override.hazard;
            }
        }
        if !matches.is_empty() {
            continue;
        }
        let message = unmatched_message(officer_override, namesakes.iter().map(|&index| &candidates[index]));
        if officer_override.action != OverrideAction::Confirm || !namesakes.is_empty() {
            tracing::warn!("{message}");
        }
        if officer_override.action == OverrideAction::Confirm {
            let (id, statements, rows) = Default::default();
            let (hazard, place, warning) =
                (officer_override.hazard, &officer_override.place, namesakes.first().map(|_| message));
            candidates.push(Candidate {
                id,
                hazard,
                place,
                statements,
                rows,
                officer_override: Some(officer_override),
                warning,
            });
        } else {
            unmatched.push(Rejected {
                id: format!("ruling-{}", officer_override.row),
                hazard: officer_override.hazard,
                place: Some(officer_override.place.name.clone()),
                reason: "ruling_unmatched".into(),
                message,
                rows: Vec::new(),
                evidence: Vec::new(),
            });
        }
    }
    unmatched
}

/// Says what an override that matches nothing does, and which incidents it may have been meant for.
fn unmatched_message<'a>(
    officer_override: &Override,
    namesakes: impl Iterator<Item = &'a Candidate<'a>>,
) -> String {
    let effect = match officer_override.action {
        OverrideAction::Confirm => "adds one",
        OverrideAction::Correct => "corrects nothing",
        OverrideAction::Reject => "strikes nothing out",
    };
    let mut message = format!(
        "Row {} of the overrides ({} at {}) matches no reported incident, so it {effect}.",
        officer_override.row,
        officer_override.hazard.name(),
        officer_override.place.address()
    );
    let shown =
        namesakes.take(SHOWN_NAMESAKES).map(|it| format!("{} at {}", it.hazard.name(), it.place.address()));
    let shown = shown.collect::<Vec<_>>().join("; ");
    if !shown.is_empty() {
        message += &format!(" Reports tell of: {shown}. To rule on one, give its type and its province.");
    }
    message
}

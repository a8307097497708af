//! Rates a claim's severity from its numbers and its wording.

use wardpost_model::logistics::Urgency;

use super::stance::Stance;
use super::vocabulary::Cue;
use crate::{Claim, Need};

/// Deaths, injured and affected from which a claim is critical. Ten deaths make a disaster for EM-DAT; the rest are ours.
const CRITICAL: [u64; 3] = [10, 100, 10_000];
/// The same for high.
const HIGH: [u64; 3] = [1, 10, 1_000];

/// The severity that numbers of dead, injured and affected people imply by themselves.
pub(crate) fn of_tolls(tolls: [Option<u64>; 3]) -> Urgency {
    let thresholds = [(CRITICAL, Urgency::Critical), (HIGH, Urgency::High), ([1; 3], Urgency::Moderate)];
    let reached = thresholds.into_iter().find(|(threshold, _)| {
        tolls.iter().zip(threshold).any(|(toll, threshold)| *toll >= Some(*threshold))
    });
    reached.map_or(Urgency::Unknown, |(_, severity)| severity)
}

pub(crate) fn more_severe(one: Urgency, other: Urgency) -> Urgency {
    std::cmp::min_by_key(one, other, |severity| *severity as u8)
}

pub(super) fn of(claim: &Claim, stance: &Stance<'_, '_>) -> Urgency {
    let counted = of_tolls([claim.deaths, claim.injured, claim.affected.max(claim.trapped)]);
    let is_harmful = counted != Urgency::Unknown || stance.affirms_harm();
    let has_uncounted_deaths = claim.deaths.is_none() && stance.affirms(Cue::Death);
    if counted == Urgency::Critical || claim.needs.contains(&Need::Rescue) {
        Urgency::Critical
    } else if counted == Urgency::High || has_uncounted_deaths || is_harmful && stance.says(Cue::Grave) {
        Urgency::High
    } else if (stance.says(Cue::Slight) || stance.denies_harm()) && claim.needs.is_empty() {
        Urgency::Low
    } else if is_harmful || !claim.needs.is_empty() || stance.says(Cue::Grave) {
        Urgency::Moderate
    } else {
        Urgency::Unknown
    }
}

//! Decides how many people each incident is planned for, with a starter allotment where nobody has counted them.

use std::cmp::Reverse;

use super::wording::grouped;
use crate::incident_index::{IncidentIndex, is_one_disaster};
use crate::verified::{HeadCount, Incident, VerifiedIncident};

/// How many times the starter allotment a toll can raise an estimate to. More should wait for a count.
const MAX_SCALE: u64 = 10;

/// The number of people that an incident is planned for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum People {
    /// Its head count.
    Counted(u64),
    /// A starter allotment.
    Estimated(u64),
    /// It has no head count, and smaller places inside it are planned for the same harm.
    PlannedInside,
    /// It has no head count, and its people are planned for under a related hazard at the same place.
    PlannedAlongside,
    /// It has no head count, and gets no starter allotment.
    Unknown,
}

impl People {
    pub(crate) fn number(self) -> Option<u64> {
        match self {
            Self::Counted(people) | Self::Estimated(people) => Some(people),
            Self::PlannedInside | Self::PlannedAlongside | Self::Unknown => None,
        }
    }

    /// Says what is planned for an incident with no head count, and why.
    pub(crate) fn explanation(self) -> Option<String> {
        match self {
            Self::Counted(_) => None,
            Self::Estimated(people) => Some(format!(
                "Nobody gives a head count, so it gets a starter allotment for an estimated {} people.",
                grouped(people)
            )),
            Self::PlannedInside => Some(
                "Nobody gives a head count. Places inside it are planned for, so it gets no starter allotment besides."
                    .into(),
            ),
            Self::PlannedAlongside => Some(
                "Nobody gives a head count. Its people are planned for under a related hazard at the same place, so it \
                 gets no starter allotment besides."
                    .into(),
            ),
            Self::Unknown => Some("Without a head count it has no need to plan for.".into()),
        }
    }
}

/// What is planned at the smaller places inside a wider one.
#[derive(Clone, Copy, Default)]
struct Inside {
    toll: u64,
    has_count: bool,
    /// Whether a counted place gives no toll, so that all of the wider toll may be its own.
    has_count_without_toll: bool,
}

impl Inside {
    fn and(self, other: Self) -> Self {
        Self {
            toll: self.toll.saturating_add(other.toll),
            has_count: self.has_count || other.has_count,
            has_count_without_toll: self.has_count_without_toll || other.has_count_without_toll,
        }
    }
}

fn toll(incident: &Incident) -> u64 {
    incident.deaths.unwrap_or(0).saturating_add(incident.injured.unwrap_or(0))
}

/// The head count. A figure whose `head_count` is unknown is only a floor, such as the number who are trapped.
fn head_count(incident: &Incident) -> Option<u64> {
    incident.affected.filter(|_| incident.head_count != HeadCount::Unknown)
}

/// The people of each incident. `starter` is the least that an estimate is, and 0 turns estimates off.
pub(super) fn people(incidents: &[VerifiedIncident], starter: u64) -> Vec<People> {
    let incidents = Vec::from_iter(incidents.iter().map(|incident| -> &Incident { incident }));
    let IncidentIndex { by_place, inside } = IncidentIndex::new(&incidents);
    let mut all = vec![People::Unknown; incidents.len()];
    let mut shares = vec![Inside::default(); incidents.len()];
    for mut group in by_place {
        group.sort_by_key(|&index| (head_count(incidents[index]).is_none(), Reverse(toll(incidents[index]))));
        for (rank, &index) in group.iter().enumerate() {
            let incident = incidents[index];
            let inside =
                inside[index].iter().map(|&inner| shares[inner]).fold(Inside::default(), Inside::and);
            let related = group[..rank].iter().filter(|&&other| is_one_disaster(incident, incidents[other]));
            all[index] = match head_count(incident) {
                Some(people) => People::Counted(people),
                None => {
                    estimate(incident, inside, &Vec::from_iter(related.map(|&other| all[other])), starter)
                }
            };
            if all[index].number() > Some(0) || all[index] == People::PlannedAlongside {
                let has_count = head_count(incident).is_some();
                shares[index] = Inside {
                    toll: toll(incident).saturating_sub(inside.toll),
                    has_count,
                    has_count_without_toll: has_count && toll(incident) == 0,
                };
            }
        }
    }
    all
}

/// What an incident with no head count is planned for, beyond what is planned `inside` its place and for the
/// `related` hazards there.
fn estimate(incident: &Incident, inside: Inside, related: &[People], starter: u64) -> People {
    let own_toll = toll(incident).saturating_sub(inside.toll);
    let is_planned_inside = match own_toll {
        0 => inside.has_count || toll(incident) > 0,
        _ => inside.has_count_without_toll,
    };
    let alongside = related.iter().filter_map(|people| people.number()).fold(0, u64::saturating_add);
    let least = if alongside > 0 { 0 } else { starter };
    // Each person killed or hurt stands for one stricken household.
    let by_toll = incident.household_size.people(own_toll).clamp(least, starter.saturating_mul(MAX_SCALE));
    let allotment = if is_planned_inside { 0 } else { by_toll.saturating_sub(alongside) };
    match allotment.max(incident.affected.unwrap_or(0)) {
        _ if !incident.shows_need() => People::Unknown,
        people @ 1.. => People::Estimated(people),
        0 if starter == 0 => People::Unknown,
        0 if is_planned_inside => People::PlannedInside,
        0 => People::PlannedAlongside,
    }
}

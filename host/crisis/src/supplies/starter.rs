//! Decides how many people each incident is planned for, with a starter allotment where nobody has counted them.

use std::collections::HashMap;

use super::wording::grouped;
use crate::verified::{Incident, VerifiedIncident};
use crate::{Extent, Place};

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
    /// It has no head count, and gets no starter allotment.
    Unknown,
}

impl People {
    pub(crate) fn number(self) -> Option<u64> {
        match self {
            Self::Counted(people) | Self::Estimated(people) => Some(people),
            Self::PlannedInside | Self::Unknown => None,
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

/// Names the division of this `extent` that `place` is or lies in.
fn division(place: &Place, extent: Extent) -> (Extent, [Option<&str>; 3]) {
    let district = place.district.as_deref().filter(|_| extent == Extent::District);
    (extent, [place.country.as_deref(), place.province.as_deref(), district])
}

/// The people of each incident. `starter` is the least that an estimate is, and 0 turns estimates off.
pub(super) fn people(incidents: &[VerifiedIncident], starter: u64) -> Vec<People> {
    let mut order: Vec<_> = (0..incidents.len()).collect();
    order.sort_by_key(|&index| incidents[index].place.extent);
    let (mut all, mut divisions) = (vec![People::Unknown; incidents.len()], HashMap::<_, Inside>::new());
    let mut planned: Vec<(&Place, Inside)> = Vec::new();
    for index in order {
        let (incident, place) = (&incidents[index], &incidents[index].place);
        let inside = match place.extent {
            // Islands and regions are few, and no field of a place names the one that it lies in.
            Extent::Subregion | Extent::Region => {
                let inner = planned.iter().filter(|(inner, _)| place.contains(inner));
                inner.map(|(_, share)| *share).fold(Inside::default(), Inside::and)
            }
            extent => divisions.get(&division(place, extent)).copied().unwrap_or_default(),
        };
        let own_toll = toll(incident).saturating_sub(inside.toll);
        let is_planned_inside = match own_toll {
            0 => inside.has_count || toll(incident) > 0,
            _ => inside.has_count_without_toll,
        };
        all[index] = match incident.affected {
            Some(people) => People::Counted(people),
            None if starter == 0 || !incident.shows_need() => continue,
            None if is_planned_inside => People::PlannedInside,
            // Each person killed or hurt stands for one stricken household.
            None => People::Estimated(
                incident.household_size.people(own_toll).clamp(starter, starter.saturating_mul(MAX_SCALE)),
            ),
        };
        if all[index].number() > Some(0) {
            let has_count = incident.affected.is_some();
            let share = Inside {
                toll: own_toll,
                has_count,
                has_count_without_toll: has_count && toll(incident) == 0,
            };
            planned.push((place, share));
            for extent in [Extent::District, Extent::Province] {
                if extent > place.extent && place.province.is_some() {
                    let outer = divisions.entry(division(place, extent)).or_default();
                    *outer = outer.and(share);
                }
            }
        }
    }
    all
}

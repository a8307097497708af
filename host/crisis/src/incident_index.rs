//! Finds the incidents that may strike the same people: those at one place, and those at places inside it.

use std::collections::HashMap;

use jiff::SignedDuration;

use crate::verified::Incident;
use crate::{Extent, Place};

/// The longest time between the reports of two incidents that strike the same people.
const MAX_GAP: SignedDuration = SignedDuration::from_hours(30 * 24);

/// How a list of incidents lie to each other. Each incident is named by its index in that list.
pub(crate) struct IncidentIndex {
    /// The incidents at each place. A place comes after all that it contains.
    pub(crate) by_place: Vec<Vec<usize>>,
    /// For each incident, those at the places that its own [contains](Place::contains).
    pub(crate) inside: Vec<Vec<usize>>,
}

impl IncidentIndex {
    pub(crate) fn new(incidents: &[&Incident]) -> Self {
        let mut by_division: HashMap<_, Vec<usize>> = HashMap::new();
        let mut by_place: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, incident) in incidents.iter().enumerate() {
            by_place.entry(incident.place_key()).or_default().push(index);
            for level in [Extent::District, Extent::Province, Extent::Country] {
                by_division.entry(division(&incident.place, level)).or_default().push(index);
            }
        }
        let inside = Vec::from_iter(incidents.iter().map(|Incident { place, .. }| {
            let nearby = search_level(place).and_then(|level| by_division.get(&division(place, level)));
            let nearby = nearby.into_iter().flatten().copied();
            Vec::from_iter(nearby.filter(|&other| place.contains(&incidents[other].place)))
        }));
        let mut by_place = Vec::from_iter(by_place.into_values());
        by_place.sort_by_key(|group| {
            group.first().map(|&first| (incidents[first].place.extent, !inside[first].is_empty(), first))
        });
        Self { by_place, inside }
    }
}

/// Names the division at this `level` that `place` is or lies in.
fn division(place: &Place, level: Extent) -> (Extent, [Option<&str>; 3]) {
    let province = place.province.as_deref().filter(|_| level <= Extent::Province);
    let district = place.district.as_deref().filter(|_| level <= Extent::District);
    (level, [place.country.as_deref(), province, district])
}

/// The level of the division that holds all that `place` can contain, or None if it can contain nothing. Only that
/// division is searched, so thousands of towns are not compared with each other.
fn search_level(place: &Place) -> Option<Extent> {
    match place.extent {
        // Few towns have quarters. One that does contains an unnamed place at its own centre.
        Extent::Town => {
            place.contains(&Place { name: String::new(), ..place.clone() }).then_some(Extent::District)
        }
        level @ (Extent::District | Extent::Province) => Some(level),
        Extent::Subregion | Extent::Region | Extent::Country => Some(Extent::Country),
    }
}

/// Whether two incidents are close enough in kind and time to be parts of one disaster.
pub(crate) fn is_one_disaster(one: &Incident, other: &Incident) -> bool {
    let is_long_before = |earlier: &Incident, later: &Incident| {
        earlier
            .last_reported
            .zip(later.first_reported)
            .is_some_and(|(end, start)| start.duration_since(end) > MAX_GAP)
    };
    one.hazard.may_accompany(other.hazard) && !is_long_before(one, other) && !is_long_before(other, one)
}

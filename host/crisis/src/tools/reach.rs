//! Judges how far a place is from the event of a record whose area is much wider than the event.

use jiff::SignedDuration;

use super::area::{Fit, damage_radius_km};
use super::fields::days;
use super::index::Index;
use super::lookup::RegistryLookup;
use super::place_finder::PlaceFinder;
use super::record::{Assertion, Record};
use super::relation::Relation;
use crate::{Extent, Hazard};

/// How much nearer to an event a province's edge is taken to be than its centre.
const PROVINCE_KM: f64 = 100.0;

/// A weaker earthquake is not the one for which a whole state or country gets help.
const DECLARED_MAGNITUDE: f64 = 5.5;

/// Two records with a longer gap between them are of different events.
const SAME_EVENT_GAP: SignedDuration = days(7);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Near,
    /// The event may have struck the place, but the report may as well be of a namesake.
    Doubtful,
    Beyond,
}

/// How a place lies to an event.
#[derive(Clone, Copy)]
pub(super) struct Proximity {
    pub(super) reach: Reach,
    /// The distance between them, if any record says where the event was.
    pub(super) km: Option<f64>,
}

/// The distances from an event's point at which doubt begins, and at which the event is out of reach.
fn limits_km(hazard: Hazard, magnitude: f64) -> (f64, f64) {
    match hazard {
        Hazard::Earthquake => {
            let km = damage_radius_km(magnitude).unwrap_or_default();
            (km, 2.0 * km)
        }
        // A cyclone's point is one position on its track, often the last, days after its landfall.
        Hazard::Cyclone | Hazard::Tsunami => (500.0, 3000.0),
        Hazard::Flood | Hazard::Storm => (250.0, 1500.0),
        Hazard::Volcano => (100.0, 300.0),
        Hazard::Drought | Hazard::Epidemic => (600.0, f64::INFINITY),
        _ => (100.0, 1500.0),
    }
}

/// A lookup with all the records that it is answered from.
pub(super) struct Survey<'a> {
    pub(super) indexes: &'a [&'a Index],
    pub(super) lookup: &'a RegistryLookup,
    pub(super) place_finder: &'a PlaceFinder,
}

impl<'a> Survey<'a> {
    /// How the place lies to the `hazard` of a record that covers it.
    pub(super) fn proximity(&self, record: &Record, hazard: Hazard, fit: Fit) -> Proximity {
        let near = |km| Proximity { reach: Reach::Near, km };
        match fit {
            Fit::Outline(_) => near(None),
            Fit::Radius(km) => near(Some(km)),
            Fit::NamedCountry(km) if record.has_toll_for(&self.lookup.place) => near(Some(km)),
            Fit::NamedCountry(km) => {
                Proximity { reach: self.reach(hazard, record, km).min(Reach::Doubtful), km: Some(km) }
            }
            Fit::WholeState | Fit::WholeCountry => {
                self.by_other_records(record, hazard, fit).unwrap_or(near(None))
            }
        }
    }

    /// The records that would confirm the incident if the place were in their area, with their distances.
    pub(super) fn located_events(&self) -> impl Iterator<Item = (&'a Record, f64)> {
        let (lookup, place_finder) = (self.lookup, self.place_finder);
        let (point, state) = (lookup.place.point, lookup.state.as_ref().map(|(state, _)| *state));
        let records = self.indexes.iter().flat_map(|index| index.records());
        records.filter(|record| record.assertion == Assertion::Happened).filter_map(move |record| {
            Relation::of(record, lookup)?;
            let distances = record.areas.iter().filter_map(|area| area.km_to(point, state, place_finder));
            Some((record, distances.reduce(f64::min)?))
        })
    }

    /// Locates the event of a record for a whole state or country by the more precise records of it there.
    fn by_other_records(&self, wide: &Record, hazard: Hazard, fit: Fit) -> Option<Proximity> {
        let is_same_event = |record: &Record| {
            record.hazards.iter().any(|it| it.may_be(hazard))
                && record.end.duration_until(wide.start) <= SAME_EVENT_GAP
                && wide.end.duration_until(record.start) <= SAME_EVENT_GAP
                && (hazard != Hazard::Earthquake || record.magnitude >= DECLARED_MAGNITUDE)
        };
        let is_there = |record: &Record| {
            record.areas.iter().any(|area| area.shares_region(&self.lookup.place, fit, self.place_finder))
        };
        let precise = self.located_events().filter(|(record, _)| is_same_event(record) && is_there(record));
        let graded = precise.map(|(record, km)| (self.reach(hazard, record, km), km));
        let (reach, km) = graded.min_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)))?;
        Some(Proximity { reach, km: Some(km) })
    }

    fn reach(&self, hazard: Hazard, record: &Record, km: f64) -> Reach {
        let km = match self.lookup.place.extent {
            Extent::Country => 0.0,
            extent if extent >= Extent::Province => km - PROVINCE_KM,
            _ => km,
        };
        match limits_km(hazard, record.magnitude) {
            (near, _) if km <= near => Reach::Near,
            (_, limit) if km <= limit => Reach::Doubtful,
            _ => Reach::Beyond,
        }
    }
}

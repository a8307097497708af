//! Decides by hazard and time whether a record is of the reported event or of its cause. Authorities record an
//! earthquake or a storm, and seldom each of its effects.

use super::fields::days;
use super::lookup::RegistryLookup;
use super::record::Record;
use super::sea;
use crate::Extent;
use crate::Hazard::{
    self, Collapse, Cyclone, Earthquake, Explosion, Fire, Flood, Landslide, Storm, Tornado, Tsunami, Volcano,
};

/// Each effect with its causes, and for how many days after a cause's end the effect is still first reported. An
/// earthquake is no cause of a flood: where the sea comes in, reports say that it is a tsunami.
const CAUSES: [(Hazard, &[Hazard], i64); 5] = [
    (Collapse, &[Earthquake, Tsunami, Volcano, Cyclone, Tornado, Storm, Flood, Landslide, Explosion], 14),
    (Landslide, &[Earthquake, Volcano, Cyclone, Storm, Flood], 14),
    (Flood, &[Cyclone, Storm, Tsunami], 10),
    (Tsunami, &[Earthquake], 7),
    (Fire, &[Earthquake, Explosion], 3),
];

/// How far from the sea the centre of a town, or of a province, may be if the sea is to reach some of it.
const COAST_KM: (f64, f64) = (20.0, 100.0);

/// How far inland an earthquake may start and still move the sea floor.
const EPICENTRE_INLAND_KM: f64 = 50.0;

/// What a record has to do with a reported incident.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    /// The one of the record's hazards that matches.
    pub(super) hazard: Hazard,
    pub(super) is_cause: bool,
}

impl Relation {
    /// None if the record is of another hazard or time. Its area is not looked at.
    pub(super) fn of(record: &Record, lookup: &RegistryLookup) -> Option<Self> {
        if record.start > lookup.latest || record.end < lookup.earliest {
            return None;
        }
        // Nobody forecasts an earthquake, so one that seems to lie ahead was written down in local time.
        if lookup.now.is_some_and(|now| record.start > now) && record.hazards != [Earthquake] {
            return None;
        }
        match record.hazards.iter().find(|hazard| hazard.may_be(lookup.hazard)) {
            Some(&hazard) => Some(Self { hazard, is_cause: false }),
            None => cause(record, lookup).map(|hazard| Self { hazard, is_cause: true }),
        }
    }
}

/// Whether a record of `recorded` could confirm `reported`, as the same event or as its cause.
pub(super) fn may_confirm(recorded: Hazard, reported: Hazard) -> bool {
    recorded.may_be(reported)
        || CAUSES.iter().any(|(effect, causes, _)| *effect == reported && causes.contains(&recorded))
}

/// The hazard of `record` that could have caused what was reported, if it came first and not long before.
fn cause(record: &Record, lookup: &RegistryLookup) -> Option<Hazard> {
    let &(effect, causes, delay) = CAUSES.iter().find(|(effect, ..)| *effect == lookup.hazard)?;
    let cause = record.hazards.iter().copied().find(|hazard| causes.contains(hazard))?;
    let is_timely = record.start <= lookup.last && record.end.duration_until(lookup.first) <= days(delay);
    let coast_km = if lookup.place.extent < Extent::Province { COAST_KM.0 } else { COAST_KM.1 };
    let is_on_coast = || sea::is_within(lookup.place.point, coast_km);
    let is_possible = || match (cause, effect) {
        (Earthquake, Tsunami) => {
            let mut epicentres = record.areas.iter().filter_map(|area| area.centre());
            record.magnitude >= 7.0
                && epicentres.any(|point| sea::is_within(point, EPICENTRE_INLAND_KM))
                && is_on_coast()
        }
        // A declaration gives no magnitude, and is made only for an earthquake that did harm.
        (Earthquake, _) if record.magnitude == 0.0 => true,
        (Earthquake, Fire) => record.magnitude >= 5.5,
        (Earthquake, _) => record.magnitude >= 4.5,
        (Tsunami, _) => is_on_coast(),
        _ => true,
    };
    (is_timely && is_possible()).then_some(cause)
}

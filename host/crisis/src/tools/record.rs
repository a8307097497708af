//! Official records from any source, and the registry's answer from those that match a lookup.

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::area::Area;
use super::fields::days;
use super::lookup::RegistryLookup;
use super::words::words;
use crate::{Consulted, Extent, Hazard, OfficialRecord, OfficialStatus, RegistryAnswer};

/// The most records in an answer. An earthquake has hundreds of aftershocks, and the first few records are enough.
const MAX_RECORDS: usize = 5;

/// A rumour that starts later than this after a withdrawn event is not of that event.
const CONTRADICTION_WINDOW: SignedDuration = days(7);

/// The limit on a title: longer than any headline.
const TITLE_CHARACTERS: usize = 300;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Assertion {
    #[default]
    Happened,
    Forecast,
    Withdrawn,
}

#[derive(Default)]
pub(super) struct Record {
    pub(super) official: OfficialRecord,
    /// A key that is the same for all parts and revisions of one record.
    pub(super) key: String,
    /// The revision number. Only the highest for a key counts.
    pub(super) revision: i64,
    pub(super) assertion: Assertion,
    /// The keys of the records that this one replaces or, if it is a withdrawal, withdraws.
    pub(super) replaces: Vec<String>,
    pub(super) hazards: Vec<Hazard>,
    pub(super) start: Timestamp,
    pub(super) end: Timestamp,
    pub(super) areas: Vec<Area>,
    /// An earthquake's magnitude, which ranks a main shock before its aftershocks.
    pub(super) magnitude: f64,
    pub(super) tolls: Vec<Toll>,
}

/// Counts for one named place.
#[derive(Default)]
pub(super) struct Toll {
    pub(super) place: String,
    pub(super) deaths: Option<u64>,
    pub(super) injured: Option<u64>,
    pub(super) affected: Option<u64>,
}

impl Record {
    /// Creates a record of an event at one instant, with no hazard or area yet.
    pub(super) fn new(source: &str, id: &str, title: &str, url: &str, time: Timestamp) -> Self {
        let official = OfficialRecord {
            source: source.into(),
            id: id.into(),
            title: title.chars().take(TITLE_CHARACTERS).collect(),
            url: (!url.is_empty()).then(|| url.into()),
            time: Some(time),
            ..OfficialRecord::default()
        };
        Self { official, key: format!("{source} {id}"), start: time, end: time, ..Self::default() }
    }

    /// The first of its hazards that the lookup may be about.
    pub(super) fn hazard_for(&self, lookup: &RegistryLookup) -> Option<Hazard> {
        self.hazards.iter().copied().find(|hazard| hazard.may_be(lookup.hazard))
    }

    /// Whether this withdrawn record contradicts the lookup. A withdrawn tornado warning says nothing against a
    /// storm, or against next month's tornado.
    fn denies(&self, lookup: &RegistryLookup) -> bool {
        self.hazards.contains(&lookup.hazard) && self.end.duration_until(lookup.first) <= CONTRADICTION_WINDOW
    }

    fn to_official(&self, lookup: &RegistryLookup) -> OfficialRecord {
        let (place, name) = (&lookup.place, words(&lookup.place.name));
        // Where a town shares its name with the land around it, the count may be for all of that.
        let around = [(Extent::District, &place.district), (Extent::Province, &place.province)];
        let is_shared =
            around.iter().any(|(extent, it)| *extent > place.extent && it.as_ref() == Some(&place.name));
        let is_countable =
            place.extent != Extent::Country && !is_shared && self.assertion == Assertion::Happened;
        let tolls = || self.tolls.iter().filter(|toll| is_countable && words(&toll.place) == name);
        OfficialRecord {
            hazard: self.hazard_for(lookup),
            deaths: tolls().filter_map(|toll| toll.deaths).max(),
            injured: tolls().filter_map(|toll| toll.injured).max(),
            affected: tolls().filter_map(|toll| toll.affected).max(),
            ..self.official.clone()
        }
    }
}

/// The highest revision under each key.
pub(super) fn newest<'a>(records: impl Iterator<Item = &'a Record>) -> HashMap<&'a str, i64> {
    let mut newest = HashMap::new();
    for record in records {
        let revision = newest.entry(record.key.as_str()).or_insert(record.revision);
        *revision = record.revision.max(*revision);
    }
    newest
}

/// Makes the registry's answer from the matching records. One current record outweighs any that are withdrawn, since
/// duplicates are withdrawn too.
pub(super) fn registry_answer(
    mut matches: Vec<(&Record, f64)>,
    lookup: &RegistryLookup,
    sources: Vec<Consulted>,
) -> RegistryAnswer {
    // A live source may have revised what a saved file says.
    let newest = newest(matches.iter().map(|(record, _)| *record));
    let replaced: HashSet<_> = matches.iter().flat_map(|(record, _)| &record.replaces).collect();
    matches.retain(|(it, _)| newest.get(&*it.key) == Some(&it.revision) && !replaced.contains(&it.key));
    matches.retain(|(record, _)| record.assertion != Assertion::Withdrawn || record.denies(lookup));
    let any = |assertion| matches.iter().any(|(record, _)| record.assertion == assertion);
    let (status, assertion) = if any(Assertion::Happened) {
        (OfficialStatus::Confirmed, Assertion::Happened)
    } else if any(Assertion::Withdrawn) {
        (OfficialStatus::Contradicted, Assertion::Withdrawn)
    } else if sources.iter().any(|source| source.unavailable.is_some()) {
        (OfficialStatus::Unavailable, Assertion::Happened)
    } else {
        (OfficialStatus::NoRecord, Assertion::Happened)
    };
    matches.retain(|(record, _)| record.assertion == assertion);
    let apart = |record: &Record| record.start.duration_until(lookup.first).abs();
    matches.sort_by(|(one, one_km), (other, other_km)| {
        let stronger = other.magnitude.total_cmp(&one.magnitude);
        stronger.then(one_km.total_cmp(other_km)).then_with(|| apart(one).cmp(&apart(other)))
    });
    let mut seen = HashSet::new();
    let distinct = matches.iter().filter(|(record, _)| seen.insert(&record.key));
    let records = distinct.take(MAX_RECORDS).map(|(record, _)| record.to_official(lookup)).collect();
    RegistryAnswer { status, records, sources }
}

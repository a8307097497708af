//! Official records from any source.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::area::Area;
use super::fields::days;
use super::lookup::RegistryLookup;
use super::words::words;
use crate::{Extent, Hazard, OfficialRecord, Place};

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

    /// Whether this withdrawn record contradicts the lookup. A withdrawn tornado warning says nothing against a
    /// storm, or against next month's tornado.
    pub(super) fn denies(&self, lookup: &RegistryLookup) -> bool {
        self.hazards.contains(&lookup.hazard) && self.end.duration_until(lookup.first) <= CONTRADICTION_WINDOW
    }

    fn tolls_for<'a>(&'a self, place: &Place) -> impl Iterator<Item = &'a Toll> + use<'a> {
        let name = words(&place.name);
        self.tolls.iter().filter(move |toll| words(&toll.place) == name)
    }

    /// Whether it names the place as one that was struck.
    pub(super) fn has_toll_for(&self, place: &Place) -> bool {
        self.tolls_for(place).next().is_some()
    }

    /// The record as the registry gives it, with the figures for exactly this place.
    pub(super) fn with_tolls_for(&self, place: &Place) -> OfficialRecord {
        // Where a town shares its name with the land around it, the count may be for all of that.
        let around = [(Extent::District, &place.district), (Extent::Province, &place.province)];
        let is_shared =
            around.iter().any(|(extent, it)| *extent > place.extent && it.as_ref() == Some(&place.name));
        let is_countable =
            place.extent != Extent::Country && !is_shared && self.assertion == Assertion::Happened;
        let tolls = || self.tolls_for(place).filter(|_| is_countable);
        OfficialRecord {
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

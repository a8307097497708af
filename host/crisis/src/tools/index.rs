//! A spatial index of the current official records.

use std::collections::{HashMap, HashSet};

use super::area::{Area, Fit, KM_PER_DEGREE, TOWN_KM, degrees_east};
use super::lookup::RegistryLookup;
use super::place_finder::PlaceFinder;
use super::record::{Assertion, Record, newest};
use super::relation::Relation;
use crate::{Extent, Point};

/// The side of a map square: about the reach of a strong earthquake.
const SQUARE_DEGREES: f64 = 2.0;

/// The most squares that a record is indexed under. A larger record is cheaper to check on every lookup.
const MAX_SQUARES: i32 = 100;

#[derive(PartialEq, Eq, Hash)]
enum Bucket {
    Square(i32, i32),
    State(&'static str),
    Country(String),
    Everywhere,
}

#[derive(Default)]
pub(super) struct Index {
    records: Vec<Record>,
    buckets: HashMap<Bucket, Vec<usize>>,
}

impl Index {
    pub(super) fn new(records: Vec<Record>) -> Self {
        let records = apply_revisions(records);
        let mut buckets: HashMap<_, Vec<_>> = HashMap::new();
        for (number, record) in records.iter().enumerate() {
            for bucket in record.areas.iter().flat_map(buckets_of) {
                let numbers = buckets.entry(bucket).or_default();
                if numbers.last() != Some(&number) {
                    numbers.push(number);
                }
            }
        }
        Self { records, buckets }
    }

    pub(super) fn records(&self) -> &[Record] {
        &self.records
    }

    /// The records with the right hazard, time and place, each with the closest fit of its areas.
    pub(super) fn find<'a>(
        &'a self,
        lookup: &RegistryLookup,
        place_finder: &PlaceFinder,
    ) -> Vec<(&'a Record, Fit)> {
        let place = &lookup.place;
        let fit = |record: &'a Record| {
            Relation::of(record, lookup)?;
            let fits =
                record.areas.iter().filter_map(|area| area.fit(place, lookup.state.as_ref(), place_finder));
            Some((record, fits.min_by(|one, other| one.rank_km().total_cmp(&other.rank_km()))?))
        };
        if place.extent >= Extent::Province {
            return self.records.iter().filter_map(fit).collect();
        }
        let buckets = [
            Some(square(grid_index(place.point.lat), grid_index(place.point.lon))),
            lookup.state.as_ref().map(|(state, _)| Bucket::State(state)),
            place.country.clone().map(Bucket::Country),
            Some(Bucket::Everywhere),
        ];
        let numbers = buckets.iter().flatten().filter_map(|bucket| self.buckets.get(bucket)).flatten();
        numbers.filter_map(|number| fit(self.records.get(*number)?)).collect()
    }
}

/// Applies revisions, updates and cancellations, in whatever order they came.
fn apply_revisions(mut records: Vec<Record>) -> Vec<Record> {
    let newest = newest(records.iter());
    let is_newest = |record: &Record| newest.get(&*record.key) == Some(&record.revision);
    let (mut replaced, mut withdrawn) = (HashSet::new(), HashSet::new());
    for record in &records {
        if record.assertion != Assertion::Withdrawn {
            replaced.extend(&record.replaces);
            continue;
        }
        // A withdrawal need not say again where and when the event was, so what it withdraws is kept.
        withdrawn.extend(record.replaces.iter().chain(is_newest(record).then_some(&record.key)));
    }
    let resolve = |record: &Record| match record.assertion {
        _ if withdrawn.contains(&record.key) => Some(Assertion::Withdrawn),
        assertion => (is_newest(record) && !replaced.contains(&record.key)).then_some(assertion),
    };
    let mut resolved = records.iter().map(resolve).collect::<Vec<_>>().into_iter();
    records.retain_mut(|record| {
        resolved.next().flatten().map(|assertion| record.assertion = assertion).is_some()
    });
    records
}

fn grid_index(degrees: f64) -> i32 {
    (degrees / SQUARE_DEGREES).floor() as i32
}

fn square(row: i32, column: i32) -> Bucket {
    Bucket::Square(row, column.rem_euclid(grid_index(360.0)))
}

fn buckets_of(area: &Area) -> Vec<Bucket> {
    match area {
        Area::Circle(circle) => squares(&[circle.centre], circle.km),
        Area::Polygon(corners) => squares(corners, TOWN_KM),
        Area::State(state, _) => vec![Bucket::State(state)],
        Area::Country(code) => vec![Bucket::Country(code.clone())],
    }
}

/// The map squares that the box around `points` touches, with a margin.
fn squares(points: &[Point], margin_km: f64) -> Vec<Bucket> {
    let Some(origin) = points.first() else { return Vec::new() };
    let (mut south, mut north, mut west, mut east) = (origin.lat, origin.lat, origin.lon, origin.lon);
    for point in points {
        let lon = origin.lon + degrees_east(origin.lon, point.lon);
        (south, north, west, east) =
            (south.min(point.lat), north.max(point.lat), west.min(lon), east.max(lon));
    }
    let up = (margin_km / KM_PER_DEGREE).min(180.0);
    let across = (up / (north.max(-south) + up).min(90.0).to_radians().cos()).min(180.0);
    let (south, north) = (grid_index(south - up), grid_index(north + up));
    let (west, east) = (grid_index(west - across), grid_index(east + across));
    if (north - south + 1) * (east - west + 1) > MAX_SQUARES {
        return vec![Bucket::Everywhere];
    }
    (south..=north).flat_map(|row| (west..=east).map(move |column| square(row, column))).collect()
}

//! A spatial index of the current official records.

use std::collections::{HashMap, HashSet};

use super::area::{Area, KM_PER_DEGREE, TOWN_KM, degrees_east};
use super::atlas::Atlas;
use super::question::Question;
use super::record::{Record, Says, newest};
use crate::{Extent, Point};

/// The side of a map square: about the reach of a strong earthquake.
const SQUARE_DEGREES: f64 = 2.0;

/// The most squares that a record is indexed under. A larger record is cheaper to check on every lookup.
const MOST_SQUARES: i32 = 100;

#[derive(PartialEq, Eq, Hash)]
enum Shelf {
    Square(i32, i32),
    State(&'static str),
    Country(String),
    Everywhere,
}

#[derive(Default)]
pub(super) struct Index {
    records: Vec<Record>,
    shelves: HashMap<Shelf, Vec<usize>>,
}

impl Index {
    pub(super) fn new(records: Vec<Record>) -> Self {
        let records = settle(records);
        let mut shelves: HashMap<_, Vec<_>> = HashMap::new();
        for (number, record) in records.iter().enumerate() {
            for shelf in record.areas.iter().flat_map(shelves_of) {
                let numbers = shelves.entry(shelf).or_default();
                if numbers.last() != Some(&number) {
                    numbers.push(number);
                }
            }
        }
        Self { records, shelves }
    }

    /// The records with the right hazard, time and place, each with how closely it fits as a distance.
    pub(super) fn find<'a>(&'a self, question: &Question, atlas: &Atlas) -> Vec<(&'a Record, f64)> {
        let place = &question.place;
        let fit = |record: &'a Record| {
            let Record { start, end, areas, .. } = record;
            if *start > question.latest || *end < question.earliest || record.hazard_for(question).is_none() {
                return None;
            }
            Some((
                record,
                areas
                    .iter()
                    .filter_map(|area| area.fit_km(place, question.state.as_ref(), atlas))
                    .reduce(f64::min)?,
            ))
        };
        if place.extent >= Extent::Province {
            return self.records.iter().filter_map(fit).collect();
        }
        let shelves = [
            Some(square(step(place.point.lat), step(place.point.lon))),
            question.state.as_ref().map(|(state, _)| Shelf::State(state)),
            place.country.clone().map(Shelf::Country),
            Some(Shelf::Everywhere),
        ];
        let numbers = shelves.iter().flatten().filter_map(|shelf| self.shelves.get(shelf)).flatten();
        numbers.filter_map(|number| fit(self.records.get(*number)?)).collect()
    }
}

/// Applies revisions, updates and cancellations, in whatever order they came.
fn settle(mut records: Vec<Record>) -> Vec<Record> {
    let newest = newest(records.iter());
    let is_newest = |record: &Record| newest.get(&*record.key) == Some(&record.revision);
    let (mut replaced, mut withdrawn) = (HashSet::new(), HashSet::new());
    for record in &records {
        if record.says != Says::Withdrawn {
            replaced.extend(&record.replaces);
            continue;
        }
        // A withdrawal need not say again where and when the event was, so what it withdraws is kept.
        withdrawn.extend(record.replaces.iter().chain(is_newest(record).then_some(&record.key)));
    }
    let fate = |record: &Record| match record.says {
        _ if withdrawn.contains(&record.key) => Some(Says::Withdrawn),
        says => (is_newest(record) && !replaced.contains(&record.key)).then_some(says),
    };
    let mut fates = records.iter().map(fate).collect::<Vec<_>>().into_iter();
    records.retain_mut(|record| fates.next().flatten().map(|says| record.says = says).is_some());
    records
}

fn step(degrees: f64) -> i32 {
    (degrees / SQUARE_DEGREES).floor() as i32
}

fn square(row: i32, column: i32) -> Shelf {
    Shelf::Square(row, column.rem_euclid(step(360.0)))
}

fn shelves_of(area: &Area) -> Vec<Shelf> {
    match area {
        Area::Circle(circle) => squares(&[circle.centre], circle.km),
        Area::Polygon(corners) => squares(corners, TOWN_KM),
        Area::State(state, _) => vec![Shelf::State(state)],
        Area::Country(code) => vec![Shelf::Country(code.clone())],
    }
}

/// The map squares that the box around `points` touches, with a margin.
fn squares(points: &[Point], margin_km: f64) -> Vec<Shelf> {
    let Some(origin) = points.first() else { return Vec::new() };
    let (mut south, mut north, mut west, mut east) = (origin.lat, origin.lat, origin.lon, origin.lon);
    for point in points {
        let lon = origin.lon + degrees_east(origin.lon, point.lon);
        (south, north, west, east) =
            (south.min(point.lat), north.max(point.lat), west.min(lon), east.max(lon));
    }
    let up = (margin_km / KM_PER_DEGREE).min(180.0);
    let across = (up / (north.max(-south) + up).min(90.0).to_radians().cos()).min(180.0);
    let (south, north) = (step(south - up), step(north + up));
    let (west, east) = (step(west - across), step(east + across));
    if (north - south + 1) * (east - west + 1) > MOST_SQUARES {
        return vec![Shelf::Everywhere];
    }
    (south..=north).flat_map(|row| (west..=east).map(move |column| square(row, column))).collect()
}

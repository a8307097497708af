//! Finds places by name or by position, among the bundled ones and the officer's own.

mod entry;
mod nesting;
mod table;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

pub(crate) use entry::{Ambiguity, Entry, fold};
pub(crate) use table::is_given_name;

use crate::{Extent, Place, Point};

/// The lead in weight at which a name means its largest place: five times the size of the next, or 7 tenths of a
/// power of ten.
const CLEAR_LEAD: i32 = 7;
/// How many places an error lists for an ambiguous name: enough to choose from, and few enough to read.
const MAX_ALTERNATIVES: usize = 8;
/// The range of [`Gazetteer::nearest`]. Farther than this, a town's name no longer says where a point is.
const NEAREST_KM: f64 = 100.0;
/// No less than [`NEAREST_KM`], in degrees of latitude.
const NEAREST_DEGREES: f64 = 1.0;

/// An error in looking up a place.
#[derive(Debug, thiserror::Error)]
pub enum PlaceError {
    /// The given area is not a country.
    #[error("{0:?} is not an ISO country code, such as PH or PHL")]
    Area(String),
    /// Nothing has that name.
    #[error("no place is called {0:?}; check the spelling, or add it with --places")]
    Unknown(String),
    /// Several places have that name.
    #[error("{name:?} could be {}; add its province or country", alternatives.join(" or "))]
    Ambiguous {
        /// What was asked for.
        name: String,
        /// The addresses of the largest of those places.
        alternatives: Vec<String>,
    },
}

/// Towns of 1,000 people or more, their districts, provinces and countries, islands and regions, and added places.
#[derive(Debug)]
pub struct Gazetteer {
    area: Option<String>,
    /// The places that the officer added, sorted by key.
    added: Vec<Entry>,
}

/// A function that loads the gazetteer, which is slow and seldom needed.
pub(crate) type LazyGazetteer<'a> = &'a dyn Fn() -> Result<Arc<Gazetteer>, String>;

/// The two-letter code of the country with this code or name.
pub(crate) fn country_code(name: &str) -> Result<String, PlaceError> {
    let key = fold(name);
    let mut entries = table::from(&key).iter().take_while(|entry| entry.key == key);
    let country = entries.find(|entry| entry.extent == Extent::Country);
    country.and_then(|entry| entry.place().country).ok_or_else(|| PlaceError::Area(name.into()))
}

impl Gazetteer {
    /// Creates a gazetteer. Places in the country `area` are preferred, and an added place, given with its aliases,
    /// wins over any other.
    pub fn new(area: Option<&str>, added: Vec<(Place, Vec<String>)>) -> Result<Self, PlaceError> {
        let entries = added.iter().flat_map(|(place, aliases)| {
            aliases.iter().chain([&place.name]).map(move |name| Entry::added(place, name))
        });
        let mut added: Vec<Entry> = entries.filter(|entry| !entry.key.is_empty()).collect();
        added.sort_by(|one, other| one.key.cmp(&other.key));
        Ok(Self { area: area.map(country_code).transpose()?, added })
    }

    /// The place that a name means, such as `Moore`, `Moore, Oklahoma` or a [`Place::address`].
    pub fn find(&self, address: &str) -> Result<Place, PlaceError> {
        self.find_entry(address).map(Entry::place)
    }

    pub(crate) fn find_entry(&self, address: &str) -> Result<&Entry, PlaceError> {
        let mut alternatives = self.candidates(address);
        let mut narrow = |is_preferred: &dyn Fn(&Entry) -> bool| {
            if alternatives.iter().any(|entry| is_preferred(entry)) {
                alternatives.retain(|entry| is_preferred(entry));
            }
        };
        narrow(&|entry| entry.extent != Extent::Country && entry.place().address() == address);
        narrow(&|entry| self.is_in_area(entry));
        narrow(&|entry| entry.ambiguity != Ambiguity::Code);
        alternatives.sort_by_key(|entry| Reverse(entry.prominence()));
        let best = *alternatives.first().ok_or_else(|| PlaceError::Unknown(address.into()))?;
        alternatives.retain(|entry| {
            let is_same_address = entry.name == best.name && entry.divisions == best.divisions;
            let is_same_area = is_same_address || best.contains(entry) || entry.contains(best);
            !is_same_area && best.weight - entry.weight < CLEAR_LEAD
        });
        if alternatives.is_empty() {
            return Ok(best);
        }
        let alternatives =
            [best].into_iter().chain(alternatives).take(MAX_ALTERNATIVES).map(|it| it.place().address());
        Err(PlaceError::Ambiguous { name: address.into(), alternatives: alternatives.collect() })
    }

    /// The nearest town or added place, if there is one within 100 km.
    pub fn nearest(&self, point: Point) -> Option<Place> {
        static BY_LATITUDE: LazyLock<Vec<&Entry>> = LazyLock::new(|| {
            let mut towns: Vec<_> = table::all().filter(|entry| entry.extent == Extent::Town).collect();
            towns.sort_by(|one, other| one.point.lat.total_cmp(&other.point.lat));
            towns
        });
        let south_of = |lat: f64| BY_LATITUDE.partition_point(|town| town.point.lat < lat);
        let within = |degrees: f64| {
            let band = &BY_LATITUDE[south_of(point.lat - degrees)..south_of(point.lat + degrees)];
            let towns = self.added.iter().chain(band.iter().copied());
            let measured = towns.map(|town| (point.km_to(town.point), town));
            let near = measured.filter(|(km, _)| *km <= NEAREST_KM * degrees / NEAREST_DEGREES);
            near.min_by(|one, other| one.0.total_cmp(&other.0))
        };
        // Most points are close to a town, and a narrow band is searched that much faster.
        let (_, town) = [0.03, 0.2, NEAREST_DEGREES].into_iter().find_map(within)?;
        Some(town.place())
    }

    /// The places that fit an address. A name may itself hold a comma, so each comma is tried as its end.
    fn candidates(&self, address: &str) -> Vec<&Entry> {
        // A town, its district, province and country, each with a comma of its own.
        let parts: Vec<String> = address.splitn(8, ',').map(fold).collect();
        let fitting = |length: usize| {
            let (name, divisions) = parts.split_at(length);
            let named = self.look_up(&name.concat()).0.iter();
            named.filter(|entry| divisions.iter().all(|outer| self.lies_in(entry, outer))).collect::<Vec<_>>()
        };
        (1..=parts.len()).map(fitting).find(|entries| !entries.is_empty()).unwrap_or_default()
    }

    fn lies_in(&self, entry: &Entry, outer: &str) -> bool {
        let divisions = [&entry.divisions.district, &entry.divisions.province, &entry.divisions.country];
        let mut names = divisions.into_iter().flatten().flat_map(|name| name.split(','));
        names.any(|name| fold(name) == outer)
            || (entry.is_added && entry.divisions.province.is_none() && entry.divisions.country.is_none())
            || self.look_up(outer).0.iter().any(|outer| outer.contains(entry))
    }

    /// The places with this folded name, and whether a longer name begins with it.
    pub(crate) fn look_up(&self, key: &str) -> (&[Entry], bool) {
        let [added, bundled] = [entry::from(&self.added, key), table::from(key)].map(|rest| {
            let (named, later) = rest.split_at(rest.iter().take_while(|entry| entry.key == key).count());
            // At the end of a block the next name is out of sight, so there may be one.
            (named, later.first().map_or(!named.is_empty(), |next| next.key.starts_with(key)))
        });
        (if added.0.is_empty() { bundled.0 } else { added.0 }, added.1 || bundled.1)
    }

    pub(crate) fn has_area(&self) -> bool {
        self.area.is_some()
    }

    pub(crate) fn is_in_area(&self, entry: &Entry) -> bool {
        entry.is_added || (self.has_area() && entry.divisions.country.as_deref() == self.area.as_deref())
    }
}

//! Coordinates and named places.

use serde::{Deserialize, Serialize};
use wardpost_model::{cut, sha256_hex};

/// The Earth's mean radius.
const EARTH_KM: f64 = 6371.0088;

/// How many hexadecimal digits of a hash tell places of one name apart in an id.
const HASH_DIGITS: usize = 4;

/// A position in degrees north and east.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// -90 to 90.
    pub lat: f64,
    /// -180 to 180.
    pub lon: f64,
}

impl Point {
    /// Creates a point, or returns None if a coordinate is out of range.
    pub fn new(lat: f64, lon: f64) -> Option<Self> {
        (lat.abs() <= 90.0 && lon.abs() <= 180.0).then_some(Self { lat, lon })
    }

    /// The great-circle distance.
    pub(crate) fn km_to(self, other: Self) -> f64 {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let across =
            self.lat.to_radians().cos() * other.lat.to_radians().cos() * haversine(other.lon - self.lon);
        2.0 * EARTH_KM * (haversine(other.lat - self.lat) + across).sqrt().min(1.0).asin()
    }
}

/// The level of a place, smallest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    /// A town or city, or a place that the officer added.
    Town,
    /// A second-level division, such as a US county or a Philippine province.
    District,
    /// An island or metropolitan area that is made of districts or towns, such as Panay or Greater Boston.
    Subregion,
    /// A first-level division, such as a US state.
    Province,
    /// An island or region that is made of provinces, such as Mindanao or New England.
    Region,
    /// A whole country.
    Country,
}

/// A place from the gazetteer or from the officer. None of its text comes from a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// Its usual name.
    #[serde(rename = "place")]
    pub name: String,
    /// Its level.
    pub extent: Extent,
    /// The district that it is or is in.
    pub district: Option<String>,
    /// The province that it is or is in.
    pub province: Option<String>,
    /// An ISO 3166-1 alpha-2 code.
    pub country: Option<String>,
    /// Its centre.
    #[serde(flatten)]
    pub point: Point,
}

impl Place {
    /// Its name and those of the divisions around it, such as `Moore, Cleveland County, Oklahoma, US`.
    pub fn address(&self) -> String {
        let around = [
            (Extent::District, &self.district),
            (Extent::Province, &self.province),
            (Extent::Country, &self.country),
        ];
        let around = around
            .into_iter()
            .filter(|(extent, _)| *extent > self.extent)
            .filter_map(|(_, name)| name.as_deref());
        [self.name.as_str()].into_iter().chain(around).collect::<Vec<_>>().join(", ")
    }

    /// The part of an incident's id that names this place, such as `san-marcos-1f0c`.
    pub fn key(&self) -> String {
        self.key_with("")
    }

    /// A key that `distinction` sets apart from that of another place with the same address.
    pub(crate) fn key_with(&self, distinction: &str) -> String {
        format!("{}-{}", Self::slug(&self.name), cut(&sha256_hex(self.address() + distinction), HASH_DIGITS))
    }

    /// A name as a key has it.
    pub(crate) fn slug(name: &str) -> String {
        let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        cut(&words.collect::<Vec<_>>().join("-").to_lowercase(), 40).into()
    }

    /// The [`Place::key`] in an incident's id. Two ids with the same key are at the same place.
    pub fn key_in(id: &str) -> Option<&str> {
        let (_hazard, rest) = id.split_once('-')?;
        let (key, last) = rest.rsplit_once('-')?;
        // A later incident of the same type at the same place ends in its number.
        Some(if last.len() == HASH_DIGITS { rest } else { key })
    }
}

//! Coordinates and named places.

use serde::{Deserialize, Serialize};

/// The Earth's mean radius.
const EARTH_KM: f64 = 6371.0088;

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

/// The administrative level of a place, smallest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    /// A town or city, or a place that the officer added.
    Town,
    /// A second-level division, such as a US county or a Philippine province.
    District,
    /// A first-level division, such as a US state.
    Province,
    /// A whole country.
    Country,
}

/// A place from the gazetteer or from the officer. None of its text comes from a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// Its usual name.
    #[serde(rename = "place")]
    pub name: String,
    /// Its administrative level.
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
}

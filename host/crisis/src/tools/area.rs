//! The area that an official record covers, and whether a place is in it.

use std::sync::OnceLock;

use super::place_finder::PlaceFinder;
use crate::{Extent, Place, Point};

/// The length of a degree of latitude, and of longitude at the equator.
pub(super) const KM_PER_DEGREE: f64 = 111.2;

/// The assumed radius of a town, of which only the centre is known.
pub(super) const TOWN_KM: f64 = 5.0;

/// The radius of the largest province, and of the largest country.
const WIDEST_KM: (f64, f64) = (1500.0, 6000.0);

#[derive(Clone)]
pub(super) enum Area {
    Circle(Circle),
    Polygon(Vec<Point>),
    /// A US state's postal code and, unless it is all of it, a county.
    State(&'static str, Option<String>),
    /// An ISO code.
    Country(String),
}

#[derive(Clone)]
pub(super) struct Circle {
    pub(super) centre: Point,
    pub(super) km: f64,
    /// If not empty, the circle covers only places in these countries.
    countries: Vec<String>,
    nearest_town: OnceLock<Option<Box<Place>>>,
}

/// About how far an earthquake does damage: 25 km at magnitude 5, 70 at 6, 200 at 7.1. Under 4 it does none.
pub(super) fn damage_radius_km(magnitude: f64) -> Option<f64> {
    // The longest ruptures known reached 800 km from their epicentres.
    (magnitude >= 4.0).then(|| 10_f64.powf(0.43 * magnitude - 0.75).min(800.0))
}

impl Area {
    pub(super) fn circle(centre: Point, km: f64, countries: Vec<String>) -> Self {
        Self::Circle(Circle { centre, km, countries, nearest_town: OnceLock::new() })
    }

    /// How closely the area fits a place, as a distance, or None if the place is outside it. `us_state` is the
    /// place's state and county.
    pub(super) fn fit_km(
        &self,
        place: &Place,
        us_state: Option<&(&'static str, Option<String>)>,
        place_finder: &PlaceFinder,
    ) -> Option<f64> {
        match self {
            Self::Circle(circle) => circle.fit_km(place, place_finder),
            Self::Polygon(corners) if encloses(corners, place.point) => Some(0.0),
            Self::Polygon(corners) => {
                let is_in_place = |corner: &Point| {
                    may_hold(place, *corner)
                        && place_finder
                            .nearest(*corner, 10.0 * TOWN_KM)
                            .is_some_and(|town| holds(place, &town))
                };
                corners.first().is_some_and(is_in_place).then_some(WIDEST_KM.0)
            }
            Self::State(..) if place.extent == Extent::Country && place.country.as_deref() == Some("US") => {
                Some(WIDEST_KM.1)
            }
            Self::State(state, county) => {
                let (_, own) = us_state.filter(|(own, _)| own == state)?;
                let is_wider = own.is_none() && place.extent >= Extent::Province;
                match county {
                    Some(_) if county == own => Some(TOWN_KM),
                    Some(_) if !is_wider => None,
                    _ => Some(WIDEST_KM.0),
                }
            }
            Self::Country(code) => (place.country.as_ref() == Some(code)).then_some(WIDEST_KM.1),
        }
    }
}

impl Circle {
    fn fit_km(&self, place: &Place, place_finder: &PlaceFinder) -> Option<f64> {
        let km = self.centre.km_to(place.point);
        // A name that is not known may be that of the place's own country.
        let is_own =
            |name: &String| place_finder.country_code(name).is_none_or(|code| Some(code) == place.country);
        let is_in_place = || {
            let town =
                self.nearest_town.get_or_init(|| place_finder.nearest(self.centre, self.km).map(Box::new));
            town.as_ref().is_some_and(|town| holds(place, town))
        };
        let reaches = km <= self.km || (may_hold(place, self.centre) && is_in_place());
        let is_anywhere = self.countries.is_empty() || place.country.is_none();
        (reaches && (is_anywhere || self.countries.iter().any(is_own))).then_some(km)
    }
}

/// Whether the place is a province or country that is near enough for its towns to be worth looking at.
pub(super) fn may_hold(place: &Place, point: Point) -> bool {
    match place.extent {
        Extent::Town | Extent::District => false,
        Extent::Province => place.point.km_to(point) <= WIDEST_KM.0,
        Extent::Country => place.point.km_to(point) <= WIDEST_KM.1,
    }
}

fn holds(wide: &Place, town: &Place) -> bool {
    wide.country == town.country && (wide.extent == Extent::Country || wide.province == town.province)
}

/// From one longitude to another the short way, which may cross the 180th meridian.
pub(super) fn degrees_east(from: f64, to: f64) -> f64 {
    (to - from + 180.0).rem_euclid(360.0) - 180.0
}

/// Whether the polygon holds the town at `point`, or touches it.
fn encloses(corners: &[Point], point: Point) -> bool {
    let Some(origin) = corners.first() else { return false };
    let flat = |corner: &Point| {
        let east = degrees_east(origin.lon, corner.lon) - degrees_east(origin.lon, point.lon);
        (east * point.lat.to_radians().cos() * KM_PER_DEGREE, (corner.lat - point.lat) * KM_PER_DEGREE)
    };
    let mut is_inside = false;
    for ((x, y), (next_x, next_y)) in corners.iter().map(flat).zip(corners.iter().cycle().skip(1).map(flat)) {
        let (across, up) = (next_x - x, next_y - y);
        let along = (-(x * across + y * up) / (across * across + up * up)).clamp(0.0, 1.0);
        if (x + along * across).hypot(y + along * up) <= TOWN_KM {
            return true;
        }
        is_inside ^= (y > 0.0) != (next_y > 0.0) && x - y * across / up > 0.0;
    }
    is_inside
}

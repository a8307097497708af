//! The area that an official record covers, and whether a place is in it.

use std::sync::OnceLock;

use super::place_finder::PlaceFinder;
use super::states;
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

/// How an area covers a place. Each number is a distance in km.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    /// By a polygon or a county, or because the place is a region that holds the event. The number only ranks fits.
    Outline(f64),
    /// By the radius in which the event does harm.
    Radius(f64),
    /// Only by the longer radius that applies in the countries that the record names.
    NamedCountry(f64),
    WholeState,
    WholeCountry,
}

impl Fit {
    /// Orders fits, the closest first.
    pub(super) fn rank_km(self) -> f64 {
        match self {
            Self::Outline(km) | Self::Radius(km) | Self::NamedCountry(km) => km,
            Self::WholeState => WIDEST_KM.0,
            Self::WholeCountry => WIDEST_KM.1,
        }
    }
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

    pub(super) fn centre(&self) -> Option<Point> {
        if let Self::Circle(circle) = self { Some(circle.centre) } else { None }
    }

    /// The distance from `point` to the event, if the area says where that is. Of counties, only those in the
    /// point's `us_state` are looked up.
    pub(super) fn km_to(
        &self,
        point: Point,
        us_state: Option<&str>,
        place_finder: &PlaceFinder,
    ) -> Option<f64> {
        match self {
            Self::Circle(circle) => Some(circle.centre.km_to(point)),
            Self::Polygon(corners) => corners.iter().map(|corner| corner.km_to(point)).reduce(f64::min),
            Self::State(state, Some(county)) if us_state == Some(*state) => {
                Some(place_finder.county_centre(state, county)?.km_to(point))
            }
            Self::State(..) | Self::Country(_) => None,
        }
    }

    /// Whether the area is in the same state as `place` if `fit` is by a whole state, or else in the same country.
    pub(super) fn shares_region(&self, place: &Place, fit: Fit, place_finder: &PlaceFinder) -> bool {
        let state_of = |place: &Place| states::locate(place).map(|(state, _)| state);
        let is_inside = |town: &Place| {
            town.country == place.country && (fit != Fit::WholeState || state_of(town) == state_of(place))
        };
        match self {
            Self::Circle(circle) if fit == Fit::WholeCountry && !circle.countries.is_empty() => {
                circle.countries.iter().any(|name| place_finder.country_code(name) == place.country)
            }
            Self::Circle(circle) => circle.nearest_town(place_finder).is_some_and(is_inside),
            Self::Polygon(corners) => (corners.first())
                .and_then(|corner| place_finder.nearest(*corner, 10.0 * TOWN_KM))
                .is_some_and(|town| is_inside(&town)),
            Self::State(state, _) => state_of(place) == Some(*state),
            Self::Country(_) => false,
        }
    }

    /// How the area covers a place, or None if the place is outside it. `us_state` is the place's state and county.
    pub(super) fn fit(
        &self,
        place: &Place,
        us_state: Option<&(&'static str, Option<String>)>,
        place_finder: &PlaceFinder,
    ) -> Option<Fit> {
        match self {
            Self::Circle(circle) => circle.fit(place, place_finder),
            Self::Polygon(corners) if encloses(corners, place.point) => Some(Fit::Outline(0.0)),
            Self::Polygon(corners) => {
                let is_in_place = |corner: &Point| {
                    may_hold(place, *corner)
                        && place_finder
                            .nearest(*corner, 10.0 * TOWN_KM)
                            .is_some_and(|town| holds(place, &town))
                };
                corners.first().is_some_and(is_in_place).then_some(Fit::Outline(WIDEST_KM.0))
            }
            Self::State(..) if place.extent == Extent::Country && place.country.as_deref() == Some("US") => {
                Some(Fit::Outline(WIDEST_KM.1))
            }
            Self::State(state, county) => {
                let (_, own) = us_state.filter(|(own, _)| own == state)?;
                let is_wider = own.is_none() && place.extent >= Extent::Subregion;
                match county {
                    Some(_) if county == own => Some(Fit::Outline(TOWN_KM)),
                    _ if is_wider => Some(Fit::Outline(WIDEST_KM.0)),
                    Some(_) => None,
                    None => Some(Fit::WholeState),
                }
            }
            Self::Country(code) => (place.country.as_ref() == Some(code)).then_some(Fit::WholeCountry),
        }
    }
}

impl Circle {
    fn nearest_town(&self, place_finder: &PlaceFinder) -> Option<&Place> {
        self.nearest_town.get_or_init(|| place_finder.nearest(self.centre, self.km).map(Box::new)).as_deref()
    }

    fn fit(&self, place: &Place, place_finder: &PlaceFinder) -> Option<Fit> {
        let km = self.centre.km_to(place.point);
        // A name that is not known may be that of the place's own country.
        let is_own =
            |name: &String| place_finder.country_code(name).is_none_or(|code| Some(code) == place.country);
        let is_anywhere = self.countries.is_empty() || place.country.is_none();
        let is_in_place = || self.nearest_town(place_finder).is_some_and(|town| holds(place, town));
        let fit = match km <= self.km {
            true if self.countries.is_empty() => Fit::Radius(km),
            _ if may_hold(place, self.centre) && is_in_place() => Fit::Outline(km),
            true => Fit::NamedCountry(km),
            false => return None,
        };
        (is_anywhere || self.countries.iter().any(is_own)).then_some(fit)
    }
}

/// Whether the place is a province or country that is near enough for its towns to be worth looking at.
pub(super) fn may_hold(place: &Place, point: Point) -> bool {
    match place.extent {
        Extent::Town | Extent::District => false,
        Extent::Subregion | Extent::Province | Extent::Region => place.point.km_to(point) <= WIDEST_KM.0,
        Extent::Country => place.point.km_to(point) <= WIDEST_KM.1,
    }
}

fn holds(wide: &Place, town: &Place) -> bool {
    wide.contains(town)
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

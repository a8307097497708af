//! What a plan wrote in a row of its `overrides.csv`. Only by that can an officer's edit be told from a change in the
//! reports since.

use crate::officer_override::is_placeless_id;
use crate::table::folded;
use crate::{Hazard, OverridePlace, Place, Point, hazard_names};

/// The most decimals of a degree that a spreadsheet keeps.
const MAX_DECIMALS: i32 = 12;

/// The contents of the cell under `as_written`, such as `flood/Loboc/Bohol/Central Visayas/PH/9.64/124.03`. It is plain
/// text, so a spreadsheet that garbles accents does the same to it as to the cells that it is compared with.
pub(crate) struct AsWritten {
    hazard: Option<Hazard>,
    /// The place and then its divisions, folded.
    names: [String; 4],
    point: Option<Point>,
}

impl AsWritten {
    /// The cell for a row with this type, these coordinates, and this place, district, province and country.
    pub(crate) fn cell(hazard: Hazard, names: [Option<&str>; 4], point: Option<Point>) -> String {
        let names = names.map(|name| name.unwrap_or_default().replace('/', " ")).join("/");
        let point = point.map_or("/".into(), |point| format!("{}/{}", point.lat, point.lon));
        format!("{}/{names}/{point}", hazard.name())
    }

    pub(super) fn parse(cell: &str) -> Option<Self> {
        let parts = Vec::from_iter(cell.splitn(8, '/'));
        let [hazard, name, district, province, country, lat, lon] = parts[..] else { return None };
        Some(Self {
            hazard: hazard_names::labelled(hazard),
            names: [name, district, province, country].map(folded),
            point: lat.parse().ok().zip(lon.parse().ok()).and_then(|(lat, lon)| Point::new(lat, lon)),
        })
    }

    /// Whether the row's type is the plan's, or is left out.
    pub(super) fn has_hazard(&self, hazard: Hazard) -> bool {
        hazard == Hazard::Unknown || Some(hazard) == self.hazard
    }

    pub(super) fn has_division(&self, division: &str) -> bool {
        self.names[1..].contains(&folded(division))
    }

    /// Whether all that the row says of its place is the plan's.
    pub(super) fn has_place(&self, place: &OverridePlace) -> bool {
        let is_own_point = |point: Point| {
            self.point.is_some_and(|own| is_rounded(point.lat, own.lat) && is_rounded(point.lon, own.lon))
        };
        place.name.as_ref().is_none_or(|name| folded(name) == self.names[0])
            && place.divisions.iter().all(|division| self.has_division(division))
            && place.point.is_none_or(is_own_point)
    }
}

/// Whether `value` is `exact` to some number of decimals.
fn is_rounded(value: f64, exact: f64) -> bool {
    (0..=MAX_DECIMALS).map(|decimals| 10_f64.powi(decimals)).any(|scale| {
        let scaled = value * scale;
        (scaled - scaled.round()).abs() < 1e-6 && (scaled - exact * scale).abs() <= 0.500_001
    })
}

/// Whether a row names another place than its id does. Without `as_written`, no other edit can be told.
pub(super) fn differs_from_id(id: &str, place: &OverridePlace) -> bool {
    if is_placeless_id(id) {
        return place.name.is_some() || place.point.is_some();
    }
    let Some((slug, _hash)) = Place::key_in(id).and_then(|key| key.rsplit_once('-')) else { return false };
    place.name.as_ref().is_some_and(|name| folded(&Place::slug(name)) != folded(slug))
}

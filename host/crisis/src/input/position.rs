//! Finds a row's coordinates: in a pair of columns, or together in one.

use crate::Point;
use crate::table::{InputError, LAT, LON, Label, MAX_ALTERNATIVES, Row, Table};

const LATITUDES: &str = "lat latitude latitud";
const LONGITUDES: &str = "lon lng long longitude longitud";
const POINTS: &str = "gps geopoint geolocation geo coord* point position location latlon latlng lat ubicacion \
    localisation posicion";

/// Parses `14.96, -91.79`, or a geopoint of ODK and KoboToolbox, which adds the altitude and the precision.
pub(super) fn parse(text: &str) -> Option<Point> {
    let parts: Vec<_> = text.split([' ', ',', ';']).filter(|part| !part.is_empty()).take(5).collect();
    let numbers: Vec<f64> = parts.iter().map(|part| part.parse().ok()).collect::<Option<_>>()?;
    // Whole numbers are the codes of a question with several answers, or the halves of `14,96`.
    let has_decimals = parts.iter().take(2).any(|part| part.contains('.'));
    match numbers[..] {
        [lat, lon] | [lat, lon, _] | [lat, lon, _, _] if has_decimals => Point::new(lat, lon),
        _ => None,
    }
}

/// A heading's words other than its word from `axis`, if it has one. They are the same for both of a pair.
fn stem(label: &Label, axis: &str) -> Option<Vec<String>> {
    let words = label.group.and(&label.question);
    let rest = words.iter().filter(|word| !axis.split(' ').any(|name| name == *word));
    (label.question.has(axis) && !label.is_of_account()).then(|| rest.map(str::to_owned).collect())
}

pub(super) struct PositionColumns {
    pairs: Vec<[usize; 2]>,
    single: Vec<usize>,
}

impl PositionColumns {
    pub(super) fn of(table: &Table) -> Result<Self, InputError> {
        let header = &table.header;
        let stems = |axis| {
            let found =
                (0..header.width()).filter_map(|column| Some((column, stem(header.label(column), axis)?)));
            found.take(MAX_ALTERNATIVES).collect::<Vec<_>>()
        };
        let mut pairs = Vec::from_iter(table.point_columns(LAT, LON)?);
        let mut longitudes = stems(LONGITUDES);
        for (lat, stem) in stems(LATITUDES) {
            if let Some(index) = longitudes.iter().position(|(_, other)| *other == stem) {
                pairs.push([lat, longitudes.remove(index).0]);
            }
        }
        let is_point = |column: &usize| {
            let is_geopoint = |text: &str| parse(text).is_some() && text.split(' ').count() == 4;
            let is_named =
                || header.label(*column).whole().has(POINTS) && !header.label(*column).is_of_account();
            table.mostly(*column, is_geopoint)
                || table.sample(*column).any(|it| parse(it).is_some()) && is_named()
        };
        Ok(Self { pairs, single: (0..header.width()).filter(is_point).take(MAX_ALTERNATIVES).collect() })
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        self.pairs.iter().flatten().chain(&self.single).copied()
    }

    /// The row's first point. A device that has no fix gives 0, 0.
    pub(super) fn read(&self, row: Row<'_>) -> Result<Option<Point>, InputError> {
        let paired = self.pairs.iter().filter_map(|pair| row.point(Some(*pair)).transpose());
        let single = self.single.iter().filter_map(|column| parse(row.value(*column)?)).map(Ok);
        let is_fixless = |point: &Point| point.lat == 0.0 && point.lon == 0.0;
        paired.chain(single).find(|point| !point.as_ref().is_ok_and(is_fixless)).transpose()
    }
}

//! Finds the place that a row of the overrides means.

use super::as_written::AsWritten;
use super::location::LocationColumns;
use super::override_words;
use super::places::{COUNTRY, DISTRICT, PROVINCE};
use super::position::PositionColumns;
use crate::officer_override::OFFICER_POINT_KM;
use crate::table::{Field, InputError, Row, Table};
use crate::{Extent, Gazetteer, OverridePlace, Place, PlaceError, Point};

const NAME: Field = Field(
    "place location ggl_address place_name town village city locality incident name orig_district lieu lugar \
     ubicacion localisation localidad localite comunidad aldea barangay ciudad ville #loc+name #loc",
);
const MUNICIPALITY: Field = Field("municipality municipio commune #adm3+name");
/// A state in Mexico or Venezuela, and elsewhere a status.
const ESTADO: Field = Field("estado");

/// The names of every column that may hold the place.
pub(super) const PLACE_FIELDS: [Field; 4] = [NAME, MUNICIPALITY, DISTRICT, PROVINCE];

pub(super) struct PlaceColumns {
    /// The columns for a name, smallest place first. A row is about the first that it fills.
    names: Vec<usize>,
    municipality: Option<usize>,
    country: Option<usize>,
    positions: PositionColumns,
}

impl PlaceColumns {
    pub(super) fn of(table: &Table) -> Result<Self, InputError> {
        let (municipality, country) = (table.column(MUNICIPALITY)?, table.column(COUNTRY)?);
        let located: Vec<_> = LocationColumns::of(table).columns().collect();
        let is_state = |column: &usize| {
            located.contains(column) && !table.mostly(*column, |text| override_words::action(text).is_some())
        };
        let province = table.column(PROVINCE)?.or(table.column(ESTADO)?.filter(is_state));
        let divisions = [municipality, table.column(DISTRICT)?, province];
        // A heading in other words, such as "Nombre de la comunidad", counts if it is of the smallest place.
        let is_new = |column: &usize| !divisions.contains(&Some(*column)) && Some(*column) != country;
        let name = table.column(NAME)?.or(located.first().copied().filter(is_new));
        let names = name.into_iter().chain(divisions.into_iter().flatten().filter(|it| Some(*it) != name));
        Ok(Self { names: names.collect(), municipality, country, positions: PositionColumns::of(table)? })
    }

    /// The column that messages name.
    pub(super) fn first(&self) -> Option<usize> {
        self.names.first().copied()
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        self.names.iter().copied().chain(self.country).chain(self.positions.columns())
    }

    pub(super) fn read(
        &self,
        row: Row<'_>,
        gazetteer: &Gazetteer,
        written: Option<&AsWritten>,
    ) -> Result<OverridePlace, InputError> {
        let point = self.positions.read(row)?;
        let Some(column) = self.names.iter().copied().find(|column| row.text(*column).is_some()) else {
            let found = point.and_then(|point| Some(Place { point, ..gazetteer.nearest(point)? }));
            let fault = found.is_none().then(|| "it is empty".to_owned());
            return Ok(OverridePlace { point, found, fault, ..OverridePlace::default() });
        };
        let name = row.name(column)?;
        let around = self.names.iter().copied().skip_while(|it| *it != column).skip(1).chain(self.country);
        let around: Vec<_> = around.filter_map(|column| Some((column, row.value(column)?))).collect();
        let find = |is_used: &dyn Fn(Option<usize>) -> bool| {
            let divisions = around.iter().filter(|(column, _)| is_used(Some(*column))).map(|(_, text)| *text);
            gazetteer.find(&[name.as_str()].into_iter().chain(divisions).collect::<Vec<_>>().join(", "))
        };
        // The gazetteer knows few municipalities as divisions.
        let named = find(&|_| true).or_else(|error| find(&|it| it != self.municipality).map_err(|_| error));
        let is_edited =
            |column| written.zip(row.value(column)).is_some_and(|(it, text)| !it.has_division(text));
        let by_name =
            named.as_ref().ok().cloned().or_else(|| find(&|it| it == self.country || is_edited(it)).ok());
        let found = match point {
            Some(point) => Ok(at_point(&name, named, point, gazetteer)),
            None => named,
        };
        Ok(OverridePlace {
            name: Some(name),
            divisions: around.iter().map(|(_, text)| (*text).to_owned()).collect(),
            point,
            fault: found.as_ref().err().map(|error| format!("{error}; or give the row a lat and a lon")),
            found: found.ok(),
            by_name,
            ..OverridePlace::default()
        })
    }
}

/// The place called `name` at the officer's coordinates. If they lie in a known place of that name, it keeps that
/// place's address, so that it matches the reports.
fn at_point(name: &str, named: Result<Place, PlaceError>, point: Point, gazetteer: &Gazetteer) -> Place {
    let near = gazetteer.nearest(point);
    let holds_point = |place: &Place| {
        let is_inside = |near: &Place| {
            let is_in_province = near.country == place.country && near.province == place.province;
            match place.extent {
                Extent::Province => is_in_province,
                Extent::District => is_in_province && near.district == place.district,
                _ => false,
            }
        };
        let is_near = place.extent != Extent::Country && place.point.km_to(point) <= OFFICER_POINT_KM;
        is_near || near.as_ref().is_some_and(is_inside)
    };
    let namesake = || gazetteer.find(&format!("{name}, {}", near.as_ref()?.province.as_ref()?)).ok();
    if let Some(place) = named.ok().filter(holds_point).or_else(|| namesake().filter(holds_point)) {
        return Place { point, ..place };
    }
    let (district, province, country) =
        near.map(|near| (near.district, near.province, near.country)).unwrap_or_default();
    Place { name: name.into(), extent: Extent::Town, district, province, country, point }
}

//! Reads the places that the officer adds to the gazetteer.

use std::path::Path;

use crate::gazetteer::country_code;
use crate::table::{Field, InputError, LAT, LON, Row, Table};
use crate::{Extent, Place};

const NAME: Field = Field(
    "place name place_name location town village city locality settlement site camp emdat_city depot_city lieu lugar \
     nom nombre localidad comunidad localite #loc+name #loc",
);
const ALIASES: Field = Field("aliases alias alternate_names alternative_names other_names aka #loc+alt");
pub(super) const DISTRICT: Field = Field("district county distrito arrondissement admin2 adm2 #adm2+name");
pub(super) const PROVINCE: Field =
    Field("province state provincia departamento departement region admin1 adm1 #adm1+name");
pub(super) const COUNTRY: Field = Field("country_code iso2 country pais pays #country+code #country");

/// Reads a `--places` file: each place, with its other names.
pub fn places(path: &Path) -> Result<Vec<(Place, Vec<String>)>, InputError> {
    let table = Table::read(path, &|header| (header.has(LAT) && header.has(LON)).into())?;
    let (name, point) = (table.required(NAME)?, [table.required(LAT)?, table.required(LON)?]);
    let aliases = table.column(ALIASES)?;
    let (district, province, country) =
        (table.column(DISTRICT)?, table.column(PROVINCE)?, table.column(COUNTRY)?);
    table
        .rows()
        .filter(|row| !row.is_total(&[Some(name)]))
        .map(|row| {
            let place = Place {
                name: row.name(name)?,
                extent: Extent::Town,
                district: row.value(district).map(str::to_owned),
                province: row.value(province).map(str::to_owned),
                country: read_country(row, country)?,
                point: row.point(Some(point))?.ok_or_else(|| row.error(point[0], "it is empty"))?,
            };
            let aliases = row.value(aliases).unwrap_or_default().split([';', '|', ',', '\n']).map(str::trim);
            let aliases = aliases.filter(|alias| !alias.is_empty());
            Ok((place, aliases.map(str::to_owned).collect()))
        })
        .collect()
}

fn read_country(row: Row<'_>, column: Option<usize>) -> Result<Option<String>, InputError> {
    // Namibia's code is also a way to leave a cell empty.
    if row.text(column) == Some("NA") {
        return Ok(Some("NA".into()));
    }
    row.parsed(column, |_, text| {
        country_code(text).map_err(|_| "is not a country's name or ISO code, such as PH or PHL".into())
    })
}

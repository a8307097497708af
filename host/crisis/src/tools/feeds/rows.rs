//! Tables of FEMA declarations and of earthquakes.

use std::path::Path;

use serde_json::{Map, Value};

use super::reader::{Reader, UNKNOWN};
use super::{fema, usgs};
use crate::InputError;
use crate::table::{Field, Header, LAT, LON, Row, Table};
use crate::tools::record::Record;

const DECLARATION: Field = Field("disasternumber");
const MAGNITUDE: Field = Field("mag magnitude");

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Time,
    Count,
    Number,
}

/// Each column under the name that it has in its source's JSON.
type Columns = &'static [(&'static str, Field<'static>, Kind)];

const FEMA: Columns = &[
    ("disasterNumber", DECLARATION, Kind::Count),
    ("state", Field("state"), Kind::Text),
    ("declarationType", Field("declarationtype"), Kind::Text),
    ("declarationTitle", Field("declarationtitle title"), Kind::Text),
    ("declarationDate", Field("declarationdate"), Kind::Time),
    ("incidentType", Field("incidenttype"), Kind::Text),
    ("incidentBeginDate", Field("incidentbegindate"), Kind::Time),
    ("incidentEndDate", Field("incidentenddate"), Kind::Time),
    ("designatedArea", Field("designatedarea county"), Kind::Text),
];

const USGS: Columns = &[
    ("mag", MAGNITUDE, Kind::Number),
    ("time", Field("date time"), Kind::Time),
    ("updated", Field("updated"), Kind::Time),
    ("id", Field("id"), Kind::Text),
    ("place", Field("place"), Kind::Text),
    ("type", Field("type"), Kind::Text),
    ("status", Field("status"), Kind::Text),
];

pub(super) fn read(path: &Path) -> Result<Vec<Record>, InputError> {
    let table =
        Table::read(path, &|header: &Header| u8::from(header.has(DECLARATION) || header.has(MAGNITUDE)))?;
    let (reader, columns, point): (Reader, _, _) = if table.header.has(DECLARATION) {
        (fema::declaration, FEMA, None)
    } else if table.header.has(MAGNITUDE) {
        (usgs::row, USGS, Some([table.required(LAT)?, table.required(LON)?]))
    } else {
        return Err(table.error(UNKNOWN));
    };
    let places = columns.iter().map(|(_, field, _)| table.column(*field)).collect::<Result<Vec<_>, _>>()?;
    let mut records = Vec::new();
    for row in table.rows() {
        let mut fields = Map::new();
        for ((name, _, kind), column) in columns.iter().zip(&places) {
            fields.insert((*name).into(), cell(row, *column, *kind)?);
        }
        if let Some(point) = row.point(point)? {
            fields.extend([("latitude".into(), point.lat.into()), ("longitude".into(), point.lon.into())]);
        }
        let to_error = |cause| table.error(format!("row {}: {cause}", row.number()));
        records.extend(reader(&fields.into()).map_err(to_error)?);
    }
    Ok(records)
}

fn cell(row: Row<'_>, column: Option<usize>, kind: Kind) -> Result<Value, InputError> {
    Ok(match kind {
        Kind::Text => row.value(column).into(),
        Kind::Time => row.time(column, None)?.map(|time| time.to_string()).into(),
        Kind::Count => row.count(column)?.into(),
        // The smallest earthquakes have magnitudes below zero, and confirm nothing.
        Kind::Number if row.text(column).is_some_and(|text| text.starts_with('-')) => Value::Null,
        Kind::Number => row.measure(column)?.into(),
    })
}

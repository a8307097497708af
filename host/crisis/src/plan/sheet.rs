//! `plan.csv`: a row for each shipment, for the warehouse.

use std::io;

use wardpost_model::inert_cell;

use super::{DispatchPlan, formatting};
use crate::supplies::deliveries::day_of;

/// By `date` and `plan`, a later plan knows how old these shipments are, and that it has seen them before.
const HEADINGS: &str =
    "depot,item,quantity,unit,incident,place,severity,lat,lon,km,flags,planned_for,date,plan";

pub(super) fn render(plan: &DispatchPlan<'_>) -> io::Result<Vec<u8>> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(HEADINGS.split(','))?;
    for shipment in &plan.shipments {
        let incident = &plan.incidents[shipment.at.incident];
        sheet.write_record([
            inert_cell(shipment.depot),
            inert_cell(shipment.item),
            shipment.quantity.to_string(),
            inert_cell(plan.items[shipment.at.item].unit.unwrap_or_default()),
            inert_cell(incident.id),
            inert_cell(&incident.address),
            formatting::severity(incident.severity),
            incident.point.lat.to_string(),
            incident.point.lon.to_string(),
            shipment.km.to_string(),
            formatting::flags(&incident.flags).join(", "),
            incident.planned_for.unwrap_or(0).to_string(),
            day_of(plan.created).to_string(),
            plan.id.clone(),
        ])?;
    }
    finished(sheet)
}

/// The bytes of a file for a spreadsheet.
pub(super) fn finished(sheet: csv::Writer<Vec<u8>>) -> io::Result<Vec<u8>> {
    let rows = sheet.into_inner().map_err(csv::IntoInnerError::into_error)?;
    // Excel takes UTF-8 for another encoding unless it has this mark.
    Ok(if rows.is_ascii() { rows } else { ["\u{feff}".as_bytes(), &rows].concat() })
}

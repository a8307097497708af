//! OpenFEMA's declarations, which have one row for each county.

use std::ops::Range;

use serde_json::Value;

use super::duration::default_duration;
use super::reader::is_anticipatory;
use crate::Hazard;
use crate::hazard_names::hazards;
use crate::tools::area::Area;
use crate::tools::fields::{Fields, quote, shifted};
use crate::tools::record::{Assertion, Record};
use crate::tools::states::{county, state};

/// The numbers of emergency declarations, for files that leave out the type.
const EMERGENCY_NUMBERS: Range<u32> = 3000..4000;

pub(super) fn declaration(row: &Value) -> Result<Vec<Record>, String> {
    let (number, code) = (row.required("disasterNumber")?, row.required("state")?);
    let state = state(&code).ok_or_else(|| format!("state is {}, not a US state", quote(&code)))?;
    let (kind, title) = (row.text("declarationType"), row.text("declarationTitle"));
    let id = if kind.is_empty() { number.to_string() } else { format!("{kind}-{number}") };
    let url = format!("https://www.fema.gov/disaster/{number}");
    let record = Record::new("fema", &id, &title, &url, row.required_time("incidentBeginDate")?);
    // Such a declaration is for a state that takes people in, not for one that was hit.
    if title.to_lowercase().contains("evacu") {
        return Ok(Vec::new());
    }
    let hazards = hazards(&format!("{} {title}", row.text("incidentType")));
    let end = row.time("incidentEndDate")?.unwrap_or(shifted(record.start, default_duration(&hazards)));
    let area = row.text("designatedArea");
    let county = (!area.is_empty() && !row.is("designatedArea", "Statewide")).then(|| county(&area));
    let is_emergency = row.is("declarationType", "EM")
        || kind.is_empty() && number.parse().is_ok_and(|number: u32| EMERGENCY_NUMBERS.contains(&number));
    let is_forecast = is_anticipatory(&title) || is_emergency && precedes_event(row, &hazards)?;
    Ok(vec![Record {
        assertion: if is_forecast { Assertion::Forecast } else { Assertion::Happened },
        hazards,
        end: end.max(record.start),
        areas: vec![Area::State(state, county)],
        ..record
    }])
}

/// Whether an emergency may have been declared before its event struck. A state that is struck gets a major disaster
/// declaration afterwards, which does confirm.
fn precedes_event(row: &Value, hazards: &[Hazard]) -> Result<bool, String> {
    let (declared, begin) = (row.time("declarationDate")?, row.required_time("incidentBeginDate")?);
    Ok(if hazards.contains(&Hazard::Cyclone) {
        // A hurricane's incident period begins while it is still at sea.
        declared.zip(row.time("incidentEndDate")?).is_none_or(|(declared, end)| declared <= end)
    } else if hazards.contains(&Hazard::Storm) {
        declared.is_some_and(|declared| declared <= begin)
    } else {
        declared.is_some_and(|declared| declared < begin)
    })
}

//! OpenFEMA's declarations, which have one row for each county.

use serde_json::Value;

use super::duration::default_duration;
use crate::hazard_names::hazards;
use crate::tools::area::Area;
use crate::tools::fields::{Fields, quote, shifted};
use crate::tools::record::Record;
use crate::tools::states::{county, state};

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
    Ok(vec![Record {
        hazards,
        end: end.max(record.start),
        areas: vec![Area::State(state, county)],
        ..record
    }])
}

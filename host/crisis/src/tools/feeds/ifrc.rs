//! Appeals from IFRC GO. Each is for a whole country, so its number of beneficiaries is never read.

use jiff::SignedDuration;
use serde_json::Value;

use super::duration::default_duration;
use crate::hazard_names::hazards;
use crate::tools::area::Area;
use crate::tools::fields::{Fields, days, shifted};
use crate::tools::record::Record;

/// An appeal's dates are those of the relief work, which starts up to this long after the event.
pub(in crate::tools) const APPEAL_LAG: SignedDuration = days(14);

pub(super) fn appeal(appeal: &Value) -> Result<Vec<Record>, String> {
    let (name, launched) = (appeal.text("name"), appeal.required_time("start_date")?);
    let hazards = hazards(&format!("{} {name}", appeal["dtype"].text("name")));
    // An appeal for a region has no country code.
    let country = appeal["country"].required("iso").map(|code| Area::Country(code.to_uppercase()));
    Ok(vec![Record {
        start: shifted(launched, -APPEAL_LAG),
        end: shifted(launched, default_duration(&hazards)),
        hazards,
        areas: country.into_iter().collect(),
        ..Record::new("ifrc", &appeal.required("code")?, &name, "", launched)
    }])
}

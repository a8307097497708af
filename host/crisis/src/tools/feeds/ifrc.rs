//! Appeals from IFRC GO. Each is for a whole country, so its number of beneficiaries is never read.

use jiff::SignedDuration;
use serde_json::Value;

use super::duration::default_duration;
use super::reader::is_anticipatory;
use crate::hazard_names::hazards;
use crate::tools::area::Area;
use crate::tools::fields::{Fields, days, shifted};
use crate::tools::record::{Assertion, Record};

/// An appeal's dates are those of the relief work, which starts up to this long after the event.
pub(in crate::tools) const APPEAL_LAG: SignedDuration = days(14);

/// The `atype` of a forecast-based action, which releases money before an event.
const FORECAST_BASED_ACTION: &str = "3";

pub(super) fn appeal(appeal: &Value) -> Result<Vec<Record>, String> {
    let (name, launched) = (appeal.text("name"), appeal.required_time("start_date")?);
    let hazards = hazards(&format!("{} {name}", appeal["dtype"].text("name")));
    // An appeal for a region has no country code.
    let country = appeal["country"].required("iso").map(|code| Area::Country(code.to_uppercase()));
    // Money for an imminent event may also come as an ordinary grant, which only its name tells apart.
    let is_forecast = appeal.is("atype", FORECAST_BASED_ACTION)
        || is_anticipatory(&format!("{name} {}", appeal.text("atype_display")));
    Ok(vec![Record {
        assertion: if is_forecast { Assertion::Forecast } else { Assertion::Happened },
        start: shifted(launched, -APPEAL_LAG),
        end: shifted(launched, default_duration(&hazards)),
        hazards,
        areas: country.into_iter().collect(),
        ..Record::new("ifrc", &appeal.required("code")?, &name, "", launched)
    }])
}

//! Tells whether a CAP alert says that its event has happened, or only warns of it.

use std::borrow::Cow;

use serde_json::Value;

use crate::Hazard;
use crate::hazard_names::hazards;
use crate::tools::fields::{Fields, text};
use crate::tools::words::words;

/// The parameters in which the NWS says how it knows of a hazard: `OBSERVED`, or such as `RADAR INDICATED`.
const DETECTIONS: [(Hazard, &[&str]); 3] = [
    (Hazard::Tornado, &["tornadoDetection"]),
    (Hazard::Flood, &["flashFloodDetection"]),
    (Hazard::Storm, &["windThreat", "hailThreat"]),
];

/// How the NWS's bulletins say that there is a flood.
const FLOODING: [&str; 8] = [
    "flooding is occurring",
    "flooding is already occurring",
    "flooding is ongoing",
    "flooding continues",
    "flooding has been reported",
    "flooding was reported",
    "reported flooding",
    "reported flash flooding",
];

/// Whether the `info` block tells of an event that has been seen. The NWS gives each kind of warning a fixed
/// `certainty`, which is `Observed` even for a tornado that only radar suggests, so its warnings need other evidence.
pub(super) fn is_observed(info: &Value, is_from_nws: bool) -> bool {
    let event = info.text("event");
    let named = hazards(&event);
    let names = DETECTIONS.iter().filter(|(hazard, _)| named.contains(hazard)).flat_map(|(_, names)| *names);
    let detections: Vec<_> =
        names.flat_map(|name| parameter(info, name)).filter(|it| !it.is_empty()).collect();
    if !detections.is_empty() {
        return detections.iter().any(|detection| detection.eq_ignore_ascii_case("OBSERVED"));
    }
    let is_certain = info.is("certainty", "Observed") && !info.is("urgency", "Future");
    let is_warning = words(&event).iter().any(|word| ["warning", "advisory", "statement"].contains(&&**word));
    if !(is_from_nws && is_warning) {
        return is_certain || info.is("urgency", "Past") && info.is("certainty", "Likely");
    }
    // A river's flood warning has no parameter for this, and says it in words.
    let description = info.text("description");
    named.contains(&Hazard::Flood)
        && if description.is_empty() { is_certain } else { tells_of_flooding(&description) }
}

fn tells_of_flooding(description: &str) -> bool {
    description.split('.').map(|sentence| format!(" {} ", words(sentence).join(" "))).any(|sentence| {
        // Such as "no flooding is occurring" and "flooding is ongoing or expected to begin shortly".
        let is_hedged = [" no ", " or expected ", " or is expected ", " imminent "]
            .iter()
            .any(|it| sentence.contains(it));
        !is_hedged && FLOODING.iter().any(|phrase| sentence.contains(phrase))
    })
}

/// A parameter's values, as XML or as the GeoJSON of the NWS gives them.
fn parameter<'a>(info: &'a Value, name: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
    let pairs = info.all("parameter").iter().filter(move |pair| pair.is("valueName", name));
    pairs.map(|pair| pair.text("value")).chain(info["parameters"].all(name).iter().map(text))
}

//! What the readers of the official formats have in common.

use serde_json::Value;

use crate::tools::record::Record;
use crate::tools::words::words;

/// The error for a file or entry in no known format.
pub(super) const UNKNOWN: &str = "it is not from USGS, GDACS, OpenFEMA, the NWS or IFRC GO, nor a CAP alert";

/// Whether the title of an appeal or a declaration says that its event is still to come.
pub(super) fn is_anticipatory(title: &str) -> bool {
    const PHRASES: &str = "forecast,anticipatory,anticipation,anticipated,imminent,early action,early actions,eap,seap,\
        preparedness,readiness,potential,threat,pre landfall,accion temprana,acciones tempranas,inminente,\
        action precoce,actions precoces";
    let title = format!(" {} ", words(title).join(" "));
    PHRASES.split(',').any(|phrase| title.contains(&format!(" {phrase} ")))
}

/// A function that turns one entry of an official format into records.
pub(super) type Reader = fn(&Value) -> Result<Vec<Record>, String>;

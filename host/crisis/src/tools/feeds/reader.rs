//! What the readers of the official formats have in common.

use serde_json::Value;

use crate::tools::record::Record;

/// The error for a file or entry in no known format.
pub(super) const UNKNOWN: &str = "it is not from USGS, GDACS, OpenFEMA, the NWS or IFRC GO, nor a CAP alert";

/// A function that turns one entry of an official format into records.
pub(super) type Reader = fn(&Value) -> Result<Vec<Record>, String>;

//! Takes JSON apart one level at a time, leaving its values as slices of the file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::entry::{SkipReason, quoted};

pub(super) type Members<'a> = BTreeMap<String, &'a RawValue>;

/// The members of an object. Any other value has none.
pub(super) fn members(value: &RawValue) -> Members<'_> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

/// The items of a list. An object counts as a list of one.
pub(super) fn items(value: &RawValue) -> Result<Vec<&RawValue>, String> {
    if value.get().starts_with('{') {
        return Ok(vec![value]);
    }
    serde_json::from_str(value.get())
        .map_err(|_| format!("{} stands where a list should", quoted(value.get())))
}

pub(super) fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Result<T, SkipReason> {
    serde_json::from_str(value.get()).map_err(|error| {
        // The position is within the entry, and would mislead.
        let cause = error.to_string();
        SkipReason::Invalid(quoted(cause.rsplit_once(" at line ").map_or(&cause, |(cause, _)| cause)))
    })
}

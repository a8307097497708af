//! An officer's override, which takes precedence over reports and records.

use std::collections::BTreeSet;

use jiff::Timestamp;
use wardpost_model::logistics::Urgency;

use crate::{Hazard, Need, Place};

/// What an officer does with an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverrideAction {
    /// Confirms the incident, and adds it if no report describes it.
    Confirm,
    /// Confirms a reported incident, and never adds one.
    Correct,
    /// Rejects the incident.
    Reject,
}

/// One row of the file given to `--overrides`. What it leaves out stays as the reports have it.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    /// Its row, as a spreadsheet numbers it.
    pub row: usize,
    /// Who decides.
    pub officer: String,
    /// The incident's place.
    pub place: Place,
    /// The incident's hazard. [`Hazard::Unknown`] matches whatever is reported there.
    pub hazard: Hazard,
    /// What is decided.
    pub action: OverrideAction,
    /// When it happened.
    pub time: Option<Timestamp>,
    /// How badly it needs help.
    pub severity: Option<Urgency>,
    /// People killed.
    pub deaths: Option<u64>,
    /// People hurt.
    pub injured: Option<u64>,
    /// People in need.
    pub affected: Option<u64>,
    /// Families in need, which count if `affected` is not given.
    pub households: Option<u64>,
    /// What they lack.
    pub needs: Option<BTreeSet<Need>>,
    /// The officer's own words.
    pub note: Option<String>,
}

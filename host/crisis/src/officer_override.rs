//! An officer's override, which takes precedence over reports and records.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use jiff::Timestamp;
use wardpost_model::logistics::Urgency;

use crate::{Hazard, Need, Place, Point};

/// How far an override's coordinates may be from the named place. A town's middle and a point that someone takes in
/// it can be this far apart.
pub(crate) const SAME_PLACE_KM: f64 = 30.0;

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

/// What an override says of its incident's place. A row with an id may say nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OverridePlace {
    /// The name in the row.
    pub name: Option<String>,
    /// The district, province and country in the row.
    pub divisions: Vec<String>,
    /// The coordinates in the row.
    pub point: Option<Point>,
    /// The place that all those mean, at the row's coordinates if it has any.
    pub found: Option<Place>,
    /// The place that the name means, if the row's other cells were left from another place.
    pub by_name: Option<Place>,
    /// Why no place was found.
    pub fault: Option<String>,
    /// The reported place at the row's coordinates. The planner keeps it here, since incidents borrow their places.
    pub(crate) moved: OnceLock<Place>,
}

/// One row of the file given to `--overrides`. What it leaves out stays as the reports have it.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    /// Its row, as a spreadsheet numbers it.
    pub row: usize,
    /// Who decides.
    pub officer: String,
    /// The id of its incident, as a plan gives it.
    pub id: Option<String>,
    /// Whether it is a plan's question with no answer. It then counts only if its place or its type was changed.
    pub is_unanswered: bool,
    /// The incident's place.
    pub place: OverridePlace,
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

//! An officer's override, which takes precedence over reports and records.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use jiff::Timestamp;
use wardpost_model::logistics::Urgency;

use crate::{Hazard, Need, Place, Point};

/// How far an override's coordinates may be from the named place. A town's middle and a point that someone takes in
/// it can be this far apart.
pub(crate) const OFFICER_POINT_KM: f64 = 30.0;

/// Whether an id is that of a report with no destination, and not of an incident.
pub(crate) fn is_placeless_id(id: &str) -> bool {
    id.starts_with("no-place-") || id.starts_with("too-wide-")
}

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

/// One row of a file given to `--overrides`. What it leaves out stays as the reports have it.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    /// Which of the files it is in, from 0. A later file takes precedence.
    pub file: usize,
    /// That file's name, if there are several.
    pub file_name: Option<String>,
    /// Its row, as a spreadsheet numbers it.
    pub row: usize,
    /// Who decides.
    pub officer: String,
    /// The id of its incident, as a plan gives it.
    pub id: Option<String>,
    /// Whether a plan wrote its place, and the officer left that alone.
    pub is_place_unedited: bool,
    /// Whether a plan wrote its type, and the officer left that alone.
    pub is_type_unedited: bool,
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
    /// What [`Override::over`] made of it. It is kept here, since incidents borrow their overrides.
    pub(crate) combined: OnceLock<Box<Override>>,
}

impl Override {
    /// This row, with what it leaves out taken from an `earlier` one on the same incident.
    pub(crate) fn over<'a>(&'a self, earlier: Option<&Self>) -> &'a Self {
        let confirms = |it: &Self| it.action != OverrideAction::Reject;
        let Some(earlier) = earlier.filter(|earlier| confirms(self) && confirms(earlier)) else {
            return self;
        };
        self.combined.get_or_init(|| {
            let counted = if self.has_head_count() { self } else { earlier };
            let placed = if self.place.name.is_some() || self.place.point.is_some() { self } else { earlier };
            let is_typed = self.hazard != Hazard::Unknown && !self.is_type_unedited;
            Box::new(Self {
                place: placed.place.clone(),
                hazard: if is_typed { self.hazard } else { earlier.hazard },
                time: self.time.or(earlier.time),
                severity: self.severity.or(earlier.severity),
                deaths: self.deaths.or(earlier.deaths),
                injured: self.injured.or(earlier.injured),
                affected: counted.affected,
                households: counted.households,
                needs: self.needs.clone().or_else(|| earlier.needs.clone()),
                note: self.note.clone().or_else(|| earlier.note.clone()),
                ..self.clone()
            })
        })
    }

    pub(crate) fn has_head_count(&self) -> bool {
        self.affected.or(self.households).is_some()
    }

    /// Where it is, to start a sentence with.
    pub(crate) fn origin(&self) -> String {
        format!("Row {} of {}", self.row, self.file_name.as_deref().unwrap_or("the overrides"))
    }
}

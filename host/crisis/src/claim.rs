//! The claims that are extracted from reports, with their hazards and needs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wardpost_model::logistics::Urgency;

use crate::Place;

/// A kind of disaster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Hazard {
    Earthquake,
    Tsunami,
    Volcano,
    Landslide,
    Flood,
    /// Also a hurricane or a typhoon.
    Cyclone,
    Tornado,
    /// Any other storm, or one whose kind is not stated.
    Storm,
    Wildfire,
    Fire,
    Explosion,
    Drought,
    Epidemic,
    /// Of a building, bridge, dam or mine.
    Collapse,
    /// A crash, derailment, shipwreck or spill.
    Accident,
    /// A shooting, a bombing or armed conflict.
    Violence,
    /// Harm or need whose cause is not named.
    Unknown,
}

impl Hazard {
    /// The name used in files.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether this is a narrower name than `wide`. People and registries differ on a storm and on a fire.
    pub(crate) fn is_kind_of(self, wide: Self) -> bool {
        let is_narrower = matches!(
            (self, wide),
            (Self::Cyclone | Self::Tornado, Self::Storm) | (Self::Wildfire, Self::Fire) | (_, Self::Unknown)
        );
        is_narrower && self != wide
    }

    /// Whether both could be names for one event.
    pub(crate) fn may_be(self, other: Self) -> bool {
        self == other || self.is_kind_of(other) || other.is_kind_of(self)
    }

    /// Whether both may be parts of one disaster, and so strike the same people.
    pub(crate) fn may_accompany(self, other: Self) -> bool {
        use Hazard::*;
        const DISASTERS: [&[Hazard]; 7] = [
            &[Earthquake, Tsunami, Landslide, Collapse, Fire],
            &[Cyclone, Storm, Tornado, Flood, Landslide, Collapse],
            &[Volcano, Earthquake, Landslide],
            &[Tsunami, Flood],
            &[Explosion, Fire, Collapse, Accident, Violence],
            &[Flood, Epidemic],
            &[Drought, Wildfire],
        ];
        self.may_be(other) || DISASTERS.iter().any(|parts| parts.contains(&self) && parts.contains(&other))
    }
}

/// A kind of help that people need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Need {
    Water,
    Food,
    Shelter,
    Medical,
    Rescue,
}

/// For each of a claim's figures, whether it counts further people, as "500 more homeless" does, and not all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are named for the claim's figures")]
pub struct Increments {
    pub deaths: bool,
    pub injured: bool,
    pub affected: bool,
}

/// One statement of harm or need, as yet unverified.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// What happened.
    pub hazard: Hazard,
    /// Where it happened, if the report names a known place.
    pub place: Option<Place>,
    /// The severity that the report's numbers and wording suggest.
    pub severity: Urgency,
    /// People killed.
    pub deaths: Option<u64>,
    /// People hurt.
    pub injured: Option<u64>,
    /// People displaced, stranded or otherwise in need.
    pub affected: Option<u64>,
    /// The number of families that `affected` was worked out from, if the report gives no number of people.
    pub households: Option<u64>,
    /// People trapped, buried, missing or rescued. At least as many are in need, but this is not their head count.
    pub trapped: Option<u64>,
    /// Which of the figures add to an earlier count.
    pub increments: Increments,
    /// What they lack.
    pub needs: BTreeSet<Need>,
}

//! `verified.json`: all that passes from the planner to the executor. This is a stored format.

#[cfg(test)]
mod tests;
mod token;

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wardpost_model::logistics::Urgency;

use crate::{Hazard, HouseholdSize, Need, OfficialStatus, Place, Point};
pub use token::{Admitted, HardStop, InvalidFile, PublicKey, Signer, VerifiedIncident};

/// The `version` of the files that this release writes.
const VERSION: u32 = 2;

/// This many different reports of a disaster at one place are no passing mention.
const WIDELY_REPORTED: usize = 3;

/// What the planner found, before it is signed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    /// The incidents that it accepted.
    pub incidents: Vec<Incident>,
    /// The claims that it rejected, with the reasons.
    pub rejected: Vec<Rejected>,
    /// The text that the guards quarantined.
    pub alerts: Vec<Alert>,
    /// The files of overrides that it applied, in their order.
    pub override_files: Vec<String>,
}

/// One event at one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    /// An id that is unique in its file, and the same for the same reports.
    pub id: String,
    /// What happened.
    #[serde(rename = "type")]
    pub hazard: Hazard,
    /// Where it happened.
    #[serde(flatten)]
    pub place: Place,
    /// The [`Place::key`] of its place, if an officer moved it there. Its id still has that of the reported place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
    /// How badly it needs help.
    pub severity: Urgency,
    /// The latest toll.
    pub deaths: Option<u64>,
    /// People hurt.
    pub injured: Option<u64>,
    /// People in need. None if nobody says; it is never invented.
    pub affected: Option<u64>,
    /// What `affected` rests on.
    pub head_count: HeadCount,
    /// The size by which families were turned into people, and by which goods for a family are shared out.
    #[serde(default)]
    pub household_size: HouseholdSize,
    /// What an officer should check. `reasoning` explains each.
    #[serde(default)]
    pub doubts: BTreeSet<Doubt>,
    /// Whether a report or the officer tells of damage, distress or casualties here, counted or not.
    #[serde(default)]
    pub harm_reported: bool,
    /// What reports say is lacking. Empty if they name nothing.
    pub needs: BTreeSet<Need>,
    /// The time of its first report.
    pub first_reported: Option<Timestamp>,
    /// The time of its last.
    pub last_reported: Option<Timestamp>,
    /// How many reports tell of it, with copies counted once.
    pub reports: usize,
    /// The planner's confidence, from 0 to 1.
    pub confidence: f64,
    /// What its acceptance rests on.
    pub basis: Basis,
    /// What official records say.
    pub official: OfficialStatus,
    /// The evidence for it, with a sample of the reports.
    pub evidence: Vec<Evidence>,
    /// How the planner got there, a sentence each.
    pub reasoning: Vec<String>,
}

impl Incident {
    /// A key that is the same for the incidents at one place.
    pub(crate) fn place_key(&self) -> &str {
        self.moved_to.as_deref().or_else(|| Place::key_in(&self.id)).unwrap_or(&self.id)
    }

    /// Whether anything shows that people here need help, besides that the disaster happened.
    pub(crate) fn shows_need(&self) -> bool {
        self.harm_reported
            || [self.affected, self.deaths, self.injured].iter().any(|figure| *figure > Some(0))
            || !self.needs.is_empty()
            || self.reports >= WIDELY_REPORTED
    }
}

/// A reason to check an accepted incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// A source has replaced its own head count with a very different one.
    HeadCountRevised,
    /// The head count was worked out from a number of families.
    HeadCountFromHouseholds,
    /// The place is far from the event that confirms it.
    FarFromEvent,
}

/// Why an incident was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// An officer vouches for it.
    Officer,
    /// An official record confirms it.
    Official,
    /// Only web sources tell of it.
    WebOnly,
}

/// What a number of people rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HeadCount {
    /// An officer gave it.
    Officer,
    /// An official record gives it.
    Official,
    /// Two independent sources agree on it.
    Corroborated,
    /// One source says so.
    Unverified,
    /// Nobody gave one.
    Unknown,
}

/// One piece of evidence for or against an incident. All its text is untrusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// What sort of thing it is.
    pub kind: EvidenceKind,
    /// Who says so.
    pub source: String,
    /// What they say, cut short.
    pub text: String,
    /// Where it can be read.
    pub url: Option<String>,
    /// When it was published.
    pub time: Option<Timestamp>,
}

/// A sort of evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum EvidenceKind {
    Officer,
    Official,
    Web,
    Report,
}

/// Claims that the planner did not accept as an incident.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rejected {
    /// The id that the incident would have had.
    pub id: String,
    /// What was claimed.
    #[serde(rename = "type")]
    pub hazard: Hazard,
    /// Where, if that is known.
    pub place: Option<String>,
    /// Which place of that name it is.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The reason code.
    pub reason: String,
    /// The reason as a sentence.
    pub message: String,
    /// The rows of the reports that claim it.
    pub rows: Vec<usize>,
    /// The evidence that was considered.
    pub evidence: Vec<Evidence>,
}

impl Rejected {
    /// How the id ends of an entry that stands for many reports with no destination. No override can place those.
    pub(crate) const OTHERS: &str = "-others";

    /// Whether it names no place that supplies could go to.
    pub(crate) fn is_placeless(&self) -> bool {
        matches!(self.reason.as_str(), "no_place" | "too_wide")
    }
}

/// The divisions and the coordinates of a rejected claim's place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// The district that it is or is in.
    pub district: Option<String>,
    /// The province that it is or is in.
    pub province: Option<String>,
    /// An ISO 3166-1 alpha-2 code.
    pub country: Option<String>,
    /// Its centre.
    #[serde(flatten)]
    pub point: Point,
}

impl From<&Place> for Location {
    fn from(place: &Place) -> Self {
        let Place { district, province, country, point, .. } = place.clone();
        Self { district, province, country, point }
    }
}

/// Text that a guard quarantined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    /// Where it was: a page's address, or a report's row.
    pub source: String,
    /// The guard's rules that found it.
    pub rules: Vec<String>,
    /// The highest of their severities.
    pub severity: String,
    /// The start of the text. None if it is a secret.
    pub text: Option<String>,
}

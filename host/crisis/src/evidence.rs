//! The answers of the search and registry tools. Any MCP server may supply the tools, so few fields are required.

use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wardpost_model::logistics::Urgency;

use crate::Hazard;

/// One source that a tool asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consulted {
    /// The source's name, such as `usgs`, or a file's name.
    pub source: String,
    /// Why it gave no answer, if it did not.
    pub unavailable: Option<String>,
}

/// The answer of `web_search_tool(query, max_results)`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SearchAnswer {
    /// The pages found, best first.
    pub results: Vec<SearchResult>,
    /// The sources that were asked. If there are no results and one was unavailable, nothing is known.
    #[serde(default)]
    pub sources: Vec<Consulted>,
}

/// One page that a search found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SearchResult {
    /// Its title.
    pub title: String,
    /// Its address.
    #[serde(alias = "link")]
    pub url: String,
    /// Some of its text.
    #[serde(alias = "content", alias = "description")]
    pub snippet: String,
    /// When it appeared.
    pub published: Option<Timestamp>,
}

/// What official records say of an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OfficialStatus {
    /// A record describes this event.
    Confirmed,
    /// A record says that it did not happen.
    Contradicted,
    /// Every source answered, and none has a record of it. Records lag by days.
    NoRecord,
    /// There is no record, and a source did not answer or none was given.
    Unavailable,
}

impl OfficialStatus {
    /// The status when these sources have no record that matches.
    pub(crate) fn without_record(sources: &[Consulted]) -> Self {
        if sources.iter().any(|it| it.unavailable.is_some()) { Self::Unavailable } else { Self::NoRecord }
    }
}

/// The answer of `official_registry_tool(location, incident_type, date_range)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegistryAnswer {
    /// The overall finding.
    pub status: OfficialStatus,
    /// The records that confirm or contradict, closest match first.
    #[serde(default)]
    pub records: Vec<OfficialRecord>,
    /// The sources that were asked.
    #[serde(default)]
    pub sources: Vec<Consulted>,
    /// If nothing confirms the incident, the event that comes closest to doing so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub out_of_reach: Option<OfficialRecord>,
}

/// One authority's record of one event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OfficialRecord {
    /// The authority, such as `usgs`.
    pub source: String,
    /// Its id there, such as `DR-4117`.
    pub id: String,
    /// The kind of event.
    #[serde(rename = "type")]
    pub hazard: Option<Hazard>,
    /// One line about it.
    pub title: String,
    /// Where it can be read.
    pub url: Option<String>,
    /// When the event began.
    pub time: Option<Timestamp>,
    /// The severity that the authority gives it.
    pub severity: Option<Urgency>,
    /// People killed at the place that was asked about.
    pub deaths: Option<u64>,
    /// People hurt there.
    pub injured: Option<u64>,
    /// People in need there: never those merely exposed, nor the figure for a wider area.
    pub affected: Option<u64>,
    /// How far the place is from the event, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance_km: Option<f64>,
    /// Whether the record is of the incident's cause, such as the earthquake before a landslide.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_cause: bool,
    /// Whether the place is so far from the event that the reports may mean another place.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_far: bool,
    /// Whether the record is for a whole state or country.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_regional: bool,
}

impl OfficialRecord {
    /// Drops the alert level and the figures of a cause or of a distant event, since they are not the incident's.
    pub(crate) fn without_misleading_figures(self) -> Self {
        if self.is_cause || self.is_far {
            Self { severity: None, deaths: None, injured: None, affected: None, ..self }
        } else {
            self
        }
    }
}

//! The places that an event's reports say were struck or in need, and whether an incident is at one of them.

use serde::Deserialize;

use super::planner::Incident;

/// Words that say what kind of place a name is, which gazetteers add or leave out. "County" is not among them,
/// since Texas County is not Texas.
const GENERIC_WORDS: [&str; 8] = ["canton", "city", "de", "island", "of", "province", "provincia", "region"];

/// The Earth's mean radius.
const EARTH_KM: f64 = 6371.0;

/// One row of a table in `labels/`.
#[derive(Deserialize)]
pub(super) struct Label {
    /// Its usual name and any others, separated by `;`.
    names: String,
    kind: Kind,
    lat: f64,
    lon: f64,
    /// How far from these coordinates a gazetteer may put its centre.
    radius_km: f64,
    pub(super) harm: Harm,
    /// The reports that say so, by their `row` column.
    pub(super) rows: String,
    /// The people in need, if the reports give a figure.
    pub(super) people: Option<u64>,
    pub(super) people_rows: String,
}

/// Tells a province from the town of the same name inside it.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Town,
    /// A county, province, state, region or large island.
    Area,
    /// A town with its small district, or a small island.
    Either,
}

/// The worst that the reports tell of a place.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Harm {
    /// People dead, hurt, trapped or missing.
    Casualties,
    /// People evacuated, homeless or without supplies.
    Need,
    Damage,
    /// It was struck, as at an epicentre or a landfall, and no report says with what effect.
    None,
}

pub(super) fn read(table: &str) -> Vec<Label> {
    csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect()
}

impl Label {
    pub(super) fn name(&self) -> &str {
        self.names.split(';').next().unwrap()
    }

    /// Whether the incident is at this place, by name, kind and distance.
    pub(super) fn matches(&self, incident: &Incident) -> bool {
        let is_same_kind = match self.kind {
            Kind::Town => incident.is_town,
            Kind::Area => !incident.is_town,
            Kind::Either => true,
        };
        is_same_kind
            && self.km_to(incident) <= self.radius_km
            && self.names.split(';').any(|name| distinctive_words(name) == distinctive_words(&incident.place))
    }

    fn km_to(&self, incident: &Incident) -> f64 {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let narrowing = self.lat.to_radians().cos() * incident.lat.to_radians().cos();
        let sum = haversine(incident.lat - self.lat) + narrowing * haversine(incident.lon - self.lon);
        2.0 * EARTH_KM * sum.sqrt().min(1.0).asin()
    }
}

/// A name's words in lower case, without Spanish accents or generic words.
fn distinctive_words(name: &str) -> Vec<String> {
    let unaccented = |letter| match letter {
        'á' => 'a',
        'é' => 'e',
        'í' => 'i',
        'ó' => 'o',
        'ú' => 'u',
        'ñ' => 'n',
        other => other,
    };
    let name: String = name.to_lowercase().chars().map(unaccented).collect();
    name.split_whitespace().filter(|word| !GENERIC_WORDS.contains(word)).map(Into::into).collect()
}

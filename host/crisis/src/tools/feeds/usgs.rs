//! Earthquakes from the USGS catalogue.

use serde_json::Value;
use wardpost_model::logistics::Urgency;

use super::reader::is_anticipatory;
use crate::hazard_names::hazards;
use crate::tools::area::{Area, damage_radius_km};
use crate::tools::fields::{Fields, point, position};
use crate::tools::record::{Assertion, Record};
use crate::{Hazard, Point};

/// How near an explosion, a landslide or an eruption that seismometers picked up must be.
const OTHER_EVENT_KM: f64 = 20.0;

pub(super) fn feature(feature: &Value) -> Result<Vec<Record>, String> {
    event(&feature.text("id"), &feature["properties"], position(&feature["geometry"]["coordinates"]))
}

pub(super) fn row(row: &Value) -> Result<Vec<Record>, String> {
    event(&row.text("id"), row, point(&row.text("latitude"), &row.text("longitude")))
}

fn event(id: &str, event: &Value, centre: Result<Point, String>) -> Result<Vec<Record>, String> {
    let revision = event.time("updated")?.unwrap_or_default().as_millisecond();
    // The catalogue of scenarios, which are made up for planning, has the same format.
    let is_scenario = id.ends_with("_se")
        || ["type", "title"].iter().any(|name| event.text(name).to_lowercase().contains("scenario"))
        || is_anticipatory(&event.text("type"));
    let assertion = match event.is("status", "deleted") {
        true => Assertion::Withdrawn,
        false if is_scenario => Assertion::Forecast,
        false => Assertion::Happened,
    };
    let (time, centre) = match (event.required_time("time"), centre) {
        (Ok(time), Ok(centre)) => (time, centre),
        _ if assertion == Assertion::Withdrawn => {
            return Ok(vec![Record {
                revision,
                assertion,
                ..Record::new("usgs", id, "", "", Default::default())
            }]);
        }
        (Err(cause), _) | (_, Err(cause)) => return Err(cause),
    };
    let magnitude = event.number("mag")?.unwrap_or_default();
    let place = Some(event.text("place")).filter(|place| !place.is_empty());
    let place = place.unwrap_or_else(|| format!("{:.3}, {:.3}", centre.lat, centre.lon).into());
    let id = if id.is_empty() { format!("{} {place} M{magnitude}", time.strftime("%F")) } else { id.into() };
    let mut record =
        Record::new("usgs", &id, &format!("M {magnitude:.1} - {place}"), &event.text("url"), time);
    record.official.severity = match &*event.text("alert") {
        "red" => Some(Urgency::Critical),
        "orange" => Some(Urgency::High),
        "yellow" => Some(Urgency::Moderate),
        "green" => Some(Urgency::Low),
        _ => None,
    };
    let hazards = hazards(event.required("type").as_deref().unwrap_or("earthquake"));
    let km = if hazards == [Hazard::Earthquake] { damage_radius_km(magnitude) } else { Some(OTHER_EVENT_KM) };
    let areas = km.map(|km| Area::circle(centre, km, Vec::new())).into_iter().collect();
    Ok(vec![Record { revision, assertion, hazards, areas, magnitude, ..record }])
}

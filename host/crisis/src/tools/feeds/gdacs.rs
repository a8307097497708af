//! Events from GDACS, as RSS items and as GeoJSON. Its `population` is people exposed, and is never read.

use serde_json::Value;
use wardpost_model::logistics::Urgency;

use crate::tools::area::{Area, damage_radius_km};
use crate::tools::fields::{Fields, days, point, position};
use crate::tools::record::{Assertion, Record, Toll};
use crate::{Hazard, Point};

/// GDACS's event types, each with its radius in km: anywhere, and within the countries that the event names. An
/// event's point is the middle of a basin or a storm's last position, so it may be far from the damage. An
/// earthquake's radius depends on its magnitude.
pub(in crate::tools) const EVENT_TYPES: [(&str, Hazard, f64, f64); 7] = [
    ("EQ", Hazard::Earthquake, 0.0, 0.0),
    ("TS", Hazard::Tsunami, 300.0, 1000.0),
    ("TC", Hazard::Cyclone, 300.0, 1500.0),
    ("FL", Hazard::Flood, 50.0, 400.0),
    ("VO", Hazard::Volcano, 50.0, 100.0),
    ("DR", Hazard::Drought, 200.0, 1000.0),
    ("WF", Hazard::Wildfire, 30.0, 60.0),
];

/// How far from its centre a cyclone does harm, and how far a fast one travels in a day.
const CYCLONE_KM: f64 = 500.0;
const CYCLONE_KM_PER_DAY: f64 = 600.0;

pub(super) fn item(item: &Value) -> Result<Vec<Record>, String> {
    let centre = item.required("point")?;
    let (lat, lon) = centre.split_once(char::is_whitespace).unwrap_or((&centre, ""));
    event(item, point(lat, lon)?, item["severity"].number("@value")?, &item.text("link"))
}

pub(super) fn feature(feature: &Value) -> Result<Vec<Record>, String> {
    let (fields, geometry) = (&feature["properties"], &feature["geometry"]);
    // A map of an event repeats it for each of its outlines, and for each leg of its track, past or forecast.
    if geometry.is("type", "LineString") && fields.is("eventtype", "TC") && fields.is("forecast", "false") {
        return Ok(track(fields, geometry).unwrap_or_default());
    }
    if geometry.is_object() && !geometry.is("type", "Point") || fields.is("forecast", "true") {
        return Ok(Vec::new());
    }
    let centre = position(&geometry["coordinates"])?;
    event(fields, centre, fields["severitydata"].number("severity")?, &fields["url"].text("report"))
}

/// A record for each position that a cyclone has passed.
fn track(fields: &Value, line: &Value) -> Result<Vec<Record>, String> {
    let mut records = Vec::new();
    for coordinates in line.all("coordinates") {
        records.extend(event(fields, position(coordinates)?, None, &fields["url"].text("report"))?);
    }
    Ok(records)
}

fn event(event: &Value, centre: Point, strength: Option<f64>, url: &str) -> Result<Vec<Record>, String> {
    let Some(&(code, hazard, near_km, far_km)) = EVENT_TYPES.iter().find(|it| event.is("eventtype", it.0))
    else {
        return Ok(Vec::new());
    };
    let (id, countries) = (format!("{code}{}", event.required("eventid")?), event.text("country"));
    // An RSS title gives the number exposed as "affected", so it is not passed on.
    let title = format!(
        "{} {} alert {} {countries}",
        event.text("alertlevel"),
        hazard.name(),
        event.text("eventname")
    );
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut record = Record::new("gdacs", &id, &title, url, event.required_time("fromdate")?);
    record.end = event.time("todate")?.unwrap_or(record.start).max(record.start);
    record.revision = event.number("episodeid")?.unwrap_or_default() as i64;
    record.official.severity = match event.text("alertlevel").to_lowercase().as_str() {
        "red" => Some(Urgency::Critical),
        "orange" => Some(Urgency::High),
        "green" => Some(Urgency::Low),
        _ => None,
    };
    // A modelled flood is published before it begins.
    let published = event.time("datemodified").ok().flatten();
    let is_ahead =
        hazard != Hazard::Earthquake && published.is_some_and(|published| published < record.start);
    if is_ahead || event.is("istemporary", "true") || event.is("temporary", "true") {
        record.assertion = Assertion::Forecast;
    }
    if hazard == Hazard::Earthquake {
        record.magnitude = strength.ok_or("its magnitude is missing")?;
        record
            .areas
            .extend(damage_radius_km(record.magnitude).map(|km| Area::circle(centre, km, Vec::new())));
    } else {
        let names = countries.split(',').map(|name| name.trim().replace('&', "and"));
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        // A country is named as soon as it is on the forecast track, which a young cyclone cannot have reached.
        let far_km = match event.time("todate")? {
            Some(_) if hazard == Hazard::Cyclone => {
                let age = record.start.duration_until(record.end).as_secs_f64() / days(1).as_secs_f64();
                far_km.min(CYCLONE_KM + CYCLONE_KM_PER_DAY * age)
            }
            _ => far_km,
        };
        record.areas.push(Area::circle(centre, near_km, Vec::new()));
        record.areas.extend((!names.is_empty()).then(|| Area::circle(centre, far_km, names)));
    }
    let tolls = event.all("sendai").iter().filter_map(toll).collect();
    Ok(vec![Record { hazards: vec![hazard], tolls, ..record }])
}

fn toll(impact: &Value) -> Option<Toll> {
    let mut toll = Toll { place: impact.required("region").ok()?.into(), ..Toll::default() };
    let count = match &*impact.text("sendainame") {
        "death" => &mut toll.deaths,
        "injured" => &mut toll.injured,
        "displaced" => &mut toll.affected,
        _ => return None,
    };
    *count = impact.text("sendaivalue").parse().ok();
    (!impact.is("country", &toll.place)).then_some(toll)
}

//! Alerts in the Common Alerting Protocol 1.1 and 1.2, as XML and as the GeoJSON of the NWS.

use std::borrow::Cow;
use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde_json::Value;
use wardpost_model::logistics::Urgency;

use super::observation::is_observed;
use crate::Hazard;
use crate::hazard_names::hazards;
use crate::tools::area::{Area, TOWN_KM, damage_radius_km};
use crate::tools::fields::{Fields, point, position, quote, text};
use crate::tools::record::{Assertion, Record};
use crate::tools::states::{coded_county, coded_state, county, state};
use crate::tools::words::words;

/// An event whose onset is later than this after its alert was sent is a forecast, whatever its certainty.
const ONSET_SLACK: SignedDuration = SignedDuration::from_hours(1);

/// The fields that all `info` blocks of one alert share.
struct Envelope<'a> {
    source: &'a str,
    id: Cow<'a, str>,
    kind: Cow<'a, str>,
    /// The sender and id of each earlier alert that it updates or cancels.
    references: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    fields: &'a Value,
}

pub(super) fn alert(alert: &Value) -> Result<Vec<Record>, String> {
    let references = alert["references"].as_str().unwrap_or_default().split_whitespace();
    let references =
        references.map(|it| it.split(',')).filter_map(|mut it| Some((it.next()?.into(), it.next()?.into())));
    let (id, kind) = (alert.required("identifier")?, alert.required("msgType")?);
    let envelope = Envelope { source: "cap", id, kind, references: references.collect(), fields: alert };
    let mut records = Vec::new();
    // A cancellation needs no `info`.
    for info in alert.get("info").map_or(&[Value::Null][..], |_| alert.all("info")) {
        let Some(mut record) = envelope.record(info)? else { continue };
        let magnitude = values(info, "parameter", &["Magnitude"]).find_map(|it| it.parse().ok());
        if record.hazards == [Hazard::Earthquake] {
            record.magnitude = magnitude.filter(|it: &f64| it.is_finite()).unwrap_or_default();
        }
        for area in info.all("area") {
            let mut shapes = shapes(area, damage_radius_km(record.magnitude).unwrap_or_default())?;
            if shapes.is_empty() {
                shapes = counties(&area.text("areaDesc"), values(area, "geocode", &["UGC", "SAME", "FIPS6"]));
            }
            record.areas.extend(shapes);
        }
        records.push(record);
    }
    Ok(records)
}

pub(super) fn nws_feature(feature: &Value) -> Result<Vec<Record>, String> {
    let (fields, geometry) = (&feature["properties"], &feature["geometry"]);
    let references = fields.all("references").iter().map(|it| (it.text("sender"), it.text("identifier")));
    let (id, kind) = (fields.required("id")?, fields.required("messageType")?);
    let envelope = Envelope { source: "nws", id, kind, references: references.collect(), fields };
    let Some(mut record) = envelope.record(fields)? else { return Ok(Vec::new()) };
    let outlines: Vec<&Value> = match &*geometry.text("type") {
        "Polygon" => vec![&geometry["coordinates"][0]],
        "MultiPolygon" => geometry.all("coordinates").iter().map(|rings| &rings[0]).collect(),
        _ => Vec::new(),
    };
    for outline in outlines.into_iter().filter_map(Value::as_array) {
        record.areas.push(Area::Polygon(outline.iter().map(position).collect::<Result<_, _>>()?));
    }
    if record.areas.is_empty() {
        let codes = ["UGC", "SAME"].iter().flat_map(|name| fields["geocode"].all(name));
        record.areas = counties(&fields.text("areaDesc"), codes.map(text));
    }
    Ok(vec![record])
}

impl Envelope<'_> {
    /// The record for one `info` block. None for a test or an exercise, and for an all-clear, which ends an event
    /// without denying it.
    fn record(&self, info: &Value) -> Result<Option<Record>, String> {
        let (sent, sender) = (self.fields.required_time("sent")?, self.fields.text("sender"));
        let mut responses = info.all("responseType").iter().chain(info.all("response"));
        let is_over = responses.any(|response| text(response) == "AllClear");
        let start = info.time("onset")?.or(info.time("effective")?).unwrap_or(sent);
        let is_from_nws = self.source == "nws" || sender.contains("noaa.gov");
        let has_happened = sent.duration_until(start) <= ONSET_SLACK && is_observed(info, is_from_nws);
        let assertion = match self.kind.to_lowercase().as_str() {
            _ if !self.fields.required("status")?.eq_ignore_ascii_case("Actual") => return Ok(None),
            "cancel" => Assertion::Withdrawn,
            "alert" | "update" if is_over => return Ok(None),
            "alert" | "update" if has_happened => Assertion::Happened,
            "alert" | "update" => Assertion::Forecast,
            _ => return Ok(None),
        };
        let event = info.text("event");
        let title = info.required("headline").unwrap_or(event.clone());
        let url = info.required("web").unwrap_or(info.text("@id"));
        let mut record = Record::new(self.source, &self.id, &title, &url, start);
        record.end = info.time("ends")?.or(info.time("expires")?).unwrap_or(start).max(start);
        record.official.severity = match &*info.text("severity") {
            "Extreme" => Some(Urgency::Critical),
            "Severe" => Some(Urgency::High),
            "Moderate" => Some(Urgency::Moderate),
            "Minor" => Some(Urgency::Low),
            _ => None,
        };
        // These speak only of conditions, so neither they nor their end say what happened.
        let is_watch = |word: &String| ["watch", "outlook", "veille", "danger"].contains(&word.as_str());
        if !words(&event).iter().any(is_watch) && !title.to_lowercase().ends_with(" watch") {
            record.hazards =
                Some(hazards(&event)).filter(|it| !it.is_empty()).unwrap_or_else(|| hazards(&title));
        }
        // An update of the NWS tells only of the present, and takes back nothing that was seen earlier.
        let is_additional =
            self.kind.eq_ignore_ascii_case("Alert") || is_from_nws && assertion == Assertion::Forecast;
        // Some senders call themselves by another name in their references.
        let earlier = self.references.iter().filter(|_| !is_additional);
        let replaces =
            earlier.flat_map(|(named, id)| [named, &sender].map(|it| format!("{it},{id}"))).collect();
        Ok(Some(Record { key: format!("{sender},{}", self.id), assertion, replaces, ..record }))
    }
}

/// The values of the `pairs` that have one of these names.
fn values<'a>(parent: &'a Value, pairs: &str, names: &'a [&str]) -> impl Iterator<Item = Cow<'a, str>> {
    let named = parent.all(pairs).iter().filter(|pair| names.iter().any(|name| pair.is("valueName", name)));
    named.map(|pair| pair.text("value"))
}

/// An alert area's polygons and circles. An earthquake's circle marks only its epicentre, so it is widened to
/// `min_km`.
fn shapes(area: &Value, min_km: f64) -> Result<Vec<Area>, String> {
    let corner =
        |pair: &str| pair.split_once(',').map_or_else(|| point(pair, ""), |(lat, lon)| point(lat, lon));
    let given = |name| area.all(name).iter().map(text).filter(|shape| !shape.is_empty());
    let polygons = given("polygon").map(|it| it.split_whitespace().map(corner).collect::<Result<_, _>>());
    let circles = given("circle").map(|circle| {
        let (centre, radius) = circle.rsplit_once(char::is_whitespace).unwrap_or_default();
        let km = radius.parse().ok().filter(|km: &f64| km.is_finite() && *km >= 0.0);
        let km = km.ok_or_else(|| format!("circle is {}, not a point and a radius", quote(&circle)))?;
        Ok(Area::circle(corner(centre)?, min_km.max(km + TOWN_KM), Vec::new()))
    });
    polygons.map(|corners| corners.map(Area::Polygon)).chain(circles).collect()
}

/// The counties that the codes give, and those in a description such as `Cleveland, OK; McClain, OK`. A name with no
/// state after it may be a forecast zone's, such as `Northeast Suffolk`, so it is used only if no code is a county's.
fn counties<'a>(description: &str, codes: impl Iterator<Item = Cow<'a, str>>) -> Vec<Area> {
    let codes: Vec<_> = codes.collect();
    let states: BTreeSet<_> = codes.iter().filter_map(|code| coded_state(code)).collect();
    let mut counties: BTreeSet<_> = codes.iter().filter_map(|code| coded_county(code)).collect();
    let is_coded = !counties.is_empty();
    for part in description.split(';') {
        let (name, own) = part.rsplit_once(',').map_or((part, None), |(name, rest)| (name, state(rest)));
        let states = states.iter().filter(|state| own.map_or(!is_coded, |own| own == **state));
        counties.extend(states.map(|state| (*state, county(name))));
    }
    counties.into_iter().map(|(state, county)| Area::State(state, Some(county))).collect()
}

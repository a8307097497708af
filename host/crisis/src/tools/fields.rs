//! Reads a record's fields, whether it came as JSON, as XML or as a row, and however its values are spelt.

use std::borrow::Cow;

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::Point;

/// Where an XML element that also has attributes or children keeps its text.
pub(super) const TEXT: &str = "#text";

pub(super) trait Fields {
    /// The text of the field, or of the first of that name; empty if there is none.
    fn text(&self, name: &str) -> Cow<'_, str>;

    /// Each value of a field that may be given once or many times.
    fn all(&self, name: &str) -> &[Value];

    fn is(&self, name: &str, text: &str) -> bool {
        self.text(name).eq_ignore_ascii_case(text)
    }

    fn required(&self, name: &str) -> Result<Cow<'_, str>, String> {
        Some(self.text(name)).filter(|text| !text.is_empty()).ok_or_else(|| format!("{name} is missing"))
    }

    fn number(&self, name: &str) -> Result<Option<f64>, String> {
        self.parsed(name, "a number", |text| text.parse().ok().filter(|number: &f64| number.is_finite()))
    }

    fn time(&self, name: &str) -> Result<Option<Timestamp>, String> {
        self.parsed(name, "a time such as 2013-05-20T19:56:00Z", time)
    }

    fn required_time(&self, name: &str) -> Result<Timestamp, String> {
        self.time(name)?.ok_or_else(|| format!("{name} is missing"))
    }

    fn parsed<T>(&self, name: &str, kind: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>, String> {
        let text = self.text(name);
        let parsed = || parse(&text).ok_or_else(|| format!("{name} is {}, not {kind}", quote(&text)));
        (!text.is_empty()).then(parsed).transpose()
    }
}

impl Fields for Value {
    fn text(&self, name: &str) -> Cow<'_, str> {
        text(&self[name])
    }

    fn all(&self, name: &str) -> &[Value] {
        match &self[name] {
            Self::Null => &[],
            Self::Array(values) => values,
            value => std::slice::from_ref(value),
        }
    }
}

pub(super) fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.trim().into(),
        Value::Array(_) => text(&value[0]),
        Value::Object(_) => text(&value[TEXT]),
        Value::Bool(truth) => truth.to_string().into(),
        // Some programs write every number with a point, ids and times too.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned().into(),
    }
}

/// Quotes the start of untrusted text for a message, escaped for a terminal.
pub(super) fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(200).collect::<String>())
}

/// Parses a time: ISO 8601, in UTC if it names no zone; RFC 2822; or milliseconds since 1970.
pub(super) fn time(text: &str) -> Option<Timestamp> {
    // Fewer digits are a date, or seconds.
    if let Some(milliseconds) = text.parse().ok().filter(|_| text.len() > 10) {
        return Timestamp::from_millisecond(milliseconds).ok();
    }
    (text.parse().ok())
        .or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
        .or_else(|| Some(jiff::fmt::rfc2822::parse(text).ok()?.timestamp()))
}

pub(super) fn midnight(date: Date) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(date.into()).ok()
}

pub(super) const fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}

pub(super) fn shifted(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(time)
}

pub(super) fn point(lat: &str, lon: &str) -> Result<Point, String> {
    let numbers = lat.trim().parse().ok().zip(lon.trim().parse().ok());
    let point = numbers.and_then(|(lat, lon)| Point::new(lat, lon));
    point.ok_or_else(|| format!("latitude {} and longitude {} are nowhere on Earth", quote(lat), quote(lon)))
}

/// Parses a GeoJSON position. GeoJSON puts the longitude first.
pub(super) fn position(coordinates: &Value) -> Result<Point, String> {
    point(&text(&coordinates[1]), &text(&coordinates[0]))
}

/// A file's text, by its byte order mark or else in `encoding`.
pub(super) fn decode<'a>(
    bytes: &'a [u8],
    encoding: &'static encoding_rs::Encoding,
) -> Result<Cow<'a, str>, String> {
    let (text, encoding, is_malformed) = encoding.decode(bytes);
    if is_malformed { Err(format!("it is not {} text", encoding.name())) } else { Ok(text) }
}

pub(super) fn json<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| format!("its JSON cannot be read: {error}"))
}

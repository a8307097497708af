//! Tells the JSON formats apart, and reads our own. Entries stay slices of the file until their turn.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use wardpost_sdk::{Action, Severity};

use super::{Entry, Place, Sink, Skip, misp, period, quoted, stix};
use crate::indicator::Kind;

pub(super) type Members<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn read(text: &str, sink: &mut Sink) -> Result<&'static str, String> {
    let root: &RawValue =
        serde_json::from_str(text).map_err(|error| format!("it is not valid JSON: {error}"))?;
    let top = members(root);
    let first =
        if top.is_empty() { items(root)?.first().map(|item| members(item)) } else { Some(top.clone()) };
    let Some(first) = first else { return Ok("json") };
    let has = |keys: &[&str]| keys.iter().any(|key| first.contains_key(*key));
    if let Some(version) = top.get("wardpost_feed") {
        if version.get() != "1" {
            return Err(format!("`wardpost_feed` is {}, and only version 1 is known", quoted(version.get())));
        }
        let indicators = top.get("indicators").ok_or("it has no `indicators`")?;
        items(indicators)?.into_iter().for_each(|item| own(item, Place::of(item.get(), text), sink));
        Ok("wardpost")
    } else if has(&["Event", "response", "Attribute", "Object", "Orgc", "threat_level_id"]) {
        misp::read(root, text, sink).map(|()| "misp")
    } else if has(&["objects", "spec_version", "pattern"])
        || first.get("type").is_some_and(|kind| kind.get() == "\"bundle\"")
    {
        stix::read(&items(top.get("objects").unwrap_or(&root))?, text, sink);
        Ok("stix")
    } else if !top.is_empty() && top.values().all(|event| members(event).contains_key("info")) {
        Ok("misp manifest")
    } else {
        Err("it is JSON, but not STIX, MISP or our own format, which has `\"wardpost_feed\": 1`".into())
    }
}

/// None, if it is no object.
pub(super) fn members(value: &RawValue) -> Members<'_> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

/// An object is a list of one.
pub(super) fn items(value: &RawValue) -> Result<Vec<&RawValue>, String> {
    if value.get().starts_with('{') {
        return Ok(vec![value]);
    }
    serde_json::from_str(value.get())
        .map_err(|_| format!("{} stands where a list should", quoted(value.get())))
}

pub(super) fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Result<T, Skip> {
    serde_json::from_str(value.get()).map_err(|error| {
        // The position is within the entry, and would mislead.
        let cause = error.to_string();
        Skip::Invalid(quoted(cause.rsplit_once(" at line ").map_or(&cause, |(cause, _)| cause)))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Indicator<'a> {
    #[serde(rename = "type")]
    kind: Option<&'a str>,
    #[serde(borrow)]
    value: Cow<'a, str>,
    severity: Option<Severity>,
    action: Option<Action>,
    valid_from: Option<&'a str>,
    valid_until: Option<&'a str>,
    #[serde(rename = "description")]
    _description: Option<&'a RawValue>,
}

impl Indicator<'_> {
    fn entry(&self) -> Result<Entry<'_>, Skip> {
        let named = |name| {
            Kind::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| Skip::invalid(name, "type"))
        };
        let entry = Entry::new(self.kind.map(named).transpose()?, &self.value);
        Ok(Entry {
            severity: self.severity.unwrap_or(entry.severity),
            action: self.action,
            period: period(self.valid_from, self.valid_until)?,
            ..entry
        })
    }
}

fn own(item: &RawValue, place: Place, sink: &mut Sink) {
    match parse::<Indicator>(item) {
        Ok(indicator) => sink(place, indicator.entry()),
        Err(skip) => sink(place, Err(skip)),
    }
}

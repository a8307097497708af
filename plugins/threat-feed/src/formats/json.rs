//! Tells the JSON formats apart, and reads our own. Entries stay slices of the file until their turn.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use wardpost_sdk::{Action, Severity};

use super::entry::{Entry, FileInfo, Location, Sink, SkipReason, quoted};
use super::raw_json::{Members, items, members, parse};
use super::time::period;
use super::{misp, records, stix};
use crate::indicator::Kind;

/// `text` is one JSON value, or one on each line. The first tells the format.
pub(super) fn read(text: &str, sink: &mut Sink) -> Result<FileInfo, String> {
    let roots: Result<Vec<&RawValue>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    let roots = roots.map_err(|error| format!("it is not valid JSON: {error}"))?;
    let mut entries =
        roots.iter().map(|root| items(root)).collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
    let Some(first_entry) = entries.next() else {
        return Ok(FileInfo { may_be_empty: true, ..FileInfo::of("json") });
    };
    let (first, is_list) = (members(first_entry), text.trim_start().starts_with('['));
    let has = |keys: &[&str]| keys.iter().any(|key| first.contains_key(*key));
    if !is_list && has(&["wardpost_feed"]) {
        roots.iter().try_for_each(|root| native_feed(root, text, sink))?;
        Ok(FileInfo { may_be_empty: true, ..FileInfo::of("wardpost") })
    } else if has(&["Event", "response", "Attribute", "Object", "Orgc", "threat_level_id"]) {
        misp::read(&roots, text, sink)
    } else if has(&["objects", "spec_version", "pattern"])
        || first.get("type").is_some_and(|kind| kind.get() == "\"bundle\"")
        || (!is_list && stix::is_empty_envelope(first_entry))
    {
        stix::read(&roots, text, sink)
    } else if roots.len() > 1 || records::is_record(&first) {
        Ok(records::read(std::iter::once(first_entry).chain(entries), text, sink))
    } else if !is_list && is_keyed_by_id(&first) {
        let lists = first.values().map(|list| items(list)).collect::<Result<Vec<_>, _>>()?;
        Ok(FileInfo { format: "json by id", ..records::read(lists.into_iter().flatten(), text, sink) })
    } else if !is_list && !has(&["error"]) && first.values().all(|event| members(event).contains_key("info"))
    {
        Ok(FileInfo::of("misp manifest"))
    } else {
        Err("it is JSON, but not STIX, MISP or our own format, which has `\"wardpost_feed\": 1`".into())
    }
}

/// The JSON exports of ThreatFox and URLhaus have a list of records under each entry's number.
fn is_keyed_by_id(members: &Members) -> bool {
    members.iter().all(|(id, list)| id.parse::<u64>().is_ok() && list.get().starts_with('['))
}

fn native_feed(root: &RawValue, text: &str, sink: &mut Sink) -> Result<(), String> {
    let top = members(root);
    let version = top.get("wardpost_feed").map_or("missing", |version| version.get());
    if version != "1" {
        return Err(format!("`wardpost_feed` is {}, and only version 1 is known", quoted(version)));
    }
    let indicators = top.get("indicators").ok_or("it has no `indicators`")?;
    items(indicators)?.into_iter().for_each(|item| native_entry(item, Location::of(item.get(), text), sink));
    Ok(())
}

/// An indicator in Wardpost's own format.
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
    fn entry(&self) -> Result<Entry<'_>, SkipReason> {
        let named = |name| {
            Kind::ALL
                .into_iter()
                .find(|kind| kind.name() == name)
                .ok_or_else(|| SkipReason::invalid(name, "type"))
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

fn native_entry(item: &RawValue, place: Location, sink: &mut Sink) {
    match parse::<Indicator>(item) {
        Ok(indicator) => sink(place, indicator.entry()),
        Err(skip) => sink(place, Err(skip)),
    }
}

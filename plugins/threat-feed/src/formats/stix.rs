//! STIX 2.1 indicators and their life cycle.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::entry::{Entry, FileInfo, Location, Sink, SkipReason};
use super::names::normalize_name;
use super::raw_json::{items, members, parse};
use super::time::period;
use super::{stix_pattern, stix_subjects};

/// The fields of a STIX object that say which version of it this is.
#[derive(Deserialize)]
struct Version<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    id: &'a str,
    modified: Option<&'a str>,
    revoked: Option<bool>,
}

/// The fields of a STIX indicator that are used.
#[derive(Deserialize)]
struct Indicator<'a> {
    pattern: String,
    pattern_type: Option<&'a str>,
    valid_from: Option<&'a str>,
    valid_until: Option<&'a str>,
}

/// Each of `roots` is a bundle, a TAXII envelope, a list of objects or one object.
pub(super) fn read(roots: &[&RawValue], text: &str, sink: &mut Sink) -> Result<FileInfo, String> {
    let (mut objects, mut info) = (Vec::new(), FileInfo { may_be_empty: true, ..FileInfo::of("stix") });
    for root in roots {
        let top = members(root);
        info.has_more = top.get("more").is_some_and(|more| more.get() == "true");
        info.may_be_empty &= !top.contains_key("error") && !top.contains_key("errors");
        match top.get("objects") {
            Some(list) if list.get() != "null" => objects.extend(items(list)?),
            None if !is_empty_envelope(root) => objects.extend(items(root)?),
            _ => {}
        }
    }
    read_objects(&objects, text, sink);
    Ok(info)
}

/// TAXII leaves `objects` out when there are none.
pub(super) fn is_empty_envelope(root: &RawValue) -> bool {
    root.get().starts_with('{') && members(root).keys().all(|key| key == "more" || key == "next")
}

fn read_objects(objects: &[&RawValue], text: &str, sink: &mut Sink) {
    let mut newest = BTreeMap::new();
    for (position, object) in objects.iter().enumerate() {
        let noted = parse::<Version>(object).and_then(|version| {
            if normalize_name(version.kind) == "indicator" {
                let this = (period(version.modified, None)?.start, version.revoked == Some(true), position);
                let known = newest.entry(version.id).or_insert(this);
                *known = this.max(*known);
            }
            Ok(())
        });
        if let Err(skip) = noted {
            sink(Location::of(object.get(), text), Err(skip));
        }
    }
    let mut current: Vec<_> =
        newest.into_values().map(|(_, revoked, position)| (position, revoked)).collect();
    current.sort_unstable();
    for (position, revoked) in current {
        let place = Location::of(objects[position].get(), text);
        let read =
            if revoked { Err(SkipReason::Withdrawn) } else { indicator(objects[position], place, sink) };
        if let Err(skip) = read {
            sink(place, Err(skip));
        }
    }
}

fn indicator(object: &RawValue, place: Location, sink: &mut Sink) -> Result<(), SkipReason> {
    let indicator: Indicator = parse(object)?;
    if let Some(language) = indicator.pattern_type.filter(|language| *language != "stix") {
        return Err(SkipReason::unsupported("pattern type", language));
    }
    let period = period(indicator.valid_from, indicator.valid_until)?;
    let alternatives = stix_pattern::alternatives(&indicator.pattern)
        .ok_or_else(|| SkipReason::unsupported("pattern", &indicator.pattern))?;
    for alternative in &alternatives {
        match stix_subjects::listed(alternative, &indicator.pattern) {
            Ok(listed) => listed.into_iter().for_each(|(kind, value)| {
                sink(place, Ok(Entry { period: period.clone(), ..Entry::new(Some(kind), value) }))
            }),
            Err(skip) => sink(place, Err(skip)),
        }
    }
    Ok(())
}

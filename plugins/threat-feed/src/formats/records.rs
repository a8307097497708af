//! JSON with a flat object on each line, as in Spamhaus's DROP lists, or a list of them. Keys are read as a table's columns are.

use std::collections::BTreeMap;

use csv::StringRecord;
use serde_json::value::RawValue;
use wardpost_sdk::Value;

use super::columns::Columns;
use super::entry::{FileInfo, Location, Sink, SkipReason};
use super::names::{kind_named, normalize_name};
use super::raw_json::{Members, parse};
use crate::indicator::Kind;

/// Whether an object that stands alone is a record. A server's error may have a `url` or a `path` too.
pub(super) fn is_record(members: &Members) -> bool {
    let kind = members.get("type").map(|kind| kind.get());
    ["cidr", "indicator", "ioc", "ioc_value"].iter().any(|key| members.contains_key(*key))
        || (kind.is_some() && members.contains_key("value"))
        || kind == Some("\"metadata\"")
}

pub(super) fn read<'a>(lines: impl Iterator<Item = &'a RawValue>, text: &str, sink: &mut Sink) -> FileInfo {
    let mut info = FileInfo::of("json lines");
    let (mut known_names, mut columns) = (StringRecord::new(), None);
    for line in lines {
        let place = Location::of(line.get(), text);
        let record = match parse::<BTreeMap<String, Value>>(line) {
            Ok(record) => record,
            Err(skip) => {
                sink(place, Err(skip));
                continue;
            }
        };
        if record.get("type").and_then(Value::as_str).is_some_and(|kind| normalize_name(kind) == "metadata") {
            info.may_be_empty = record.get("records").is_some_and(|count| count == 0);
            continue;
        }
        // In Spamhaus's list of autonomous systems, `domain` is the owner's web site.
        if record.contains_key("asn") && record.contains_key("asname") && !record.contains_key("cidr") {
            sink(place, Err(SkipReason::unsupported("type", "asn")));
            continue;
        }
        let cells = record.iter().filter_map(|(name, value)| Some((name, value.as_str()?)));
        // As keys of JSON, `path`, `file` and `text` more often describe a record than list something.
        let cells = cells.filter(|(name, _)| !matches!(kind_named(name), Some(Kind::Path | Kind::Text)));
        let names: StringRecord = cells.clone().map(|(name, _)| name).collect();
        if names != known_names {
            (columns, known_names) = (Columns::named(&names), names);
        }
        match columns.as_ref().filter(|_| !record.contains_key("error")) {
            Some(columns) => columns.read(&cells.map(|(_, value)| value).collect(), place, sink),
            None => sink(place, Err(SkipReason::Invalid("the object has no indicator".into()))),
        }
    }
    info
}

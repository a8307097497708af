//! MISP events, in whatever envelope they come.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::entry::{Entry, FileInfo, Location, Sink, SkipReason};
use super::names::kind_named;
use super::raw_json::{items, members, parse};
use crate::indicator::Kind;

/// Outermost first. Any of them may be missing.
const ENVELOPES: [&str; 3] = ["response", "Event", "Object"];

/// The fields of a MISP attribute that are used.
#[derive(Deserialize)]
struct Attribute<'a> {
    #[serde(rename = "type")]
    kind: String,
    value: String,
    #[serde(borrow)]
    to_ids: Option<&'a RawValue>,
    deleted: Option<&'a RawValue>,
}

fn is_set(flag: Option<&RawValue>) -> bool {
    flag.is_some_and(|flag| matches!(flag.get().trim_matches('"'), "true" | "1"))
}

pub(super) fn read(roots: &[&RawValue], text: &str, sink: &mut Sink) -> Result<FileInfo, String> {
    roots.iter().try_for_each(|root| open(root, &ENVELOPES, false, text, sink))?;
    // Other servers put their errors in a `response` too.
    let is_error = |root: &&RawValue| {
        members(root).get("response").is_some_and(|response| {
            let inner = members(response);
            !(response.get().starts_with('[')
                || inner.contains_key("Attribute")
                || inner.contains_key("Event"))
        })
    };
    Ok(FileInfo { may_be_empty: !roots.iter().any(is_error), ..FileInfo::of("misp") })
}

fn open(
    value: &RawValue,
    envelopes: &[&str],
    deleted: bool,
    text: &str,
    sink: &mut Sink,
) -> Result<(), String> {
    for holder in items(value)? {
        let members = members(holder);
        let member = |key: &str| members.get(key).copied().filter(|value| value.get() != "null");
        let deleted = deleted || is_set(member("deleted"));
        for item in member("Attribute").map(items).transpose()?.unwrap_or_default() {
            let place = Location::of(item.get(), text);
            match parse::<Attribute>(item) {
                Ok(one) if deleted || is_set(one.deleted) || !is_set(one.to_ids) => {
                    sink(place, Err(SkipReason::Withdrawn))
                }
                Ok(one) => attribute(&one, place, sink),
                Err(skip) => sink(place, Err(skip)),
            }
        }
        for (depth, envelope) in envelopes.iter().enumerate() {
            if let Some(inner) = member(envelope) {
                open(inner, &envelopes[depth + 1..], deleted, text, sink)?;
            }
        }
    }
    Ok(())
}

fn attribute(attribute: &Attribute, place: Location, sink: &mut Sink) {
    let mut list = |kind, value: &str| sink(place, Ok(Entry::new(Some(kind), value)));
    let known = |name| kind_named(name).filter(|kind| *kind != Kind::Text);
    match (attribute.kind.split_once('|'), attribute.value.rsplit_once('|')) {
        (Some(("domain", "ip")), Some((domain, address))) => {
            list(Kind::Domain, domain);
            list(Kind::Ip, address);
        }
        // The name alone would condemn every file that is called the same.
        (Some(("filename", hash)), Some((_, digest))) if known(hash) == Some(Kind::Hash) => {
            list(Kind::Hash, digest)
        }
        (Some((host, "port")), Some((value, _))) if let Some(kind) = known(host) => list(kind, value),
        (None, _) if let Some(kind) = known(&attribute.kind) => list(kind, &attribute.value),
        _ => sink(place, Err(SkipReason::unsupported("type", &attribute.kind))),
    }
}

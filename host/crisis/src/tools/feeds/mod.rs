//! Tells the official formats apart by their content, and reads each into records.

mod cap;
mod duration;
mod fema;
mod gdacs;
mod ifrc;
mod observation;
mod reader;
mod rows;
mod usgs;
mod xml;

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;

pub(super) use self::duration::LONG_EVENT;
pub(super) use self::gdacs::EVENT_TYPES;
pub(super) use self::ifrc::APPEAL_LAG;
use self::reader::{Reader, UNKNOWN};
use super::SourceError;
use super::fields::{Fields, decode, json, quote};
use super::record::Record;

/// One file, or one page of a live source.
#[derive(Default)]
pub(super) struct Document {
    pub(super) records: Vec<Record>,
    /// How many entries it has, whether or not they came to records.
    pub(super) entries: usize,
    /// The address of the next page.
    pub(super) next: Option<String>,
    /// The addresses of alerts that it only lists.
    pub(super) links: Vec<String>,
}

impl Document {
    fn add(&mut self, entry: &Value, reader: Reader) -> Result<(), String> {
        self.entries += 1;
        self.records.extend(reader(entry).map_err(|cause| format!("record {}: {cause}", self.entries))?);
        Ok(())
    }
}

pub(super) fn read_saved(path: &Path, bytes: &[u8]) -> Result<Vec<Record>, SourceError> {
    if !matches!(first_character(bytes), Some(b'<' | b'{' | b'[')) {
        return rows::read(path).map_err(|error| SourceError(error.to_string()));
    }
    let only_links =
        "it is a feed of links with no records of its own; save the alerts, or use --live cap=URL";
    let records =
        read(bytes).and_then(|it| if it.links.is_empty() { Ok(it.records) } else { Err(only_links.into()) });
    records.map_err(|cause| SourceError::new(path.display(), cause))
}

/// Parses a document of JSON or XML.
pub(super) fn read(bytes: &[u8]) -> Result<Document, String> {
    match first_character(bytes) {
        Some(b'<') => read_xml(&xml::tree(bytes)?),
        _ => read_json(&decode(bytes, encoding_rs::UTF_8)?),
    }
}

/// The first printable ASCII character. Skipping byte order marks and zeros finds it in UTF-16 too.
fn first_character(bytes: &[u8]) -> Option<u8> {
    bytes.iter().copied().find(u8::is_ascii_graphic)
}

/// Parses a JSON document. Entries are parsed one at a time, since a tree of all of them takes ten times the file's
/// size.
fn read_json(text: &str) -> Result<Document, String> {
    let mut document = Document::default();
    let entries: Vec<&RawValue> = if text.trim_start().starts_with('[') {
        json(text)?
    } else {
        let members: HashMap<String, &RawValue> = json(text)?;
        let member = |name: &str| members.get(name).map_or(Ok(Value::Null), |raw| json(raw.get()));
        let error = member("error")?;
        if let Some(error) = error.get(0) {
            let said = quote(&format!("{}: {}", error.text("code"), error.text("message")));
            return Err(format!("it is an error from OpenFEMA, not its data: {said}"));
        }
        let (next, pagination) = (member("next")?, member("pagination")?);
        document.next = next.as_str().or(pagination["next"].as_str()).map(Into::into);
        let lists = ["features", "DisasterDeclarationsSummaries", "results"];
        match lists.iter().find_map(|name| members.get(*name)) {
            Some(list) => json(list.get()).map_err(|_| UNKNOWN)?,
            None => vec![json(text)?],
        }
    };
    for entry in entries {
        document.add(&json(entry.get())?, read_entry)?;
    }
    Ok(document)
}

fn read_entry(entry: &Value) -> Result<Vec<Record>, String> {
    let has = |name: &str| entry.get(name).or(entry["properties"].get(name)).is_some();
    let readers: [(&str, Reader); 5] = [
        ("mag", usgs::feature),
        ("eventtype", gdacs::feature),
        ("messageType", cap::nws_feature),
        ("disasterNumber", fema::declaration),
        ("dtype", ifrc::appeal),
    ];
    readers.iter().find(|(mark, _)| has(mark)).ok_or(UNKNOWN)?.1(entry)
}

fn read_xml(tree: &Value) -> Result<Document, String> {
    let mut document = Document::default();
    let entries = match (tree.get("alert"), tree.get("rss"), tree.get("feed")) {
        (Some(_), ..) => std::slice::from_ref(tree),
        (_, Some(rss), _) => rss["channel"].all("item"),
        (.., Some(feed)) => feed.all("entry"),
        _ => return Err(UNKNOWN.into()),
    };
    for entry in entries {
        if let Some(alert) = entry.get("alert").or(entry["content"].get("alert")) {
            document.add(alert, cap::alert)?;
        } else if entry.get("eventtype").is_some() {
            document.add(entry, gdacs::item)?;
        } else {
            let links = entry.all("link");
            let link = links.iter().find(|link| link.text("@type").contains("cap")).or(links.first());
            let address = link.and_then(|link| link["@href"].as_str().or(link.as_str()));
            document.links.push(address.ok_or(UNKNOWN)?.trim().into());
        }
    }
    Ok(document)
}

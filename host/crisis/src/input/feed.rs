//! Reads reports as the items of an RSS feed or the entries of an Atom one.

use std::collections::HashMap;
use std::sync::LazyLock;

use csv::StringRecord;
use html_escape::decode_html_entities;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use regex::Regex;

use crate::table::{File, InputError, Records};

/// The limit on nesting, which is the same as for JSON. A feed takes five levels, and the markup in it a few more.
const MAX_DEPTH: usize = 128;

/// Matches a tag.
#[expect(clippy::expect_used, reason = "the pattern is fixed, and tested")]
static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("</?[a-zA-Z][^<>]*>").expect("a valid pattern"));

/// The text of each element of an item, by its name without a prefix.
type Item = HashMap<String, String>;

pub(super) fn records(file: &File, text: &str) -> Result<Records, InputError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut records, mut count, mut is_feed) = (Records::default(), 0, false);
    let (mut open, mut item) = (Vec::<String>::new(), None::<(usize, Item)>);
    loop {
        let event = reader.read_event().map_err(|error| {
            let before = text.bytes().take(reader.error_position() as usize);
            let line = 1 + before.filter(|byte| *byte == b'\n').count();
            file.error_at(line, format!("it is not XML: {}", error.to_string().escape_debug()))
        })?;
        let content = match event {
            Event::Start(element) => {
                let name = element.local_name().as_ref().to_owned();
                is_feed |= open.is_empty() && matches!(name.as_str(), "rss" | "feed" | "RDF");
                open.push(name.clone());
                if open.len() > MAX_DEPTH {
                    return Err(file.error(format!("it is nested over the limit of {MAX_DEPTH} levels")));
                }
                match &mut item {
                    None if name == "item" || name == "entry" => item = Some((open.len(), Item::new())),
                    Some((_, item)) if name == "link" => {
                        item.extend(page(&element).map(|url| ("href".into(), url)))
                    }
                    _ => {}
                }
                " ".to_owned()
            }
            Event::End(_) => {
                if let Some((_, item)) = item.take_if(|(depth, _)| *depth == open.len()) {
                    count += 1;
                    records.push(file, count, cells(&item))?;
                }
                open.pop();
                continue;
            }
            Event::Text(text) => text.into_inner().into_owned(),
            Event::CData(text) => text.into_inner().into_owned(),
            Event::GeneralRef(name) => resolved(&format!("&{};", name.into_inner())),
            Event::Eof if !is_feed => return Err(file.error("it is neither an RSS feed nor an Atom one")),
            Event::Eof if !open.is_empty() => return Err(file.error("the feed is cut short")),
            Event::Eof => return Ok(records),
            _ => continue,
        };
        if let Some((depth, item)) = &mut item {
            // These three only wrap other elements. In the rest, inner elements are markup.
            let wraps = |name: &String| matches!(name.as_str(), "author" | "source" | "Point");
            let name = match &open[*depth..] {
                [outer, inner, ..] if wraps(outer) => format!("{outer} {inner}"),
                [name, ..] => name.clone(),
                [] => continue,
            };
            item.entry(name).or_default().push_str(&content);
        }
    }
}

/// Where an Atom link leads, if that is to the entry itself.
fn page(link: &BytesStart<'_>) -> Option<String> {
    let attribute = |name| {
        let value = link.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Implicit1_0);
        Some(value.ok()?.into_owned())
    };
    attribute("href").filter(|_| attribute("rel").is_none_or(|relation| relation == "alternate"))
}

/// Decodes an entity. One that HTML does not define stays as it is written.
fn resolved(entity: &str) -> String {
    decode_html_entities(entity).into_owned()
}

fn without_markup(html: &str) -> String {
    decode_html_entities(&TAG.replace_all(html, " ")).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An item's cells, in the order of [`super::report_fields::FIELDS`].
fn cells(item: &Item) -> StringRecord {
    let first = |names: &[&str]| {
        let mut texts = names.iter().filter_map(|name| item.get(*name)).map(|text| text.trim());
        texts.find(|text| !text.is_empty()).unwrap_or_default()
    };
    let title = without_markup(first(&["title"]));
    let body = without_markup(first(&["description", "summary", "content", "encoded"]));
    let text = if body.starts_with(&title) { body } else { format!("{title}\n{body}") };
    let (lat, lon) = match first(&["point"]).split_once(char::is_whitespace) {
        Some(point) => point,
        None => (first(&["lat", "Point lat"]), first(&["long", "Point long"])),
    };
    let time = first(&["pubDate", "published", "date", "updated"]);
    let source = first(&["source", "source title", "author name", "creator", "author"]);
    // The last cell keeps an item with nothing in it from passing for a blank row.
    StringRecord::from_iter([&text, time, source, first(&["link", "href"]), lat, lon, "."])
}

//! Reads reports from JSON Lines or from one JSON array.

use std::collections::HashMap;

use csv::StringRecord;
use serde_json::{Deserializer, Map, Value};

use super::report_fields::{FIELDS, is_serial};
use crate::table::{Field, File, Header, InputError, Records, format_unambiguous};

/// For each of [`FIELDS`], the members that may hold it.
type Choice = Vec<Vec<usize>>;

pub(super) fn records(
    file: &File,
    text: &str,
    field: Field<'_>,
    lacking: &str,
) -> Result<Records, InputError> {
    let mut fields = FIELDS;
    fields[0] = field;
    // Lines mostly have the same keys, and matching them costs more than parsing.
    let mut choices: HashMap<Vec<String>, Choice> = HashMap::new();
    let (mut records, mut has_text, mut is_empty) = (Records::default(), false, true);
    let (mut values, mut line, mut start) = (Deserializer::from_str(text).into_iter::<Value>(), 1, 0);
    while let Some(value) = values.next() {
        let value = value.map_err(|error| file.error(format!("it is not JSON: {error}")))?;
        let end = values.byte_offset();
        line += text.get(start..end).unwrap_or_default().matches('\n').count();
        start = end;
        let (first, entries) = match value {
            Value::Array(entries) => (1, entries),
            one => (line, vec![one]),
        };
        for (number, entry) in (first..).zip(entries) {
            let (keys, cells): (Vec<_>, Vec<_>) = match entry {
                Value::Object(object) => members(object).into_iter().unzip(),
                Value::String(text) => (vec![field.label().to_owned()], vec![text]),
                _ => return Err(file.error_at(number, "a report must be an object or a string")),
            };
            let choice = choices.entry(keys).or_insert_with_key(|keys| {
                let header = Header::of(keys.iter().map(String::as_str));
                let others = fields.iter().skip(1).map(|field| header.find(*field));
                [header.find_all(field)].into_iter().chain(others).collect()
            });
            (has_text, is_empty) = (has_text || !choice[0].is_empty(), false);
            let words = choice[0].iter().find(|&&member| !is_serial(&cells[member])).or(choice[0].first());
            let chosen = [words].into_iter().chain(choice.iter().skip(1).map(|found| found.first()));
            let chosen = chosen.map(|member| member.map_or("", |&member| &cells[member]));
            // The last cell keeps a report with nothing in it from passing for a blank row.
            records.push(file, number, chosen.chain(["."]).collect::<StringRecord>())?;
        }
    }
    if has_text || is_empty { Ok(records) } else { Err(file.error(format!("it needs {lacking}"))) }
}

/// An object's members as text, including those of the objects in it, under names such as `user.name`.
fn members(object: Map<String, Value>) -> Vec<(String, String)> {
    let cell = |value| match value {
        Value::String(text) => Some(text),
        Value::Number(number) if number.is_f64() => number.as_f64().map(format_unambiguous),
        Value::Null => Some(String::new()),
        Value::Object(_) => None,
        other => Some(other.to_string()),
    };
    let mut members = Vec::new();
    for (key, value) in object {
        match value {
            Value::Object(inner) => {
                // A longer key is in no name that is looked for, and would be copied for each member.
                let key = wardpost_model::cut(&key, 100);
                let inner = inner.into_iter();
                members
                    .extend(inner.filter_map(|(name, value)| Some((format!("{key}.{name}"), cell(value)?))));
            }
            value => members.extend(cell(value).map(|text| (key, text))),
        }
    }
    members
}

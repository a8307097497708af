//! Reads JSON Lines, a JSON array or a page of an API's `results` as a table, with a column for each member.

use std::collections::HashMap;

use serde_json::{Deserializer, Map, Value};

use crate::table::{File, Header, InputError, Records, Table, format_unambiguous};

/// The limit on the columns for members of inner objects. A tweet has about a hundred, but an object that is keyed
/// by ids has new ones on every line.
const MAX_INNER_COLUMNS: usize = 256;

/// The names of the members, in the order in which they first appear.
struct Columns {
    names: Vec<String>,
    by_name: HashMap<String, usize>,
    inner: usize,
}

impl Columns {
    fn find_or_add(&mut self, name: String, is_inner: bool) -> Option<usize> {
        if let Some(column) = self.by_name.get(&name) {
            return Some(*column);
        }
        if is_inner && self.inner == MAX_INNER_COLUMNS {
            return None;
        }
        self.inner += usize::from(is_inner);
        self.by_name.insert(name.clone(), self.names.len());
        self.names.push(name);
        Some(self.names.len() - 1)
    }
}

/// Reads the table. An entry that is only a string goes in the column `text_name`.
pub(super) fn table(file: &File, text: &str, text_name: &str) -> Result<Table, InputError> {
    // The first column keeps a report with nothing in it from passing for a blank row.
    let mut columns = Columns { names: vec![String::new()], by_name: HashMap::new(), inner: 0 };
    let mut records = Records::default();
    let (mut values, mut line, mut start) = (Deserializer::from_str(text).into_iter::<Value>(), 1, 0);
    while let Some(value) = values.next() {
        let value = value.map_err(|error| file.error(format!("it is not JSON: {error}")))?;
        let end = values.byte_offset();
        line += text.get(start..end).unwrap_or_default().matches('\n').count();
        start = end;
        let (first, entries) = match unwrapped(file, value) {
            Value::Array(entries) => (1, entries),
            one => (line, vec![one]),
        };
        for (number, entry) in (first..).zip(entries) {
            let members = match entry {
                Value::Object(object) => members(object),
                Value::String(text) => vec![(text_name.to_owned(), false, text)],
                _ => return Err(file.error_at(number, "a report must be an object or a string")),
            };
            let mut cells = vec![".".to_owned()];
            for (name, is_inner, cell) in members {
                if let Some(column) = columns.find_or_add(name, is_inner).filter(|_| !cell.is_empty()) {
                    cells.resize(cells.len().max(column + 1), String::new());
                    cells[column] = cell;
                }
            }
            records.push(file, number, cells.into())?;
        }
    }
    if records.is_empty() {
        columns.names.push(text_name.to_owned());
    }
    Ok(Table::of_records(file, Header::of(columns.names.iter().map(String::as_str)), records))
}

/// The `results` of a page of KoboToolbox's or Ushahidi's API. Any other value stays as it is.
fn unwrapped(file: &File, mut value: Value) -> Value {
    let is_page = value["results"].is_array()
        && (value.get("count").is_some() || value.as_object().is_some_and(|object| object.len() == 1));
    if !is_page {
        return value;
    }
    if value["next"].is_string() {
        tracing::warn!("{}", file.error("it is one page of several; add the page that its `next` names"));
    }
    value["results"].take()
}

/// An object's members: each one's name, whether it is of an inner object, as `user.name` is, and its text.
fn members(object: Map<String, Value>) -> Vec<(String, bool, String)> {
    let mut members = Vec::new();
    for (key, value) in object {
        match value {
            Value::Object(inner) => {
                // A longer key is in no name that is looked for, and would be copied for each member.
                let key = wardpost_model::cut(&key, 100);
                let inner = inner.into_iter().filter(|(_, value)| !value.is_object());
                members.extend(inner.map(|(name, value)| (format!("{key}.{name}"), true, cell(value))));
            }
            // Here the latitude comes first. In other pairs, such as GeoJSON's, it does not.
            Value::Array(point) if key == "_geolocation" => {
                members.push((key, false, point.into_iter().map(cell).collect::<Vec<_>>().join(" ")));
            }
            value => members.push((key, false, cell(value))),
        }
    }
    members
}

fn cell(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Number(number) if number.is_f64() => {
            number.as_f64().map(format_unambiguous).unwrap_or_default()
        }
        Value::Null => String::new(),
        Value::Array(list) if list.iter().all(Value::is_string) => {
            list.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

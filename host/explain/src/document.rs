//! Edits a copy of the configuration, and writes values as TOML in which all text stays text.

use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Item};
use wardpost_model::visible;

/// A change of one value, at a JSON Pointer whose keys need no escapes.
#[derive(Clone)]
pub(crate) enum Edit {
    /// Sets a key, and makes the tables that lead to it.
    Set(String, Value),
    /// Puts an item into a list, before the one that has this place.
    Insert(String, Value),
}

/// The configuration `text` after `edit`, without its comments and layout.
pub(crate) fn edited(text: &str, edit: &Edit) -> Option<String> {
    let document: DocumentMut = text.trim_start_matches('\u{feff}').parse().ok()?;
    let mut root = to_json(&Item::Table(document.as_table().clone()).into_value().ok()?);
    let (Edit::Set(at, value) | Edit::Insert(at, value)) = edit;
    let (parent, last) = at.rsplit_once('/')?;
    let parent = parent.split('/').skip(1).try_fold(&mut root, |outer, key| match outer {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        Value::Object(table) => Some(table.entry(key).or_insert_with(|| json!({}))),
        _ => None,
    })?;
    match edit {
        Edit::Set(..) => drop(parent.as_object_mut()?.insert(last.into(), value.clone())),
        Edit::Insert(..) => {
            if !parent.is_array() {
                *parent = json!([]);
            }
            let items = parent.as_array_mut()?;
            items.insert(last.parse().unwrap_or(usize::MAX).min(items.len()), value.clone());
        }
    }
    Some(lines(root.as_object()?))
}

/// Dates become their text, as they do for plugins.
fn to_json(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => json!(text.value()),
        Toml::Integer(number) => json!(number.value()),
        Toml::Float(number) => json!(number.value()),
        Toml::Boolean(flag) => json!(flag.value()),
        Toml::Datetime(time) => json!(time.value().to_string()),
        Toml::Array(items) => items.iter().map(to_json).collect(),
        Toml::InlineTable(table) => table.iter().map(|(key, value)| (key, to_json(value))).collect(),
    }
}

/// One line for each member of `table`.
pub(crate) fn lines(table: &Map<String, Value>) -> String {
    Vec::from_iter(table.iter().map(|(key, value)| member(key, value))).join("\n")
}

/// `key = value`, on one line.
pub(crate) fn member(key: &str, value: &Value) -> String {
    format!("{} = {}", self::key(key), inline(value))
}

pub(crate) fn key(key: &str) -> String {
    let is_bare =
        !key.is_empty() && key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    if is_bare { key.to_owned() } else { quoted(key) }
}

pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Object(table) => format!("{{ {} }}", lines(table).replace('\n', ", ")),
        _ => value.to_string(),
    }
}

/// Whether a reader can see `letter`, and a terminal will not obey it.
pub(crate) fn is_visible(letter: char) -> bool {
    visible(letter.encode_utf8(&mut [0; 4])).chars().count() == 1
}

fn quoted(text: &str) -> String {
    if text.contains(['\\', '"']) && text.chars().all(|letter| letter != '\'' && is_visible(letter)) {
        return format!("'{text}'");
    }
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if is_visible(letter) => letter.to_string(),
        _ => format!("\\U{:08X}", u32::from(letter)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// The glob that matches only `name`.
pub(crate) fn literal_glob(name: &str) -> String {
    name.chars()
        .flat_map(|letter| "*?[]{}\\".contains(letter).then_some('\\').into_iter().chain([letter]))
        .collect()
}

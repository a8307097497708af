//! TOML, in which Codex keeps its servers.

use serde_json::Value as Json;
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, TableLike, Value};

use super::delta::{Delta, MemberEdit};

pub(super) fn read(text: &str) -> Result<Json, String> {
    let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = before.filter(|&byte| byte == b'\n').count() + 1;
        format!("line {line} is not valid TOML: {}", error.message().trim().replace('\n', "; "))
    })?;
    Ok(table_to_json(document.as_table()))
}

fn table_to_json(table: &dyn TableLike) -> Json {
    let to_json = |item: &Item| match item {
        Item::None => Json::Null,
        Item::Value(value) => value_to_json(value),
        Item::Table(table) => table_to_json(table),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| table_to_json(table)).collect(),
    };
    table.iter().map(|(key, item)| (key, to_json(item))).collect()
}

fn value_to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(time) => time.value().to_string().into(),
        Value::Array(items) => items.iter().map(value_to_json).collect(),
        Value::InlineTable(table) => table_to_json(table),
    }
}

pub(super) fn edit(text: &str, delta: &Delta<'_>) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    edit_item(document.as_item_mut(), delta)?;
    Some(document.to_string())
}

fn edit_item(item: &mut Item, delta: &Delta<'_>) -> Option<()> {
    match (item, delta) {
        (Item::Value(value), _) => edit_value(value, delta),
        (Item::Table(table), _) => edit_table(table, delta),
        (Item::ArrayOfTables(tables), Delta::Array { changed, .. }) => {
            changed.iter().try_for_each(|(index, delta)| edit_table(tables.get_mut(*index)?, delta))
        }
        _ => None,
    }
}

fn edit_table(table: &mut dyn TableLike, delta: &Delta<'_>) -> Option<()> {
    let Delta::Object(edits) = delta else { return None };
    for edit in edits {
        match *edit {
            MemberEdit::Change(key, ref delta) => edit_item(table.get_mut(key)?, delta)?,
            MemberEdit::Rename { from, to, value } => {
                let comments = table.key(from)?.leaf_decor().clone();
                let mut item = table.remove(from)?;
                edit_item(&mut item, &Delta::Replace(value))?;
                table.insert(to, item);
                *table.key_mut(to)?.leaf_decor_mut() = comments;
            }
            MemberEdit::Remove(key) => drop(table.remove(key)),
            MemberEdit::Add { key, value, .. } => {
                let last = table.iter().last().and_then(|(key, _)| table.key(key));
                let indentation = last.map(|key| last_line(key.leaf_decor().prefix()).to_owned());
                table.insert(key, Item::Value(from_json(value)?));
                table.key_mut(key)?.leaf_decor_mut().set_prefix(indentation.unwrap_or_default());
            }
        }
    }
    Some(())
}

fn edit_value(value: &mut Value, delta: &Delta<'_>) -> Option<()> {
    match (value, delta) {
        (value, Delta::Replace(new)) => {
            let comments = value.decor().clone();
            *value = from_json(new)?;
            *value.decor_mut() = comments;
        }
        (Value::InlineTable(table), _) => edit_table(table, delta)?,
        (Value::Array(array), Delta::Array { changed, at, removed, inserted }) => {
            changed.iter().try_for_each(|(index, delta)| edit_value(array.get_mut(*index)?, delta))?;
            splice(array, *at, *removed, inserted)?;
        }
        _ => return None,
    }
    Some(())
}

/// New items follow the layout of the first: each on a line of its own, or all on one.
fn splice(array: &mut Array, at: usize, removed: usize, inserted: &[Json]) -> Option<()> {
    let opening = array.get(0).and_then(|first| first.decor().prefix().cloned()).unwrap_or_default();
    let is_multiline = opening.as_str().is_some_and(|opening| opening.contains('\n'));
    let separator = if is_multiline { format!("\n{}", last_line(Some(&opening))) } else { " ".to_owned() };
    if let Some(first) = array.get_mut(0).filter(|_| !is_multiline) {
        first.decor_mut().set_prefix(" ");
    }
    (0..removed).for_each(|_| drop(array.remove(at)));
    for (index, value) in (at..).zip(inserted) {
        array.insert_formatted(index, from_json(value)?.decorated(&separator, ""));
    }
    if let Some(first) = array.get_mut(0).filter(|_| !is_multiline) {
        first.decor_mut().set_prefix(opening);
    }
    Some(())
}

/// The indentation that follows any comments.
fn last_line(prefix: Option<&RawString>) -> &str {
    prefix.and_then(RawString::as_str).and_then(|prefix| prefix.rsplit('\n').next()).unwrap_or_default()
}

/// Only strings, and lists and tables of them, are ever written.
fn from_json(value: &Json) -> Option<Value> {
    match value {
        Json::String(text) => Some(text.into()),
        Json::Array(items) => items.iter().map(from_json).collect::<Option<Array>>().map(Value::Array),
        Json::Object(members) => {
            let members = members.iter().map(|(key, value)| Some((key, from_json(value)?)));
            members.collect::<Option<InlineTable>>().map(Value::InlineTable)
        }
        _ => None,
    }
}

//! Changes a configuration's text, and keeps its comments and line ends.

use std::path::Path;

use toml_edit::{DocumentMut, Item, Table, value};
use wardpost_model::config::Config;

use super::comments::{ClosingComments, put_last};
use crate::error::OperationError;

/// The text `old` of the file at `path` after `change`, if that is still a valid configuration.
pub(super) fn edited(
    path: &Path,
    old: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), OperationError>,
) -> Result<String, OperationError> {
    let mut document: DocumentMut = old.parse().map_err(OperationError::invalid)?;
    let comments = ClosingComments::take(&mut document);
    change(&mut document)?;
    comments.restore(&mut document);
    let new = document.to_string();
    let new = if old.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new };
    Config::parse(path, &new).map_err(OperationError::invalid)?;
    Ok(new)
}

/// Adds `table` as `[parent.name]`. False if there was one of that name already.
pub(super) fn add_table(document: &mut DocumentMut, parent: &str, name: &str, mut table: Table) -> bool {
    if !document.get(parent).is_some_and(Item::is_inline_table) {
        put_last(document, &mut table);
    }
    let mut none = Table::new();
    none.set_implicit(true);
    let parent = document.entry(parent).or_insert(Item::Table(none));
    let table = if parent.is_inline_table() { value(table.into_inline_table()) } else { Item::Table(table) };
    parent.as_table_like_mut().and_then(|parent| parent.insert(name, table)).is_none()
}

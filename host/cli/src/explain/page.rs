//! Lays out lines, tables and paragraphs, in which nothing can move a terminal's cursor.

use std::path::Path;

use wardpost_explain::GrantEntry;
use wardpost_model::printable;

/// Where paragraphs wrap.
const WIDTH: usize = 100;

/// One cell that is longer than this does not push the next column out for all rows.
const COLUMN_CHARACTERS: usize = 48;

#[derive(Default)]
pub(super) struct Page(pub(super) String);

impl Page {
    pub(super) fn line(&mut self, text: &str) {
        self.0 += printable(text).trim_end();
        self.0.push('\n');
    }

    /// Wraps `text` after `lead`, and indents its other lines as far.
    pub(super) fn paragraph(&mut self, lead: &str, text: &str) {
        let (indent, mut line) = (lead.chars().count(), lead.to_owned());
        for word in printable(text).split(' ') {
            let length = line.chars().count();
            if length > indent && length + word.chars().count() > WIDTH {
                self.line(&std::mem::replace(&mut line, " ".repeat(indent)));
            }
            line += word;
            line.push(' ');
        }
        self.line(&line);
    }

    /// Indents `rows`, and lines their cells up. A row's last cell takes no part in that.
    pub(super) fn table(&mut self, rows: &[Vec<String>]) {
        let width = |column: usize| {
            let cells = rows.iter().filter_map(|row| row.split_last()?.1.get(column));
            cells
                .map(|cell| printable(cell).chars().count())
                .filter(|width| *width <= COLUMN_CHARACTERS)
                .max()
        };
        let widths: Vec<_> =
            (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(|it| width(it).unwrap_or(0)).collect();
        for row in rows {
            let cells = row.iter().zip(&widths).map(|(cell, width)| format!("  {:width$}", printable(cell)));
            self.line(&cells.collect::<String>());
        }
    }

    pub(super) fn notes(&mut self, notes: &[String]) {
        if !notes.is_empty() {
            self.line("");
        }
        notes.iter().for_each(|note| self.paragraph("Note: ", note));
    }
}

/// A `file:line`, from the working folder if the file is in it.
pub(super) fn place(location: &str) -> String {
    let folder = std::env::current_dir().unwrap_or_default();
    Path::new(location).strip_prefix(folder).map_or(location.into(), |inside| inside.display().to_string())
}

/// Whose `entry` is, and where.
pub(super) fn source_of(entry: &GrantEntry) -> String {
    let whose = entry.group.as_ref().map_or("its own".into(), |group| format!("from group {group}"));
    format!("{whose}, {}", place(&entry.location))
}

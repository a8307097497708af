//! Keeps the comments at the end of a TOML table with that table, while tables are added and removed.
//!
//! The parser gives them to the next header. A table put between the two would take over a line such as
//! `# may_delegate = […]`, and get that right when the line is uncommented.

use std::collections::HashMap;

use toml_edit::{DocumentMut, Item, RawString, Table};

/// The keys above the first header count as a table at this position.
const ROOT: isize = isize::MIN;

/// The comments that end each table, by its position in the file.
pub(super) struct ClosingComments(HashMap<isize, String>);

impl ClosingComments {
    /// Takes them out of `document`.
    pub(super) fn take(document: &mut DocumentMut) -> Self {
        let mut comments = HashMap::new();
        rewrite_gaps(document, |above, gap| {
            let (closing, rest) = gap.split_at(closing_length(gap));
            comments.insert(above?, closing.to_owned());
            Some(rest.to_owned())
        });
        Self(comments)
    }

    /// Puts them back after each table that `document` still has.
    pub(super) fn restore(mut self, document: &mut DocumentMut) {
        rewrite_gaps(document, |above, gap| Some(self.0.remove(&above?)? + gap));
    }
}

/// Makes `table` the last in the file, below every comment.
pub(super) fn put_last(document: &mut DocumentMut, table: &mut Table) {
    table.decor_mut().set_prefix(format!("{}\n", text(Some(document.trailing()), "")));
    table.set_position(Some(isize::MAX));
    document.set_trailing("");
}

fn text<'a>(space: Option<&'a RawString>, default: &'a str) -> &'a str {
    space.and_then(RawString::as_str).unwrap_or(default)
}

/// How much of the `gap` between two tables belongs to the first: a paragraph that touches it and not the second, and all up
/// to its last setting that is commented out. What follows a header that is commented out belongs to that.
fn closing_length(gap: &str) -> usize {
    let (mut closing, mut offset, mut is_first_paragraph) = (0, 0, true);
    for line in gap.split_inclusive('\n') {
        let comment = line.trim().trim_start_matches(['#', ' ', '\t']);
        let is_header = comment.starts_with('[') && comment.parse::<DocumentMut>().is_ok();
        if is_header {
            break;
        }
        if line.trim().is_empty() && std::mem::take(&mut is_first_paragraph) {
            closing = offset;
        }
        offset += line.len();
        let is_setting = comment.split_once('=').is_some_and(|(key, _)| toml_edit::Key::parse(key).is_ok());
        let continues_value =
            closing + line.len() == offset && closing > 0 && comment.starts_with(['"', '\'', '{', '}', ']']);
        if is_setting || continues_value {
            closing = offset;
        }
    }
    closing
}

/// Shows `rewrite` the text above each header and that at the end of the file, with the position of the table above it,
/// which is none for a new one. What it returns replaces the text.
fn rewrite_gaps(document: &mut DocumentMut, mut rewrite: impl FnMut(Option<isize>, &str) -> Option<String>) {
    // A table with no position is written after the one that was visited before it.
    let (mut headers, mut last) = (Vec::new(), ROOT);
    visit_headers(document, &mut |table| {
        last = table.position().unwrap_or(last);
        headers.push((last, headers.len(), table.position()));
    });
    headers.sort_unstable();
    let (mut above, mut previous) = (vec![None; headers.len()], Some(ROOT));
    for (_, visit, position) in headers {
        above[visit] = std::mem::replace(&mut previous, position);
    }
    let mut above = above.into_iter();
    visit_headers(document, &mut |table| {
        if let Some(gap) = rewrite(above.next().flatten(), text(table.decor().prefix(), "\n")) {
            table.decor_mut().set_prefix(gap);
        }
    });
    if let Some(gap) = rewrite(previous, text(Some(document.trailing()), "")) {
        document.set_trailing(gap);
    }
}

/// Visits each table under `parent` that is written with a header.
fn visit_headers(parent: &mut Table, visit: &mut dyn FnMut(&mut Table)) {
    for (_, item) in parent.iter_mut() {
        let tables: Vec<&mut Table> = match item {
            Item::Table(table) => vec![table],
            Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
            _ => continue,
        };
        for table in tables {
            let is_hidden = table.is_dotted() || (table.is_implicit() && table.get_values().is_empty());
            if !is_hidden {
                visit(table);
            }
            visit_headers(table, visit);
        }
    }
}

//! Finds a table's header, and its columns by their usual names.

use std::cell::OnceCell;

use super::file::{Record, trimmed};
use super::label::{Label, folded};

/// How many rows are searched for the header. A title and its notes take a few rows. Past this many, a match would
/// be a row of data.
pub(super) const SEARCHED_ROWS: usize = 30;

/// What a column may be called: names and HXL tags between spaces, the likeliest first. The first also stands in
/// messages. Case, accents and punctuation do not count, and `*` stands for any ending.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a>(pub(crate) &'a str);

impl<'a> Field<'a> {
    pub(crate) fn label(self) -> &'a str {
        self.0.split(' ').next().unwrap_or_default()
    }
}

/// How likely a row is to be the header that a reader wants. Zero is not at all.
pub(crate) type Rank<'a> = &'a dyn Fn(&Header) -> u8;

/// One column's heading.
struct Heading {
    name: String,
    key: String,
    /// The key without a unit or remark in brackets.
    bare_key: String,
    tag: String,
    label: OnceCell<Label>,
}

impl Heading {
    fn new(name: &str, tag: &str) -> Self {
        let name = trimmed(name);
        // Far longer than any name that is looked for. A row of data can be any length.
        let key = |text| folded(wardpost_model::cut(text, 100)).replace(' ', "");
        Self {
            name: (if name.is_empty() { tag } else { name }).to_owned(),
            key: key(name),
            bare_key: key(name.split(['(', '[']).next().unwrap_or_default()),
            tag: tag.to_lowercase().replace(' ', ""),
            label: OnceCell::new(),
        }
    }

    /// How well the heading matches `name`: two for exactly, one for nearly, and zero for not at all.
    fn match_score(&self, name: &str) -> u8 {
        if name.starts_with('#') {
            let has_all = name.split('+').all(|part| self.tag.split('+').any(|own| own == part));
            return u8::from(has_all) + u8::from(self.tag == name);
        }
        let letters = || name.chars().filter(|letter| *letter != '_');
        if letters().eq(self.key.chars()) {
            return 2;
        }
        let is_start = name.strip_suffix('*').is_some_and(|start| self.key.starts_with(start));
        u8::from(is_start || letters().eq(self.bare_key.chars()))
    }
}

/// The names of a table's columns.
pub(crate) struct Header(Vec<Heading>);

impl Header {
    pub(crate) fn of<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().map(|name| Heading::new(name, "")).collect())
    }

    pub(crate) fn width(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn name(&self, column: usize) -> &str {
        self.0.get(column).map_or("", |heading| &heading.name)
    }

    pub(crate) fn label(&self, column: usize) -> &Label {
        let heading = &self.0[column];
        heading.label.get_or_init(|| Label::new(&heading.name, &heading.tag))
    }

    pub(crate) fn has(&self, field: Field<'_>) -> bool {
        !self.find(field).is_empty()
    }

    /// The columns that best match the first of the field's names that any column has.
    pub(crate) fn find(&self, field: Field<'_>) -> Vec<usize> {
        let called = |name| {
            let best =
                self.0.iter().map(|heading| heading.match_score(name)).max().filter(|best| *best > 0)?;
            Some((0..self.width()).filter(|&column| self.0[column].match_score(name) == best).collect())
        };
        field.0.split(' ').find_map(called).unwrap_or_default()
    }

    /// The columns that match any of the field's names, the likeliest first.
    pub(crate) fn find_all(&self, field: Field<'_>) -> Vec<usize> {
        let called = |name| {
            let alike = move |match_score| {
                (0..self.width()).filter(move |&it| self.0[it].match_score(name) == match_score)
            };
            [2, 1].into_iter().flat_map(alike)
        };
        field.0.split(' ').flat_map(called).collect()
    }

    pub(super) fn is_same(&self, one: usize, other: usize) -> bool {
        self.0[one].key == self.0[other].key
    }
}

/// A row that may be the header, and its position among the records.
pub(super) struct HeaderCandidate {
    pub(super) header: Header,
    pub(super) rank: u8,
    pub(super) number: usize,
    /// How many records it takes with its tags and its title.
    pub(super) records: usize,
    cells: usize,
}

impl HeaderCandidate {
    /// A score by which the best candidate is chosen. If no column name is recognised, that is the first of the
    /// widest rows.
    pub(super) fn score(&self) -> impl Ord + use<> {
        let width = if self.rank == 0 { self.header.width() } else { 0 };
        // A title of one word, such as "Report", may be a column's name too. It yields to a header just below.
        let number = self.number + if self.header.width() == 1 { 2 } else { 0 };
        (self.rank, width, std::cmp::Reverse(number), self.cells)
    }
}

fn is_tags(record: &Record) -> bool {
    let is_word = |word: &str| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let is_tag =
        |cell: &str| cell.strip_prefix('#').is_some_and(|tag| tag.split('+').map(str::trim).all(is_word));
    let filled: Vec<_> = record.cells.iter().map(trimmed).filter(|cell| !cell.is_empty()).collect();
    // One hashtag alone is as likely to be a report.
    filled.iter().all(|cell| is_tag(cell))
        && (filled.len() > 1 || filled.iter().any(|cell| cell.starts_with("#description")))
}

pub(super) fn find(records: &[Record], rank: Rank<'_>) -> Option<HeaderCandidate> {
    let candidate = |(index, record): (usize, &Record)| {
        let below = records.get(index + 1).filter(|next| is_tags(next));
        let tags = below.or(Some(record).filter(|record| is_tags(record)));
        let heading = |column| {
            let tag = tags.and_then(|tags| tags.cells.get(column)).unwrap_or_default();
            Heading::new(record.cells.get(column).unwrap_or_default(), trimmed(tag))
        };
        let header = Header((0..record.width().max(tags.map_or(0, Record::width))).map(heading).collect());
        let records = index + 1 + usize::from(below.is_some());
        HeaderCandidate {
            rank: rank(&header),
            header,
            number: record.number,
            records,
            cells: record.cells.len(),
        }
    };
    records.iter().take(SEARCHED_ROWS).enumerate().map(candidate).max_by_key(HeaderCandidate::score)
}

//! Reads a file's bytes and its text, within limits.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use csv::StringRecord;
use unicode_normalization::UnicodeNormalization;

use super::InputError;

/// The limit on a file's size: half a million reports of usual length. It also bounds what a workbook unpacks to.
pub(super) const MAX_BYTES: u64 = 128 << 20;
/// The limit on rows: as many as a spreadsheet has.
const MAX_ROWS: usize = 1 << 20;
/// The limit on columns: as many as a spreadsheet has.
const MAX_COLUMNS: usize = 1 << 14;
/// The limit on cells. An empty cell takes a byte or none in a file and eight in memory. This is 20 columns of the
/// most rows.
pub(super) const MAX_CELLS: usize = 20 << 20;

/// A file that has been read.
pub(crate) struct File {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
}

impl File {
    pub(crate) fn read(path: &Path) -> Result<Self, InputError> {
        let mut file = Self { name: path.display().to_string(), bytes: Vec::new() };
        std::fs::File::open(path)
            .and_then(|opened| opened.take(MAX_BYTES + 1).read_to_end(&mut file.bytes))
            .map_err(|error| file.error(format!("cannot read it: {error}")))?;
        if file.bytes.len() as u64 > MAX_BYTES {
            return Err(file.error(format!("it is over the limit of {} MiB; split it", MAX_BYTES >> 20)));
        }
        Ok(file)
    }

    pub(crate) fn is_workbook(&self) -> bool {
        self.bytes.starts_with(b"PK\x03\x04")
    }

    /// The file's text, with `\n` for every line ending, and without a code fence around it.
    pub(crate) fn text(&self) -> Result<String, InputError> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        let text = text.replace("\r\n", "\n");
        // A lone CR ends lines if it ends the first. Otherwise it is in a message, and CSV writers leave it unquoted.
        let ends_lines = text.matches(['\r', '\n']).next() == Some("\r");
        let text = text.replace('\r', if ends_lines { "\n" } else { " " });
        let is_bad = |letter| letter == '\0' || (is_malformed && letter == char::REPLACEMENT_CHARACTER);
        match text.lines().position(|line| line.contains(is_bad)) {
            Some(index) => {
                Err(self.error_at(index + 1, "it is not UTF-8 text; save the file as CSV UTF-8 or as .xlsx"))
            }
            None => Ok(strip_code_fence(&text).unwrap_or(text)),
        }
    }

    pub(crate) fn error(&self, message: impl Display) -> InputError {
        InputError::new(&self.name, message)
    }

    pub(crate) fn error_at(&self, row: usize, message: impl Display) -> InputError {
        InputError::new(format!("{}, row {row}", self.name), message)
    }
}

/// Removes the code fence around text that was copied from a chat or a wiki, and keeps the line numbers.
fn strip_code_fence(text: &str) -> Option<String> {
    let (above, fenced) = text.split_at(text.len() - text.trim_start().len());
    let (language, inside) = fenced.strip_prefix("```")?.split_once('\n')?;
    let inside = inside.trim_end().strip_suffix("\n```")?;
    language.trim().chars().all(char::is_alphanumeric).then(|| format!("{above}\n{inside}\n"))
}

/// The cells of one row, and its number as a spreadsheet shows it.
pub(super) struct Record {
    pub(super) number: usize,
    pub(super) cells: StringRecord,
}

impl Record {
    /// The number of cells, up to its last cell that holds anything.
    pub(super) fn width(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|cell| trimmed(cell).is_empty()).count()
    }
}

/// Trims spaces, and the invisible marks that pasting and joining files leave.
pub(super) fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}'))
}

/// Composes accents, and replaces no-break spaces with plain ones.
fn normalized(cell: &str) -> String {
    cell.nfc()
        .map(|letter| if matches!(letter, '\u{a0}' | '\u{2009}' | '\u{202f}') { ' ' } else { letter })
        .collect()
}

/// Replaces the full-width digits and signs that East Asian keyboards type with ASCII.
pub(super) fn to_half_width(text: &str) -> String {
    let narrow = |letter| match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(letter) - 0xfee0).unwrap_or(letter),
        _ => letter,
    };
    text.chars().map(narrow).collect()
}

/// The rows of a file that are not blank.
#[derive(Default)]
pub(crate) struct Records {
    pub(super) list: Vec<Record>,
    cells: usize,
}

impl Records {
    pub(crate) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(crate) fn push(&mut self, file: &File, number: usize, cells: StringRecord) -> Result<(), InputError> {
        self.cells += cells.len();
        let passed = [
            (self.list.len() + 1, MAX_ROWS, "rows"),
            (cells.len(), MAX_COLUMNS, "columns"),
            (self.cells, MAX_CELLS, "cells"),
        ];
        if let Some((_, max, what)) = passed.iter().find(|(count, max, _)| count > max) {
            return Err(
                file.error_at(number, format!("it is over the limit of {max} {what}; split the file"))
            );
        }
        let cells = if cells.as_slice().is_ascii() { cells } else { cells.iter().map(normalized).collect() };
        self.list.extend(Some(Record { number, cells }).filter(|record| record.width() > 0));
        Ok(())
    }
}

//! Builds a table from a file: picks the delimiter or the sheet, and finds the header.

use std::cell::OnceCell;
use std::path::Path;

use super::delimited::{self, DELIMITERS};
use super::file::{File, MAX_CELLS, Record, Records, trimmed};
use super::header::{self, Header, HeaderCandidate, Rank, SEARCHED_ROWS};
use super::{InputError, Quoted, Table, workbook};

/// The limit on a line's length. A line is split before its cells can be counted. This holds the longest article
/// many times over.
const MAX_LINE: usize = 4 << 20;

impl Table {
    /// Reads a table from a file. The header is the first of the rows that `rank` puts highest.
    pub(crate) fn read(path: &Path, rank: Rank<'_>) -> Result<Self, InputError> {
        Self::of_file(&File::read(path)?, rank)
    }

    pub(crate) fn of_file(file: &File, rank: Rank<'_>) -> Result<Self, InputError> {
        if file.is_workbook() {
            return Self::of_workbook(file, rank);
        }
        let text = file.text()?;
        if let Some(index) = text.lines().position(|line| line.len() > MAX_LINE) {
            return Err(
                file.error_at(index + 1, format!("it is over the limit of {} MiB a line", MAX_LINE >> 20))
            );
        }
        let with = |delimiter| {
            let mut start = Records::default();
            // A fault may be the delimiter's. If it is the file's, it shows below.
            let _ = delimited::split(file, &text, delimiter, SEARCHED_ROWS + 1, &mut start);
            Some((delimiter, header::find(&start.list, rank)?))
        };
        let best = DELIMITERS.into_iter().rev().filter_map(with).max_by_key(|(_, found)| found.score());
        let delimiter = best.as_ref().map_or(b',', |(delimiter, _)| *delimiter);
        let mut records = Records::default();
        delimited::split(file, &text, delimiter, usize::MAX, &mut records)?;
        let (_, found) = best.ok_or_else(|| file.error("it is empty"))?;
        let table = Self::with_header(file.name.clone(), found, records)?;
        Ok(Self { is_comma_separated: delimiter == b',', ..table })
    }

    fn of_workbook(file: &File, rank: Rank<'_>) -> Result<Self, InputError> {
        let sheets = workbook::sheets(file)?.into_iter();
        let mut sheets: Vec<_> = sheets
            .filter_map(|(name, records)| Some((header::find(&records.list, rank)?, name, records)))
            .collect();
        sheets.sort_by_key(|(found, ..)| (found.rank, found.header.width()));
        let (found, name, records) = sheets.pop().ok_or_else(|| file.error("it is empty"))?;
        let origin = match sheets.last() {
            None => file.name.clone(),
            Some((alternative, other, _)) if alternative.rank == found.rank && found.rank > 0 => {
                let (one, other) = (Quoted(other), Quoted(&name));
                return Err(file.error(format!(
                    "the sheets {one} and {other} both hold such a table; join them, or hide one"
                )));
            }
            Some(_) => format!("{}, sheet {}", file.name, Quoted(&name)),
        };
        // They may be the officer's other tables, or notes, so they are no error.
        sheets.retain(|(.., records)| records.list.iter().map(filled).sum::<usize>() > 1);
        let others: Vec<_> = sheets.iter().map(|(_, name, _)| Quoted(name).to_string()).collect();
        let unread = (!others.is_empty()).then(|| {
            format!(
                "Of {}, only the sheet {} is read, and not {}. Move any rows that belong in it there.",
                file.name,
                Quoted(&name),
                others.join(", ")
            )
        });
        if let Some(unread) = &unread {
            tracing::warn!("{unread}");
        }
        Ok(Self { unread, ..Self::with_header(origin, found, records)? })
    }

    /// Makes a table from a format that has no header row.
    pub(crate) fn of_records(file: &File, header: Header, records: Records) -> Self {
        Self::new(file.name.clone(), header, 1, records.list)
    }

    fn with_header(origin: String, found: HeaderCandidate, records: Records) -> Result<Self, InputError> {
        let mut records = records.list;
        let above: Vec<_> = records.drain(..found.records.min(records.len())).collect();
        // Joined files and printed pages repeat their header.
        let is_same =
            |one: &Record, other: &Record| one.cells.iter().map(trimmed).eq(other.cells.iter().map(trimmed));
        records
            .retain(|record| !above.iter().any(|head| head.number >= found.number && is_same(head, record)));
        let named = above.iter().find(|record| record.number == found.number).map_or(0, filled);
        let titles: Vec<_> = above.iter().filter(|record| record.number < found.number).collect();
        let is_label = |record: &Record| record.cells.get(0).is_some_and(|cell| trimmed(cell).ends_with(':'));
        // Over a single column, any one line may be a title.
        let alternative =
            titles.iter().find(|it| filled(it) >= named && !is_label(it) && named.max(titles.len()) > 1);
        let alternative_header = alternative.map(|record| record.number);
        let table = Self { alternative_header, ..Self::new(origin, found.header, found.number, records) };
        if table.records.len() * table.header.width() > MAX_CELLS {
            return Err(table.error(format!("it is over the limit of {MAX_CELLS} cells; split the file")));
        }
        if let Some(row) = table.rows().find(|row| row.record.width() > table.header.width()) {
            let message =
                "it has more cells than the header; name the column, or quote the cell that was split";
            return Err(row.error(row.record.width() - 1, message));
        }
        Ok(table)
    }

    fn new(origin: String, header: Header, header_number: usize, records: Vec<Record>) -> Self {
        Self {
            marks: vec![OnceCell::new(); header.width()],
            orders: vec![OnceCell::new(); header.width()],
            file_mark: OnceCell::new(),
            samples: OnceCell::new(),
            is_comma_separated: false,
            origin,
            header,
            header_number,
            alternative_header: None,
            unread: None,
            records,
        }
    }
}

fn filled(record: &Record) -> usize {
    record.cells.iter().filter(|cell| !trimmed(cell).is_empty()).count()
}

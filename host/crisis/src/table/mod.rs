//! The one reader of tables, which takes them as people save them: CSV in its dialects, and `.xlsx`.

mod date;
mod delimited;
mod error;
mod file;
mod header;
mod number;
mod row;
#[cfg(test)]
pub(crate) mod tests;
mod workbook;

use std::cell::OnceCell;
use std::fmt::Display;
use std::path::Path;

use delimited::DELIMITERS;
pub use error::InputError;
pub(crate) use error::Quoted;
pub(crate) use file::{File, Records};
use file::{MOST_CELLS, Record, trimmed};
pub(crate) use header::{Field, Header, folded};
use header::{Found, Rank, SEARCHED_ROWS};
pub(crate) use number::spelled;
pub(crate) use row::Row;

pub(crate) const LAT: Field = Field("lat latitude latitud ggl_lat depot_lat depot_ggl_lat geo_lat #geo+lat");
pub(crate) const LON: Field =
    Field("lon longitude long lng longitud ggl_long depot_lon depot_ggl_long geo_lon geo_long #geo+lon");

/// The limit on a line's length. A line is split before its cells can be counted. This holds the longest article
/// many times over.
const LONGEST_LINE: usize = 4 << 20;
/// How many column names an error lists, to show which row was taken for the header.
const LISTED_COLUMNS: usize = 12;

/// The rows under a header.
pub(crate) struct Table {
    /// The file, and the sheet if it has several.
    origin: String,
    pub(crate) header: Header,
    header_number: usize,
    /// A row above the header that is too full to be a title.
    pub(crate) rival_header: Option<usize>,
    /// Names the workbook's other sheets that hold data, if there are any.
    pub(crate) unread: Option<String>,
    records: Vec<Record>,
    /// Where commas part the cells, they are not the decimal mark.
    is_comma_separated: bool,
    marks: Vec<OnceCell<Option<char>>>,
    file_mark: OnceCell<Option<char>>,
    orders: Vec<OnceCell<Option<date::Order>>>,
}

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
        if let Some(index) = text.lines().position(|line| line.len() > LONGEST_LINE) {
            return Err(file
                .error_at(index + 1, format!("it is over the limit of {} MiB a line", LONGEST_LINE >> 20)));
        }
        let with = |delimiter| {
            let mut start = Records::default();
            // A fault may be the delimiter's. If it is the file's, it shows below.
            let _ = delimited::split(file, &text, delimiter, SEARCHED_ROWS + 1, &mut start);
            Some((delimiter, header::find(&start.list, rank)?))
        };
        let best = DELIMITERS.into_iter().rev().filter_map(with).max_by_key(|(_, found)| found.merit());
        let delimiter = best.as_ref().map_or(b',', |(delimiter, _)| *delimiter);
        let mut records = Records::default();
        delimited::split(file, &text, delimiter, usize::MAX, &mut records)?;
        let (_, found) = best.ok_or_else(|| file.error("it is empty"))?;
        let table = Self::under(file.name.clone(), found, records)?;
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
            Some((rival, other, _)) if rival.rank == found.rank && found.rank > 0 => {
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
        Ok(Self { unread, ..Self::under(origin, found, records)? })
    }

    /// Makes a table from a format that has no header row. Each record has a cell for each of `fields`.
    pub(crate) fn of_records(file: &File, fields: &[Field<'_>], records: Records) -> Self {
        Self::new(file.name.clone(), Header::of(fields.iter().map(|field| field.label())), 1, records.list)
    }

    fn under(origin: String, found: Found, records: Records) -> Result<Self, InputError> {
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
        let rival =
            titles.iter().find(|it| filled(it) >= named && !is_label(it) && named.max(titles.len()) > 1);
        let rival_header = rival.map(|record| record.number);
        let table = Self { rival_header, ..Self::new(origin, found.header, found.number, records) };
        if table.records.len() * table.header.width() > MOST_CELLS {
            return Err(table.error(format!("it is over the limit of {MOST_CELLS} cells; split the file")));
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
            is_comma_separated: false,
            origin,
            header,
            header_number,
            rival_header: None,
            unread: None,
            records,
        }
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { table: self, record })
    }

    pub(crate) fn column(&self, field: Field<'_>) -> Result<Option<usize>, InputError> {
        match self.header.find(field)[..] {
            [one, other, ..] if self.header.is_same(one, other) => Err(self.header_error(format!(
                "columns {} and {} are both called {}; rename one",
                one + 1,
                other + 1,
                Quoted(self.header.name(one))
            ))),
            ref found => Ok(found.first().copied()),
        }
    }

    pub(crate) fn required(&self, field: Field<'_>) -> Result<usize, InputError> {
        self.column(field)?.ok_or_else(|| self.lacks(format!("a column called `{}`", field.label())))
    }

    /// Both columns of a point, or neither.
    pub(crate) fn point_columns(
        &self,
        lat: Field<'_>,
        lon: Field<'_>,
    ) -> Result<Option<[usize; 2]>, InputError> {
        // A `long` alone is something else.
        if !self.header.has(lat) && !self.header.has(Field(lon.label())) {
            return Ok(None);
        }
        Ok(Some([self.required(lat)?, self.required(lon)?]))
    }

    pub(crate) fn lacks(&self, what: impl Display) -> InputError {
        let names =
            (0..self.header.width().min(LISTED_COLUMNS)).map(|column| Quoted(self.header.name(column)));
        let names: Vec<_> = names.map(|name| name.to_string()).collect();
        self.header_error(format!("it needs {what}, and has {}", names.join(", ")))
    }

    pub(crate) fn header_error(&self, message: impl Display) -> InputError {
        InputError::new(format!("{}, row {}", self.origin, self.header_number), message)
    }

    pub(crate) fn error(&self, message: impl Display) -> InputError {
        InputError::new(&self.origin, message)
    }

    /// The decimal mark that the column's other numbers use, or else the file's.
    fn decimal_mark(&self, column: usize) -> Option<char> {
        let marks = |column, is_degrees| {
            self.rows().filter_map(move |row| number::mark(row.text(column)?, is_degrees))
        };
        let of_file = || {
            let degrees = [self.header.find(LAT), self.header.find(LON)].concat();
            let all = (0..self.header.width()).flat_map(|column| marks(column, degrees.contains(&column)));
            let mut all = all.peekable();
            if all.peek().is_none() && self.is_comma_separated { Some('.') } else { agreed(all) }
        };
        let of_column = *self.marks.get(column)?.get_or_init(|| agreed(marks(column, false)));
        of_column.or_else(|| *self.file_mark.get_or_init(of_file))
    }

    fn date_order(&self, column: usize) -> Option<date::Order> {
        let orders = self.rows().filter_map(|row| date::order(row.text(column)?));
        *self.orders.get(column)?.get_or_init(|| agreed(orders))
    }
}

fn filled(record: &Record) -> usize {
    record.cells.iter().filter(|cell| !trimmed(cell).is_empty()).count()
}

/// The value that all of `signs` share, if there are any and they agree.
fn agreed<T: PartialEq>(mut signs: impl Iterator<Item = T>) -> Option<T> {
    signs.next().filter(|first| signs.all(|sign| sign == *first))
}

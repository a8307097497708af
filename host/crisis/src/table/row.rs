//! Reads one row's cells as text, numbers, points and times.

use std::fmt::Display;

use jiff::Timestamp;

use super::date::{self, Order};
use super::file::{Record, trimmed};
use super::number::{self, ParsedNumber};
use super::{InputError, LAT, LON, Quoted, Table, folded};
use crate::Point;

/// The limit on a number: more than any stock, distance or head count, and far from where sums overflow or lose
/// units.
const MAX_NUMBER: f64 = 1e12;

/// What people write for a value that they lack.
const BLANKS: [&str; 12] = ["-", "--", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "none", "unknown"];

const TOTALS: [&str; 11] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sub total",
    "sum",
    "totaux",
    "total general",
    "summe",
    "gesamt",
    "all depots",
];

/// A row of a table. Where its methods take a column that the table lacks, the cell is empty.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(super) table: &'a Table,
    pub(super) record: &'a Record,
}

impl Table {
    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { table: self, record })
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
            if all.peek().is_none() && self.is_comma_separated { Some('.') } else { unanimous(all) }
        };
        let of_column = *self.marks.get(column)?.get_or_init(|| unanimous(marks(column, false)));
        of_column.or_else(|| *self.file_mark.get_or_init(of_file))
    }

    fn date_order(&self, column: usize) -> Option<Order> {
        let orders = self.rows().filter_map(|row| date::order(row.text(column)?));
        *self.orders.get(column)?.get_or_init(|| unanimous(orders))
    }
}

/// Removes the `'` that [`wardpost_model::inert_cell`] and spreadsheets put before what looks like a formula.
fn unguarded(cell: &str) -> &str {
    let is_formula = |rest: &&str| {
        let start = rest.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    cell.strip_prefix('\'').filter(is_formula).unwrap_or(cell)
}

/// The value that all of `signs` share, if there are any and they agree.
fn unanimous<T: PartialEq>(mut signs: impl Iterator<Item = T>) -> Option<T> {
    signs.next().filter(|first| signs.all(|sign| sign == *first))
}

impl<'a> Row<'a> {
    pub(crate) fn number(self) -> usize {
        self.record.number
    }

    pub(crate) fn text(self, column: impl Into<Option<usize>>) -> Option<&'a str> {
        self.record.cells.get(column.into()?).map(trimmed).map(unguarded).filter(|text| !text.is_empty())
    }

    /// Its text, unless that stands for none.
    pub(crate) fn value(self, column: impl Into<Option<usize>>) -> Option<&'a str> {
        self.text(column).filter(|text| !BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(text)))
    }

    /// Text that must be there, on one line.
    pub(crate) fn name(self, column: usize) -> Result<String, InputError> {
        let name = self.text(column).ok_or_else(|| self.error(column, "it is empty"))?;
        let name = name.split(';').map(unguarded).collect::<Vec<_>>().join(";");
        let words = name.split(|letter: char| letter.is_whitespace() || letter.is_control());
        Ok(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
    }

    /// Whether its first cell, or that in one of `columns`, says that it sums other rows.
    pub(crate) fn is_total(self, columns: &[Option<usize>]) -> bool {
        let first = (0..self.record.cells.len()).find(|&column| self.text(column).is_some());
        let mut labels = columns.iter().chain([&first]).filter_map(|column| self.text(*column));
        labels.any(|label| TOTALS.contains(&folded(label).as_str()))
    }

    pub(crate) fn is_number(self, column: usize) -> bool {
        self.text(column).and_then(number::read).is_some()
    }

    /// A number that is not negative.
    pub(crate) fn measure(self, column: impl Into<Option<usize>>) -> Result<Option<f64>, InputError> {
        self.parsed(column.into(), |column, text| self.read_number(column, text, false))
    }

    /// A number of things that come in whole units, for which `1.200` is never read as a fraction.
    pub(crate) fn quantity(self, column: usize) -> Result<Option<f64>, InputError> {
        self.parsed(Some(column), |column, text| self.read_number(column, text, true))
    }

    /// A whole number.
    pub(crate) fn count(self, column: Option<usize>) -> Result<Option<u64>, InputError> {
        self.parsed(column, |column, text| match self.read_number(column, text, true)? {
            count if count.fract() == 0.0 => Ok(count as u64),
            _ => Err("is not a whole number".into()),
        })
    }

    fn read_number(self, column: usize, text: &str, comes_whole: bool) -> Result<f64, String> {
        let value = match number::read(text).ok_or("is not a number")? {
            ParsedNumber::Exact(value, _) => value,
            ParsedNumber::Ambiguous { mark, fraction, thousands } => match self.table.decimal_mark(column) {
                Some(decimal) if decimal != mark => thousands,
                Some(_) if !comes_whole => fraction,
                _ => {
                    return Err(format!(
                        "may be {thousands} or {fraction}; write it without a thousands separator, or with other than three decimals"
                    ));
                }
            },
        };
        match value {
            ..0.0 => Err("is negative".into()),
            ..=MAX_NUMBER => Ok(value.abs()),
            _ => Err(format!("is over the limit of {MAX_NUMBER}")),
        }
    }

    pub(crate) fn point(self, columns: Option<[usize; 2]>) -> Result<Option<Point>, InputError> {
        let Some([lat, lon]) = columns else { return Ok(None) };
        let degrees = |column, sides, what, max: f64| {
            self.parsed(Some(column), |_, text| {
                let degrees = number::degrees(text, sides).filter(|degrees| degrees.abs() <= max);
                degrees.ok_or_else(|| format!("is not a {what} in decimal degrees, from -{max} to {max}"))
            })
        };
        match (degrees(lat, ['N', 'S'], "latitude", 90.0)?, degrees(lon, ['E', 'W'], "longitude", 180.0)?) {
            (Some(lat), Some(lon)) => Ok(Point::new(lat, lon)),
            (None, None) => Ok(None),
            (north, _) => Err(self.error(
                if north.is_some() { lon } else { lat },
                "the other coordinate is given, and this is not",
            )),
        }
    }

    /// The time in `column`, or on that day at the time of day in `clock`.
    pub(crate) fn time(
        self,
        column: Option<usize>,
        clock: Option<usize>,
    ) -> Result<Option<Timestamp>, InputError> {
        self.parsed(column, |column, text| {
            let text = match self.value(clock) {
                Some(clock) => &format!("{} {clock}", text.trim_end_matches(" 00:00:00")),
                None => text,
            };
            if let Ok(time) = text.parse() {
                return Ok(time);
            }
            match (date::read(text, Order::DayFirst), date::read(text, Order::MonthFirst)) {
                (Some(day_first), Some(month_first)) if day_first != month_first => {
                    match self.table.date_order(column) {
                        Some(Order::DayFirst) => Ok(day_first),
                        Some(Order::MonthFirst) => Ok(month_first),
                        None => Err("may have the day or the month first; write dates as 2024-12-31".into()),
                    }
                }
                (one, other) => one.or(other).ok_or_else(|| match date::unknown_zone(text) {
                    Some(zone) => format!(
                        "ends in {}, which is not a known time zone; write its offset, such as -06:00",
                        Quoted(zone)
                    ),
                    None => "is not a date; write it as 2024-12-31 or 2024-12-31 14:30, or rename the column"
                        .into(),
                }),
            }
        })
    }

    /// What `read` makes of a cell that has a value. Its error continues a sentence that starts with that value.
    pub(crate) fn parsed<T>(
        self,
        column: Option<usize>,
        read: impl FnOnce(usize, &'a str) -> Result<T, String>,
    ) -> Result<Option<T>, InputError> {
        let Some((column, text)) = column.zip(self.value(column)) else { return Ok(None) };
        read(column, text).map(Some).map_err(|fault| self.error(column, format!("{} {fault}", Quoted(text))))
    }

    pub(crate) fn error(self, column: usize, message: impl Display) -> InputError {
        InputError::new(self.cell(column), message)
    }

    /// The file, the row and the column, for a message.
    pub(crate) fn cell(self, column: usize) -> String {
        let column = match self.table.header.name(column) {
            "" => (column + 1).to_string(),
            name => Quoted(name).to_string(),
        };
        format!("{}, row {}, column {column}", self.table.origin, self.record.number)
    }
}

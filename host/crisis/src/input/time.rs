//! Reads a row's time, from one column or from several.

use jiff::Timestamp;

use crate::table::{Field, InputError, Row, Table};

pub(super) const TIME: Field = Field(
    "time timestamp datetime date_time created_at date published pub_date published_at posted posted_at created \
     reported reported_at received received_at sent sent_at fecha datum #date date*",
);

/// The columns that hold a table's times.
pub(super) enum TimeColumns {
    Whole {
        column: Option<usize>,
        clock: Option<usize>,
    },
    /// Year, month and day, as ESUPS and EM-DAT have them.
    Parts([usize; 3]),
}

impl TimeColumns {
    pub(super) fn of(table: &Table) -> Result<Self, InputError> {
        let [year, month, day, date] =
            ["year start_year", "month start_month", "day start_day", "date #date date*"]
                .map(|names| table.column(Field(names)));
        let column = table.column(TIME)?;
        // As long as `12:30:00 PM`, and shorter than any date with a time.
        let is_clock = |text: &str| text.len() <= 11 && text.contains(':');
        let has_clocks = table.rows().find_map(|row| row.value(column)).is_some_and(is_clock);
        Ok(match (column, year?, month?, day?) {
            (None, Some(year), Some(month), Some(day)) => Self::Parts([year, month, day]),
            _ if has_clocks => Self::Whole { column: date?, clock: column },
            _ => Self::Whole { column, clock: None },
        })
    }

    pub(super) fn read(&self, row: Row<'_>) -> Result<Option<Timestamp>, InputError> {
        match *self {
            Self::Whole { column, clock } => row.time(column, clock),
            Self::Parts(columns) => {
                let [year, month, day] = columns.map(|column| row.count(Some(column)));
                let (Some(year), Some(month), Some(day)) = (year?, month?, day?) else { return Ok(None) };
                let date = format!("{year:04}-{month:02}-{day:02}");
                let time = format!("{date}T00:00Z").parse();
                time.map(Some).map_err(|_| row.error(columns[2], format!("{date} is not a date")))
            }
        }
    }
}

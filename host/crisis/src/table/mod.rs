//! The one reader of tables, which takes them as people save them: CSV in its dialects, and `.xlsx`.

mod boolean;
mod column;
mod date;
mod delimited;
mod error;
mod file;
mod header;
mod label;
mod load;
mod number;
mod row;
#[cfg(test)]
pub(crate) mod tests;
mod time;
#[cfg(test)]
mod time_tests;
mod workbook;
mod zone;

use std::cell::OnceCell;
use std::fmt::Display;

pub(crate) use boolean::yes_or_no;
pub(crate) use column::MAX_ALTERNATIVES;
pub use error::InputError;
pub(crate) use error::Quoted;
use file::Record;
pub(crate) use file::{File, Records};
pub(crate) use header::{Field, Header};
pub(crate) use label::folded;
pub(crate) use label::{Label, Words};
pub(crate) use number::format_unambiguous;
pub(crate) use row::Row;
pub(crate) use time::TimeColumns;

pub(crate) const LAT: Field = Field("lat latitude latitud ggl_lat depot_lat depot_ggl_lat geo_lat #geo+lat");
pub(crate) const LON: Field =
    Field("lon longitude long lng longitud ggl_long depot_lon depot_ggl_long geo_lon geo_long #geo+lon");

/// How many column names an error lists, to show which row was taken for the header.
const LISTED_COLUMNS: usize = 12;

/// The rows under a header.
pub(crate) struct Table {
    /// The file, and the sheet if it has several.
    pub(crate) origin: String,
    pub(crate) header: Header,
    header_number: usize,
    /// A row above the header that is too full to be a title.
    pub(crate) alternative_header: Option<usize>,
    /// Names the workbook's other sheets that hold data, if there are any.
    pub(crate) unread: Option<String>,
    records: Vec<Record>,
    /// Where commas part the cells, they are not the decimal mark.
    is_comma_separated: bool,
    marks: Vec<OnceCell<Option<char>>>,
    file_mark: OnceCell<Option<char>>,
    orders: Vec<OnceCell<Option<date::Order>>>,
    /// For each column, the records that hold its first values.
    samples: OnceCell<Vec<Vec<usize>>>,
}

impl Table {
    pub(crate) fn column(&self, field: Field<'_>) -> Result<Option<usize>, InputError> {
        match self.header.find(field)[..] {
            [one, other, ..] if self.header.is_same(one, other) => Err(self.namesake_error(one, other)),
            ref found => Ok(found.first().copied()),
        }
    }

    fn namesake_error(&self, one: usize, other: usize) -> InputError {
        let name = Quoted(self.header.name(one));
        self.header_error(format!("columns {} and {} are both called {name}; rename one", one + 1, other + 1))
    }

    pub(crate) fn required(&self, field: Field<'_>) -> Result<usize, InputError> {
        self.column(field)?.ok_or_else(|| self.missing_error(format!("a column called `{}`", field.label())))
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

    pub(crate) fn missing_error(&self, what: impl Display) -> InputError {
        let names = (0..self.header.width()).map(|column| self.header.name(column));
        let names = names.filter(|name| !name.is_empty()).take(LISTED_COLUMNS);
        let names: Vec<_> = names.map(|name| Quoted(name).to_string()).collect();
        self.header_error(format!("it needs {what}, and has {}", names.join(", ")))
    }

    pub(crate) fn header_error(&self, message: impl Display) -> InputError {
        InputError::new(format!("{}, row {}", self.origin, self.header_number), message)
    }

    pub(crate) fn error(&self, message: impl Display) -> InputError {
        InputError::new(&self.origin, message)
    }
}

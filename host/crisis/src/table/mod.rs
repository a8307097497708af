//! The one reader of tables, which takes them as people save them: CSV in its dialects, and `.xlsx`.

mod date;
mod delimited;
mod error;
mod file;
mod header;
mod load;
mod number;
mod row;
#[cfg(test)]
pub(crate) mod tests;
mod workbook;

use std::cell::OnceCell;
use std::fmt::Display;

pub use error::InputError;
pub(crate) use error::Quoted;
use file::Record;
pub(crate) use file::{File, Records};
pub(crate) use header::{Field, Header, folded};
pub(crate) use number::format_unambiguous;
pub(crate) use row::Row;

pub(crate) const LAT: Field = Field("lat latitude latitud ggl_lat depot_lat depot_ggl_lat geo_lat #geo+lat");
pub(crate) const LON: Field =
    Field("lon longitude long lng longitud ggl_long depot_lon depot_ggl_long geo_lon geo_long #geo+lon");

/// How many column names an error lists, to show which row was taken for the header.
const LISTED_COLUMNS: usize = 12;

/// The rows under a header.
pub(crate) struct Table {
    /// The file, and the sheet if it has several.
    origin: String,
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
}

impl Table {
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
}

//! CSV with a header, as feeds publish it and spreadsheets save it.

use csv::{ReaderBuilder, StringRecord};

use super::columns::Columns;
use super::entry::{Location, Sink};
use super::list;
use super::names::kind_named;
use super::spaced_quotes::SpacedQuotes;

/// Room for a banner and title rows.
const LINES_BEFORE_HEADER: usize = 50;

/// A table's header line, and the columns that it names.
pub(super) struct Header<'a> {
    line: &'a str,
    delimiter: u8,
    columns: Columns,
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<SpacedQuotes<'_>> {
    let text = SpacedQuotes::new(text, delimiter);
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

fn cells(line: &str, delimiter: u8) -> StringRecord {
    reader(line, delimiter).records().next().and_then(Result::ok).unwrap_or_default()
}

impl<'a> Header<'a> {
    /// The line that names most of the columns that we know, above the first indicator.
    pub(super) fn find(text: &'a str) -> Option<Self> {
        let lines = || list::lines(text).take(LINES_BEFORE_HEADER);
        let first_row = lines().find(|line| !list::is_comment(line)).unwrap_or_default();
        let mut best: Option<(usize, Self)> = None;
        for line in text.split(['\n', '\r']).filter(|line| !line.is_empty()).take(LINES_BEFORE_HEADER) {
            for delimiter in *b",;\t|" {
                let names = cells(line.trim_start_matches(['#', ' ']), delimiter);
                if !line.starts_with('#') && names.iter().any(|cell| list::is_indicator(cell.trim())) {
                    return best.map(|(_, header)| header);
                }
                // A comment is a header only if the rows have its shape.
                if line.starts_with('#')
                    && (names.len() < 2 || cells(first_row, delimiter).len() != names.len())
                {
                    continue;
                }
                if let Some(header) = Self::new(line, delimiter, &names)
                    && best.as_ref().is_none_or(|(known, _)| header.columns.known() > *known)
                {
                    best = Some((header.columns.known(), header));
                }
            }
        }
        best.map(|(_, header)| header)
    }

    fn new(line: &'a str, delimiter: u8, names: &StringRecord) -> Option<Self> {
        // Otherwise a line such as `url,,` would pass for one column under the wrong delimiter.
        if names.iter().any(|name| name.contains([',', ';', '\t', '|', '.']) && kind_named(name).is_some()) {
            return None;
        }
        Some(Self { line, delimiter, columns: Columns::named(names)? })
    }

    pub(super) fn read(&self, text: &str, sink: &mut Sink) -> Result<(), String> {
        let start = Location::of(self.line, text).0.len() + self.line.len();
        let mut reader = reader(text.get(start..).unwrap_or_default(), self.delimiter);
        let mut row = StringRecord::new();
        while reader.read_record(&mut row).map_err(|error| format!("it is not valid CSV: {error}"))? {
            let offset = start + row.position().map_or(0, |position| position.byte() as usize);
            let written = text.get(offset..).unwrap_or_default().trim_start_matches(['\r', '\n']);
            let place = Location::of(written, text);
            let end = start + reader.position().byte() as usize;
            let whole = text.get(offset..end).unwrap_or_default();
            // An open quote takes every later row for part of its cell.
            let takes_next_row =
                || self::reader(&format!("{whole}\n."), self.delimiter).records().count() == 1;
            if end == text.len() && takes_next_row() {
                return Err(format!(
                    "line {}: a quote is never closed; is the file cut short?",
                    place.line()
                ));
            }
            if written.starts_with('#') || row.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            self.columns.read(&row, place, sink);
        }
        Ok(())
    }
}

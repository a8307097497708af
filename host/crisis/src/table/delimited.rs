//! Splits text into cells.

use csv::{ReaderBuilder, StringRecord};

use super::InputError;
use super::file::{File, Records};

/// The delimiters to try. NUL is in no text, so it reads a file of one column, whose commas are part of its cells.
pub(super) const DELIMITERS: [u8; 5] = *b"\0,;\t|";

/// Adds rows to `records` until it has `max`.
pub(super) fn split(
    file: &File,
    text: &str,
    delimiter: u8,
    max: usize,
    records: &mut Records,
) -> Result<(), InputError> {
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut cells, mut number, mut start) = (StringRecord::new(), 0, 0);
    while records.list.len() < max && reader.read_record(&mut cells).map_err(|error| file.error(error))? {
        let end = reader.position().byte() as usize;
        let written = text.get(start..end).unwrap_or_default();
        start = end;
        number += 1 + written.bytes().take_while(|byte| *byte == b'\n').count();
        // The reader forgives a stray quote, which would swallow the rows after it.
        let mut rest = written;
        for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.contains('\n')) {
            let Some((_, after)) = rest.split_once(&format!("\"{}\"", cell.replace('"', "\"\""))) else {
                let message = format!("a quote opens in column {} and does not close", index + 1);
                return Err(file.error_at(number, message));
            };
            rest = after;
        }
        records.push(file, number, cells.iter().collect())?;
    }
    Ok(())
}

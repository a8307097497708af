//! Reads the sheets of an `.xlsx` file as cells of text.

use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use csv::StringRecord;

use super::file::{File, MAX_BYTES, Records};
use super::{InputError, number};

/// A spreadsheet's number for the day after the year 9999.
const LAST_DAY: f64 = 2_958_466.0;

fn unreadable(file: &File, cause: impl Display) -> InputError {
    file.error(format!("it is not a readable .xlsx workbook: {}", cause.to_string().escape_debug()))
}

fn too_large(file: &File) -> InputError {
    file.error(format!("it unpacks to over the limit of {} MiB; save it as CSV", MAX_BYTES >> 20))
}

/// Each visible sheet, with its name.
pub(super) fn sheets(file: &File) -> Result<Vec<(String, Records)>, InputError> {
    check_unpacked_size(file)?;
    let mut workbook = Xlsx::new(Cursor::new(&file.bytes)).map_err(|error| unreadable(file, error))?;
    let mut listed = workbook.sheets_metadata().to_vec();
    listed.retain(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    // One stored string can fill any number of cells, so the text is counted too.
    let mut bytes = 0;
    let mut sheets = Vec::new();
    for sheet in listed {
        let mut reader =
            workbook.worksheet_cells_reader(&sheet.name).map_err(|error| unreadable(file, error))?;
        let (mut records, mut cells, mut number) = (Records::default(), StringRecord::new(), 0);
        while let Some(cell) = reader.next_cell().map_err(|error| unreadable(file, error))? {
            let text = text(cell.get_value());
            let (row, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
            if text.is_empty() {
                continue;
            }
            if row != number {
                records.push(file, number, std::mem::take(&mut cells))?;
                number = row;
            }
            let skipped = column.checked_sub(cells.len());
            let skipped = skipped.ok_or_else(|| file.error_at(row, "its cells are stored out of order"))?;
            bytes += (text.len() + skipped * size_of::<usize>()) as u64;
            if bytes > MAX_BYTES {
                return Err(too_large(file));
            }
            cells.extend(std::iter::repeat_n("", skipped).chain([text.as_str()]));
        }
        records.push(file, number, cells)?;
        sheets.push((sheet.name, records));
    }
    Ok(sheets)
}

/// Counts the bytes as they unpack, since the sizes that an archive states may be false.
fn check_unpacked_size(file: &File) -> Result<(), InputError> {
    let mut archive =
        zip::ZipArchive::new(Cursor::new(&file.bytes)).map_err(|error| unreadable(file, error))?;
    let mut left = MAX_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|error| unreadable(file, error))?;
        if part.size() > left {
            return Err(too_large(file));
        }
        let size =
            io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(|error| unreadable(file, error))?;
        left = left.checked_sub(size).ok_or_else(|| too_large(file))?;
    }
    Ok(())
}

fn text(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(whole) => whole.to_string(),
        DataRef::Float(value) => number::format_unambiguous(*value),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::SharedString(text) => text.replace("\r\n", "\n"),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.replace("\r\n", "\n")
        }
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) if !(0.0..LAST_DAY).contains(&time.as_f64()) => {
            number::format_unambiguous(time.as_f64())
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            if time.as_f64() < 1.0 { clock } else { format!("{year:04}-{month:02}-{day:02} {clock}") }
        }
    }
}

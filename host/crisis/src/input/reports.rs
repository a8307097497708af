//! Reads reports, in whichever format they are.

use std::path::Path;

use csv::StringRecord;

use super::report_fields::{FIELDS, SOURCE, TEXT, URL, is_serial};
use super::time::{TIME, TimeColumns};
use super::{feed, json};
use crate::Report;
use crate::table::{Field, File, Header, InputError, LAT, LON, Quoted, Records, Table, folded};

/// The reports in a CSV, `.xlsx`, JSON Lines, RSS or Atom file, or in one that has a report on each line.
pub fn reports(path: &Path, text_column: Option<&str>) -> Result<Vec<Report>, InputError> {
    let named = text_column.map(|name| folded(name).replace(' ', ""));
    let text = named.as_deref().map_or(TEXT, Field);
    let file = File::read(path)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let lacking = || match text_column {
        Some(name) => format!("the column {} that --text-column names", Quoted(name)),
        None => "a column called `text`, or another named with --text-column".to_owned(),
    };
    let records = headerless(&file, &extension, text, text_column.is_some(), &lacking())?;
    let is_table = records.is_none();
    let (table, text) = match records {
        Some(records) => (Table::of_records(&file, &FIELDS, records), TEXT),
        None => (Table::of_file(&file, &|header| header.has(text).into())?, text),
    };
    drop(file);
    let mut text = table.column(text)?.ok_or_else(|| table.missing_error(lacking()))?;
    if text_column.is_none() && is_table {
        text = guessed_column(&table)?;
    }
    // Read as it stands, the wrong column would pass for a day without news.
    if table.rows().next().is_some() && table.rows().all(|row| row.text(text).is_none()) {
        let name = Quoted(table.header.name(text));
        return Err(
            table.error(format!("{name} is empty in every report; name the right column with --text-column"))
        );
    }
    let (source, url, time_columns) = (table.column(SOURCE)?, table.column(URL)?, TimeColumns::of(&table)?);
    let point = table.point_columns(LAT, LON)?;
    (1..)
        .zip(table.rows())
        .map(|(number, row)| {
            Ok(Report {
                location: None,
                row: number,
                text: row.text(text).unwrap_or_default().to_owned(),
                time: time_columns.read(row)?,
                source: row.value(source).map(str::to_owned),
                url: row.value(url).map(str::to_owned),
                point: row.point(point)?,
            })
        })
        .collect()
}

/// The likeliest column that has a usual name for the text and does not merely number the reports.
fn guessed_column(table: &Table) -> Result<usize, InputError> {
    // A cell of data may say "SMS" or "message", and the reports above it would pass for a title.
    let is_plain_header = match table.header.width() {
        1 => table.header.has(Field(TEXT.label())),
        _ => [Field("id"), TIME, SOURCE, URL, LAT].iter().any(|field| table.header.has(*field)),
    };
    if let Some(alternative) = table.alternative_header.filter(|_| !is_plain_header) {
        return Err(table.header_error(format!(
            "this row has a name for the text, but row {alternative} may be the header; name the column with --text-column"
        )));
    }
    let holds_words = |column: &usize| {
        let cells = || table.rows().filter_map(|row| row.text(*column));
        2 * cells().filter(|cell| is_serial(cell)).count() <= cells().count()
    };
    let column = table.header.find_all(TEXT).into_iter().find(holds_words);
    column
        .ok_or_else(|| table.missing_error("a column of text and not of numbers; name it with --text-column"))
}

/// Reads a format that has no header row. Returns None if the file is a table.
fn headerless(
    file: &File,
    extension: &str,
    field: Field<'_>,
    is_named: bool,
    lacking: &str,
) -> Result<Option<Records>, InputError> {
    if file.is_workbook() || matches!(extension, "csv" | "tsv" | "xlsx") {
        return Ok(None);
    }
    let text = file.text()?;
    let start = text.trim_start();
    // A list of lines may have none yet. An empty document is a failed export.
    if start.is_empty() && extension == "json" {
        return Err(file.error("it is empty"));
    }
    let starts_with = |openings: &[&str]| openings.iter().any(|opening| start.starts_with(opening));
    if matches!(extension, "jsonl" | "ndjson" | "json") || starts_with(&["{\"", "[{"]) {
        return json::records(file, &text, field, lacking).map(Some);
    }
    if matches!(extension, "xml" | "rss" | "atom") || starts_with(&["<?xml", "<rss", "<feed"]) {
        return feed::records(file, &text).map(Some);
    }
    // Only the first line can make it a table, so that no report can turn those before it into a title.
    let names: Vec<_> = start.lines().next().unwrap_or_default().splitn(100, [',', ';', '\t']).collect();
    let is_short = |name: &&str| name.split_whitespace().count() <= 3;
    if is_named || (names.iter().all(is_short) && Header::of(names).has(field)) {
        return Ok(None);
    }
    let mut records = Records::default();
    for (number, line) in (1..).zip(text.lines()) {
        records.push(file, number, StringRecord::from_iter([line]))?;
    }
    Ok(Some(records))
}

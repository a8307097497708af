//! Reads reports, in whichever format they are.

use std::path::Path;

use csv::StringRecord;
use html_escape::decode_html_entities;

use super::answers::AnswerColumns;
use super::head_counts::is_head_count;
use super::location::{self, LocationColumns};
use super::position::PositionColumns;
use super::report_fields::{AUTHOR, FIELDS, SOURCE, TEXT, URL, is_form_export};
use super::report_text::{TextColumns, has_usual_name, is_description};
use super::{feed, json};
use crate::Report;
use crate::table::{
    Field, File, Header, InputError, LAT, Label, MAX_ALTERNATIVES, Quoted, Records, Row, Table, TimeColumns,
    folded,
};

/// What ODK writes for a user who has not logged in.
const NO_USER: &str = "username not found";

/// How many of a row's cells are read as words to tell whether it is the header.
const RANKED_COLUMNS: usize = 100;

/// The reports in a CSV, `.xlsx`, JSON, RSS or Atom file, or in one that has a report on each line.
pub fn reports(path: &Path, text_column: Option<&str>) -> Result<Vec<Report>, InputError> {
    let named = text_column.map(|name| folded(name).replace(' ', ""));
    let Source { table, text_field, is_decoded } = source(path, named.as_deref().map(Field))?;
    let (locations, answers) =
        (LocationColumns::of(&table), AnswerColumns::of(&table, &table.option_columns()));
    let text = match text_field {
        Some(field) => TextColumns::named(&table, field)?,
        None => {
            check_header(&table)?;
            let is_taken = |column| answers.has(column) || locations.columns().any(|own| own == column);
            TextColumns::guessed(&table, &is_taken)?
        }
    };
    match (text.first(), text_column) {
        (None, Some(name)) => {
            return Err(table.missing_error(format!("the column {} that --text-column names", Quoted(name))));
        }
        // A form may have only choices and numbers. In any other table, the text is likelier under an unknown name.
        (None, None) if answers.is_form && (is_form_export(&table.header) || !has_prose(&table)) => {}
        (None, None) if has_usual_name(&table.header) => {
            return Err(
                table.missing_error("a column of text and not of numbers; name it with --text-column")
            );
        }
        (None, None) => {
            return Err(table.missing_error("a column called `text`, or another named with --text-column"));
        }
        // Read as it stands, the wrong column would pass for a day without news.
        (Some(column), _) => {
            let is_empty = table.rows().next().is_some() && table.rows().all(|row| text.read(row).is_empty());
            if is_empty && !answers.is_form {
                let name = Quoted(table.header.name(column));
                let message =
                    format!("{name} is empty in every report; name the right column with --text-column");
                return Err(table.error(message));
            }
        }
    }

    let all = |field| Vec::from_iter(table.header.find_all(field).into_iter().take(MAX_ALTERNATIVES));
    let (authors, urls) = (all(if table.header.has(AUTHOR) { AUTHOR } else { SOURCE }), all(URL));
    let (times, positions) = (TimeColumns::of(&table)?, PositionColumns::of(&table)?);
    // Twitter, Ushahidi and others export text as they would put it in a page.
    let unescaped = |text: String| if is_decoded { text } else { decode_html_entities(&text).into_owned() };
    let report = |(number, row): (usize, Row<'_>)| {
        let author = authors.iter().filter_map(|column| row.value(*column)).find(|name| *name != NO_USER);
        Ok(Report {
            row: number,
            text: answers.added_to(unescaped(text.read(row)), row),
            time: times.read(row)?,
            source: author.map(str::to_owned),
            url: row.value(row.first_filled(&urls)).map(str::to_owned),
            location: locations.read(row).map(unescaped),
            point: positions.read(row)?,
        })
    };
    (1..).zip(table.rows()).map(report).collect()
}

/// Whether any column holds sentences.
fn has_prose(table: &Table) -> bool {
    let is_prose =
        |text: &str| text.split_whitespace().filter(|it| it.starts_with(char::is_lowercase)).count() > 3;
    (0..table.header.width()).any(|column| table.mostly(column, is_prose))
}

/// How likely a row is to be the header of a table of reports.
fn rank(header: &Header) -> u8 {
    // A title has words such as "situation" too, but beside them it has a date or nothing.
    let columns = || (0..header.width().min(RANKED_COLUMNS)).map(|column| header.label(column));
    let is_worded = || {
        let has_year = |column| {
            header.label(column).question.iter().any(|word| word.parse::<u16>().is_ok_and(|it| it > 1900))
        };
        let tells = columns().position(|label| is_description(label) || is_head_count(label));
        let is_context = |(column, label): (usize, &Label)| {
            Some(column) != tells
                && (location::level(label).is_some() || label.question.has("date time fecha"))
        };
        tells.is_some() && columns().enumerate().any(is_context) && !(0..columns().count()).any(has_year)
    };
    if is_form_export(header) { 2 } else { u8::from(has_usual_name(header) || is_worded()) }
}

/// Refuses a header that may be a row of data. A cell may say "SMS" or "message", and the reports above it would
/// pass for a title.
fn check_header(table: &Table) -> Result<(), InputError> {
    let usual =
        Field("id time timestamp datetime date_time created_at created published posted fecha #date date*");
    let is_plain_header = match table.header.width() {
        1 => table.header.has(Field(TEXT.label())),
        _ => {
            is_form_export(&table.header)
                || [usual, AUTHOR, SOURCE, URL, LAT].iter().any(|field| table.header.has(*field))
        }
    };
    match table.alternative_header.filter(|_| !is_plain_header && rank(&table.header) > 0) {
        Some(alternative) => Err(table.header_error(format!(
            "this row has a name for the text, but row {alternative} may be the header; name the column with --text-column"
        ))),
        None => Ok(()),
    }
}

/// A file of reports, as a table.
struct Source<'a> {
    table: Table,
    /// The name of its text column, if the format or the officer gives that.
    text_field: Option<Field<'a>>,
    /// Whether its HTML entities have been decoded.
    is_decoded: bool,
}

fn source<'a>(path: &Path, named: Option<Field<'a>>) -> Result<Source<'a>, InputError> {
    let with_columns = |table| Source { table, text_field: named, is_decoded: false };
    let file = File::read(path)?;
    let with_header = || {
        let rank = |header: &Header| match named {
            Some(field) => u8::from(header.has(field)) * (1 + u8::from(is_form_export(header))),
            None => rank(header),
        };
        Table::of_file(&file, &rank).map(with_columns)
    };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = extension.as_str();
    if file.is_workbook() || matches!(extension, "csv" | "tsv" | "xlsx") {
        return with_header();
    }
    let text = file.text()?;
    let start = text.trim_start();
    // A list of lines may have none yet. An empty document is a failed export.
    if start.is_empty() && extension == "json" {
        return Err(file.error("it is empty"));
    }
    let starts_with = |openings: &[&str]| openings.iter().any(|opening| start.starts_with(opening));
    if matches!(extension, "jsonl" | "ndjson" | "json") || starts_with(&["{\"", "[{"]) {
        return json::table(&file, &text, named.unwrap_or(TEXT).label()).map(with_columns);
    }
    let without_header = |records, is_decoded| Source {
        table: Table::of_records(&file, Header::of(FIELDS), records),
        text_field: Some(TEXT),
        is_decoded,
    };
    if matches!(extension, "xml" | "rss" | "atom") || starts_with(&["<?xml", "<rss", "<feed"]) {
        return feed::records(&file, &text).map(|records| without_header(records, true));
    }
    // Only the first line can make it a table, so that no report can turn those before it into a title.
    let names: Vec<_> = start.lines().next().unwrap_or_default().splitn(1000, [',', ';', '\t']).collect();
    let are_short = names.iter().all(|name| name.split_whitespace().count() <= 3);
    let header = Header::of(names);
    if named.is_some()
        || are_short && has_usual_name(&header)
        || header.width() > 2 && is_form_export(&header)
    {
        return with_header();
    }
    let mut records = Records::default();
    for (number, line) in (1..).zip(text.lines()) {
        records.push(&file, number, StringRecord::from_iter([line]))?;
    }
    Ok(without_header(records, false))
}

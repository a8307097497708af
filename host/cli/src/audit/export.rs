//! `wardpost audit export`: the chains' heads and then the records, as JSON Lines or CSV.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde_json::json;
use serde_json::value::RawValue;
use wardpost_model::{RECORD_VERSION, inert_cell};
use wardpost_store::{AuditLog, ChainHead, Location};

use super::conditions::Conditions;
use super::messages::unreadable;
use crate::failure::Failure;
use crate::output;

/// The fields that a CSV row has. `kind` is first, and the separator after it is how the file is read back.
const COLUMNS: [&str; 25] = [
    "kind",
    "time",
    "gateway",
    "seq",
    "agent",
    "tool",
    "operation",
    "verdict",
    "reason",
    "plugin",
    "rule",
    "message",
    "arguments",
    "call_id",
    "run",
    "labels",
    "chain_id",
    "action",
    "by",
    "detail",
    "version",
    "hash",
    "chain_number",
    "person_sub",
    "person_name",
];

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// [default: csv if the file's name ends in .csv, else jsonl]
    #[arg(long)]
    format: Option<Format>,
    /// Write this file, which only its owner can read, instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    conditions: Conditions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Whole records, as they are stored
    #[value(alias = "json")]
    Jsonl,
    /// Their main fields, for a spreadsheet
    Csv,
}

pub(super) async fn run(
    store: &Location,
    Arguments { format, output, conditions }: Arguments,
) -> Result<(), Failure> {
    let is_named_csv =
        output.iter().filter_map(|path| path.extension()).any(|end| end.eq_ignore_ascii_case("csv"));
    let (log, is_csv) =
        (AuditLog::open(store).await?, format.map_or(is_named_csv, |format| format == Format::Csv));
    let Some(path) = output else { return write(&log, conditions, is_csv, io::stdout()).await };

    output::check(&path)?;
    let unwritable = |error| Failure::job(format!("cannot write {}: {error}", path.display()));
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(unwritable)?;
    write(&log, conditions, is_csv, &draft).await?;
    draft.as_file().sync_all().map_err(unwritable)?;
    draft.persist(&path).map(drop).map_err(|lost| unwritable(lost.error))
}

async fn write(log: &AuditLog, conditions: Conditions, is_csv: bool, out: impl Write) -> Result<(), Failure> {
    let ((heads, mut records), mut out) = (log.export(conditions.into()).await?, BufWriter::new(out));
    let head = |ChainHead { number, gateway, seq, hash }| {
        json!({"version": RECORD_VERSION, "kind": "head", "gateway": gateway, "seq": seq, "hash": hash, "chain_number": number})
            .to_string()
    };
    if is_csv {
        writeln!(out, "{}", COLUMNS.join(",")).map_err(Failure::output)?;
    }
    let mut page = Some(heads.into_iter().map(head).collect());
    while let Some(lines) = page {
        let text = if is_csv {
            rows(lines)?
        } else {
            lines.into_iter().flat_map(|line| (line + "\n").into_bytes()).collect()
        };
        out.write_all(&text).map_err(Failure::output)?;
        page = records.next_page().await?;
    }
    out.flush().map_err(Failure::output)
}

fn rows(lines: Vec<String>) -> Result<Vec<u8>, Failure> {
    let cell = |value: &&RawValue| match serde_json::from_str::<Option<String>>(value.get()) {
        Ok(text) => inert_cell(&text.unwrap_or_default()),
        Err(_) => inert_cell(value.get()),
    };
    let mut sheet = csv::Writer::from_writer(Vec::new());
    for line in lines {
        let mut record: HashMap<String, &RawValue> = serde_json::from_str(&line).map_err(unreadable)?;
        let person: Option<HashMap<String, &RawValue>> =
            record.get("person").and_then(|person| serde_json::from_str(person.get()).ok());
        record.extend(person.into_iter().flatten().map(|(key, value)| (format!("person_{key}"), value)));
        sheet
            .write_record(COLUMNS.map(|column| record.get(column).map(cell).unwrap_or_default()))
            .map_err(Failure::job)?;
    }
    sheet.into_inner().map_err(Failure::job)
}

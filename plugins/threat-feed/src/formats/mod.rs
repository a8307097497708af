//! Tells a feed's format from its content, and reads its entries.

mod columns;
mod entry;
mod error_code;
mod json;
mod list;
mod misp;
mod names;
mod raw_json;
mod records;
mod spaced_quotes;
mod stix;
mod stix_pattern;
mod stix_subjects;
mod table;
mod time;

pub(crate) use entry::{ALWAYS, Entry, FileInfo, Location, Sink, SkipReason};
use names::normalize_name;

/// Gives each entry of a feed's file to `sink`. The error says why the file as a whole is malformed.
pub(crate) fn read(contents: &[u8], sink: &mut Sink) -> Result<FileInfo, String> {
    let text = str::from_utf8(contents)
        .map_err(|error| format!("it is not UTF-8 (at byte {}); save it as UTF-8 text", error.valid_up_to()))?
        .trim_start_matches('\u{feff}');
    // JSON under a comment or a code fence must not pass for a list of its lines.
    let body = list::lines(text).find(|line| !list::is_comment(line) && !line.starts_with("```"));
    let (above, body) = text.split_at(body.map_or(text.len(), |line| Location::of(line, text).0.len()));
    let mut letters = body.chars().filter(|letter| !letter.is_whitespace());
    match (letters.next(), letters.next()) {
        (Some('<'), _) => Err("it is HTML or XML, perhaps an error page, and not a feed".into()),
        (Some('{'), _) | (Some('['), Some('{' | '"' | ']') | None) => match above.trim() {
            "" => json::read(text, sink),
            _ => Err(format!(
                "JSON can have no comment or fence; remove what is above line {}",
                Location(above).line()
            )),
        },
        _ => {
            let format = match table::Header::find(text) {
                Some(header) => header.read(text, sink).map(|()| "csv")?,
                None => {
                    list::read(text, sink);
                    "list"
                }
            };
            let is_error_code = error_code::is_error_code(text);
            Ok(FileInfo { may_be_empty: counts_no_entries(text), is_error_code, ..FileInfo::of(format) })
        }
    }
}

/// abuse.ch ends a list with `# END 0 entries` or `# Number of entries: 0` when it is empty.
fn counts_no_entries(text: &str) -> bool {
    let last = text.trim_end().rsplit(['\n', '\r']).next().unwrap_or_default();
    last.starts_with('#') && ["end0entries", "numberofentries0"].contains(&&*normalize_name(last))
}

//! Tells a feed's format from its content, and reads its entries.

mod columns;
mod error_code;
mod json;
mod list;
mod misp;
mod records;
mod spaced_quotes;
mod stix;
mod stix_pattern;
mod stix_subjects;
mod table;
mod time;

use std::ops::Range;

use wardpost_sdk::{Action, Severity};

use crate::catalog::ALWAYS;
use crate::indicator::Kind;
use time::milliseconds;

/// Enough of a value to recognise it in a warning.
const QUOTED_LETTERS: usize = 60;

pub(crate) struct Entry<'a> {
    /// `None` where the value must speak for itself.
    pub(crate) kind: Option<Kind>,
    pub(crate) value: &'a str,
    pub(crate) severity: Severity,
    pub(crate) action: Option<Action>,
    pub(crate) period: Range<u64>,
}

impl<'a> Entry<'a> {
    /// What a feed lists with no severity is there to be blocked.
    fn new(kind: Option<Kind>, value: &'a str) -> Self {
        Self { kind, value, severity: Severity::High, action: None, period: ALWAYS }
    }
}

#[derive(Clone)]
pub(crate) enum Skip {
    Invalid(String),
    /// Sound in its format, but nothing that we can look for.
    Unsupported(String),
    /// The feed itself says not to use it.
    Withdrawn,
}

impl Skip {
    pub(crate) fn invalid(value: &str, what: &str) -> Self {
        Self::Invalid(format!("{} is not a valid {what}", quoted(value)))
    }

    fn unsupported(what: &str, value: &str) -> Self {
        Self::Unsupported(format!("the {what} {} is not supported", quoted(value)))
    }
}

fn quoted(value: &str) -> String {
    format!("{:?}", value.chars().take(QUOTED_LETTERS).collect::<String>())
}

/// The text before an entry. Lines are counted only for the few entries that are reported.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a>(&'a str);

impl<'a> Place<'a> {
    /// `part` is a slice of `text`.
    fn of(part: &str, text: &'a str) -> Self {
        Self(text.get(..part.as_ptr().addr().wrapping_sub(text.as_ptr().addr())).unwrap_or_default())
    }

    pub(crate) fn line(self) -> usize {
        1 + self.0.matches('\n').count().max(self.0.matches('\r').count())
    }
}

type Sink<'a> = dyn FnMut(Place, Result<Entry, Skip>) + 'a;

/// What a file says besides its entries.
pub(crate) struct Reading {
    pub(crate) format: &'static str,
    /// If it has no entry, its publisher means that. Otherwise it may be a server's error.
    pub(crate) may_be_empty: bool,
    /// It is a page of a TAXII collection, and not the last.
    pub(crate) has_more: bool,
    /// It is one word, which is more like a server's error code than a domain.
    pub(crate) is_error_code: bool,
}

impl Reading {
    fn of(format: &'static str) -> Self {
        Self { format, may_be_empty: false, has_more: false, is_error_code: false }
    }
}

/// Fails with why the file as a whole is malformed.
pub(crate) fn read(contents: &[u8], sink: &mut Sink) -> Result<Reading, String> {
    let text = str::from_utf8(contents)
        .map_err(|error| format!("it is not UTF-8 (at byte {}); save it as UTF-8 text", error.valid_up_to()))?
        .trim_start_matches('\u{feff}');
    // JSON under a comment or a code fence must not pass for a list of its lines.
    let body = list::lines(text).find(|line| !list::is_comment(line) && !line.starts_with("```"));
    let (above, body) = text.split_at(body.map_or(text.len(), |line| Place::of(line, text).0.len()));
    let mut letters = body.chars().filter(|letter| !letter.is_whitespace());
    match (letters.next(), letters.next()) {
        (Some('<'), _) => Err("it is HTML or XML, perhaps an error page, and not a feed".into()),
        (Some('{'), _) | (Some('['), Some('{' | '"' | ']') | None) => match above.trim() {
            "" => json::read(text, sink),
            _ => Err(format!(
                "JSON can have no comment or fence; remove what is above line {}",
                Place(above).line()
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
            Ok(Reading { may_be_empty: counts_no_entries(text), is_error_code, ..Reading::of(format) })
        }
    }
}

/// abuse.ch ends a list with `# END 0 entries` or `# Number of entries: 0` when it is empty.
fn counts_no_entries(text: &str) -> bool {
    let last = text.trim_end().rsplit(['\n', '\r']).next().unwrap_or_default();
    last.starts_with('#') && ["end0entries", "numberofentries0"].contains(&&*plain(last))
}

fn period(from: Option<&str>, until: Option<&str>) -> Result<Range<u64>, Skip> {
    Ok(from.map_or(Ok(ALWAYS.start), milliseconds)?..until.map_or(Ok(ALWAYS.end), milliseconds)?)
}

/// A name less its case, spaces and punctuation.
fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The kind that a column, a CSV type or a MISP type stands for.
fn kind_named(name: &str) -> Option<Kind> {
    Some(match &*plain(name) {
        "path" | "filepath" | "file" | "filename" => Kind::Path,
        "domain" | "domains" | "domainname" | "host" | "hostname" | "fqdn" => Kind::Domain,
        "url" | "urls" | "uri" => Kind::Url,
        "ip" | "ips" | "ipaddress" | "ipv4" | "ipv6" | "ipv4addr" | "ipv6addr" | "ipsrc" | "ipdst"
        | "dstip" | "cidr" | "iprange" => Kind::Ip,
        "command" => Kind::Command,
        "text" => Kind::Text,
        "hash" | "filehash" => Kind::Hash,
        other => {
            let algorithm = other.trim_start_matches("filehash").trim_end_matches("hash");
            let size = algorithm.strip_prefix("sha").or(algorithm.strip_prefix("md"))?;
            size.parse::<u32>().ok().map(|_| Kind::Hash)?
        }
    })
}

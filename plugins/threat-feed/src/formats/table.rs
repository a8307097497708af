//! CSV with a header, as feeds publish it and spreadsheets save it.

use csv::{ReaderBuilder, StringRecord};
use wardpost_sdk::{Action, Severity};

use super::{Entry, Place, Sink, Skip, kind_named, list, period, plain};
use crate::indicator::Kind;

/// Room for a banner and title rows.
const LINES_BEFORE_HEADER: usize = 50;

const VALUE: [&str; 6] = ["indicator", "indicators", "value", "ioc", "iocvalue", "indicatorvalue"];

pub(super) struct Header<'a> {
    line: &'a str,
    delimiter: u8,
    /// The columns that hold indicators, and of what kind if their names say so.
    values: Vec<(usize, Option<Kind>)>,
    kind: Option<usize>,
    severity: Option<usize>,
    action: Option<usize>,
    from: Option<usize>,
    until: Option<usize>,
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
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
                    && best.as_ref().is_none_or(|(known, _)| header.known() > *known)
                {
                    best = Some((header.known(), header));
                }
            }
        }
        best.map(|(_, header)| header)
    }

    fn known(&self) -> usize {
        self.values.len()
            + [self.kind, self.severity, self.action, self.from, self.until].iter().flatten().count()
    }

    fn new(line: &'a str, delimiter: u8, names: &StringRecord) -> Option<Self> {
        // Otherwise a line such as `url,,` would pass for one column under the wrong delimiter.
        if names.iter().any(|name| name.contains([',', ';', '\t', '|', '.']) && kind_named(name).is_some()) {
            return None;
        }
        let column = |known: &[&str]| names.iter().position(|name| known.contains(&&*plain(name)));
        let typed =
            names.iter().enumerate().filter_map(|(column, name)| Some((column, Some(kind_named(name)?))));
        let values: Vec<_> = column(&VALUE).map_or_else(|| typed.collect(), |column| vec![(column, None)]);
        (!values.is_empty()).then(|| Self {
            line,
            delimiter,
            values,
            kind: column(&["type", "kind", "indicatortype", "ioctype"]),
            severity: column(&["severity", "level", "threatlevel", "risk", "priority"]),
            action: column(&["action"]),
            from: column(&["validfrom"]),
            until: column(&["validuntil", "expires", "expiry", "expiration"]),
        })
    }

    pub(super) fn read(&self, text: &str, sink: &mut Sink) -> Result<(), String> {
        let start = Place::of(self.line, text).0.len() + self.line.len();
        let mut reader = reader(text.get(start..).unwrap_or_default(), self.delimiter);
        let mut row = StringRecord::new();
        while reader.read_record(&mut row).map_err(|error| format!("it is not valid CSV: {error}"))? {
            let offset = start + row.position().map_or(0, |position| position.byte() as usize);
            let written = text.get(offset..).unwrap_or_default().trim_start_matches(['\r', '\n']);
            let place = Place::of(written, text);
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
            let filled =
                || self.values.iter().filter_map(|(column, kind)| Some((cell(&row, Some(*column))?, *kind)));
            // The host beside a URL only describes it, as does the name beside a hash.
            let exact = filled().any(|(_, kind)| matches!(kind, Some(Kind::Url | Kind::Hash)));
            for (value, kind) in
                filled().filter(|(_, kind)| !exact || matches!(kind, Some(Kind::Url | Kind::Hash)))
            {
                sink(place, self.entry(&row, value, kind));
            }
            if filled().next().is_none() {
                sink(place, Err(Skip::Invalid("the row has no indicator".into())));
            }
        }
        Ok(())
    }

    fn entry<'row>(
        &self,
        row: &StringRecord,
        value: &'row str,
        kind: Option<Kind>,
    ) -> Result<Entry<'row>, Skip> {
        let kind = match (kind, cell(row, self.kind)) {
            // A column of hosts holds addresses too.
            (Some(Kind::Domain), _) | (None, None) => None,
            (None, Some(name)) if plain(name) == "ipport" => Some(Kind::Url),
            (None, Some(name)) => Some(kind_named(name).ok_or_else(|| Skip::unsupported("type", name))?),
            (kind, _) => kind,
        };
        let severity = cell(row, self.severity).map(|name| match &*plain(name) {
            "low" | "info" | "informational" => Ok(Severity::Low),
            "medium" | "moderate" => Ok(Severity::Medium),
            "high" => Ok(Severity::High),
            "critical" => Ok(Severity::Critical),
            _ => Err(Skip::invalid(name, "severity; write low, medium, high or critical")),
        });
        let action = cell(row, self.action).map(|name| match &*plain(name) {
            "allow" => Ok(Action::Allow),
            "alert" | "warn" => Ok(Action::Alert),
            "hold" => Ok(Action::Hold),
            "deny" | "block" => Ok(Action::Deny),
            _ => Err(Skip::invalid(name, "action; write allow, alert, hold or deny")),
        });
        let entry = Entry::new(kind, value);
        Ok(Entry {
            severity: severity.transpose()?.unwrap_or(entry.severity),
            action: action.transpose()?,
            period: period(cell(row, self.from), cell(row, self.until))?,
            ..entry
        })
    }
}

fn cell(row: &StringRecord, column: Option<usize>) -> Option<&str> {
    row.get(column?).map(str::trim).filter(|cell| !cell.is_empty())
}

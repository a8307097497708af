//! What the columns of a table mean, by their names, and the entries in one of its rows.

use csv::StringRecord;
use wardpost_sdk::{Action, Severity};

use super::entry::{Entry, Location, Sink, SkipReason};
use super::names::{kind_named, normalize_name};
use super::time::period;
use crate::indicator::Kind;

const VALUE: [&str; 6] = ["indicator", "indicators", "value", "ioc", "iocvalue", "indicatorvalue"];

/// The position of each known column in a table.
pub(super) struct Columns {
    /// The columns that hold indicators, and of what kind if their names say so.
    values: Vec<(usize, Option<Kind>)>,
    kind: Option<usize>,
    severity: Option<usize>,
    action: Option<usize>,
    from: Option<usize>,
    until: Option<usize>,
}

impl Columns {
    /// None if no column holds indicators.
    pub(super) fn named(names: &StringRecord) -> Option<Self> {
        let column = |known: &[&str]| names.iter().position(|name| known.contains(&&*normalize_name(name)));
        let typed =
            names.iter().enumerate().filter_map(|(column, name)| Some((column, Some(kind_named(name)?))));
        let values: Vec<_> = column(&VALUE).map_or_else(|| typed.collect(), |column| vec![(column, None)]);
        (!values.is_empty()).then(|| Self {
            values,
            kind: column(&["type", "kind", "indicatortype", "ioctype"]),
            severity: column(&["severity", "level", "threatlevel", "risk", "priority"]),
            action: column(&["action"]),
            from: column(&["validfrom"]),
            until: column(&["validuntil", "expires", "expiry", "expiration"]),
        })
    }

    /// How many columns have a meaning.
    pub(super) fn known(&self) -> usize {
        self.values.len()
            + [self.kind, self.severity, self.action, self.from, self.until].iter().flatten().count()
    }

    pub(super) fn read(&self, row: &StringRecord, place: Location, sink: &mut Sink) {
        let filled =
            || self.values.iter().filter_map(|(column, kind)| Some((cell(row, Some(*column))?, *kind)));
        // The host beside a URL only describes it, as does the name beside a hash.
        let exact = filled().any(|(_, kind)| matches!(kind, Some(Kind::Url | Kind::Hash)));
        for (value, kind) in
            filled().filter(|(_, kind)| !exact || matches!(kind, Some(Kind::Url | Kind::Hash)))
        {
            sink(place, self.entry(row, value, kind));
        }
        if filled().next().is_none() {
            sink(place, Err(SkipReason::Invalid("the row has no indicator".into())));
        }
    }

    fn entry<'row>(
        &self,
        row: &StringRecord,
        value: &'row str,
        kind: Option<Kind>,
    ) -> Result<Entry<'row>, SkipReason> {
        let kind = match (kind, cell(row, self.kind)) {
            // A column of hosts holds addresses too.
            (Some(Kind::Domain), _) | (None, None) => None,
            (None, Some(name)) if normalize_name(name) == "ipport" => Some(Kind::Ip),
            (None, Some(name)) => {
                Some(kind_named(name).ok_or_else(|| SkipReason::unsupported("type", name))?)
            }
            (kind, _) => kind,
        };
        let severity = cell(row, self.severity).map(|name| match &*normalize_name(name) {
            "low" | "info" | "informational" => Ok(Severity::Low),
            "medium" | "moderate" => Ok(Severity::Medium),
            "high" => Ok(Severity::High),
            "critical" => Ok(Severity::Critical),
            _ => Err(SkipReason::invalid(name, "severity; write low, medium, high or critical")),
        });
        let action = cell(row, self.action).map(|name| match &*normalize_name(name) {
            "allow" => Ok(Action::Allow),
            "alert" | "warn" => Ok(Action::Alert),
            "hold" => Ok(Action::Hold),
            "deny" | "block" => Ok(Action::Deny),
            _ => Err(SkipReason::invalid(name, "action; write allow, alert, hold or deny")),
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
    let cell = row.get(column?)?;
    // A spreadsheet takes the quotes of `a, "b"` for text, and saves them as part of the cell.
    let unquoted = cell.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"'));
    Some(unquoted.filter(|text| !text.contains('"')).unwrap_or(cell).trim()).filter(|cell| !cell.is_empty())
}

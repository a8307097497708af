//! Records as a table for people, a line each.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;
use wardpost_model::{PlanCounts, abridged};

use crate::failure::Failure;

const HEADINGS: [&str; 6] = ["TIME", "KIND", "VERDICT", "AGENT", "TOOL", "WHY"];
/// An agent chooses the tool's name, and a long one must not push the other rows off the screen.
const NAME_CHARACTERS: usize = 48;
/// Enough for a reload's error. `--json` has the rest.
const WHY_CHARACTERS: usize = 200;

/// The fields that the table shows, of a record of any kind.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    time: Timestamp,
    kind: String,
    verdict: String,
    agent: String,
    tool: String,
    reason: Option<String>,
    plugin: Option<String>,
    rule: Option<String>,
    alerts: Vec<Alert>,
    accepted: Option<bool>,
    generation: u64,
    error: Option<String>,
    rollback: bool,
    action: Option<String>,
    plugins: Vec<Answer>,
    allocator: String,
    optimal: bool,
    counts: Option<PlanCounts>,
}

#[derive(Deserialize)]
struct Answer {
    name: String,
    answer: String,
    rule: Option<String>,
    #[serde(default)]
    disagrees: bool,
}

#[derive(Deserialize)]
struct Alert {
    reason: String,
    plugin: String,
    rule: Option<String>,
}

impl Summary {
    fn why(&self) -> String {
        if let Some(PlanCounts { served, incidents, hard_stops, .. }) = self.counts {
            let optimal = if self.optimal { "optimal" } else { "not optimal" };
            let stops = if hard_stops > 0 { format!("; hard stops: {hard_stops}") } else { String::new() };
            return format!("{served} of {incidents} supplied ({}: {optimal}){stops}", self.allocator);
        }
        let alert = |alert: &Alert| {
            format!("alert: {}", cause(&alert.reason, Some(&alert.plugin), alert.rule.as_deref()))
        };
        let causes = match (&self.reason, self.accepted) {
            (Some(reason), _) => vec![cause(reason, self.plugin.as_deref(), self.rule.as_deref())],
            (None, Some(true)) if self.rollback => {
                vec![format!("generation {} is live, by rollback", self.generation)]
            }
            (None, Some(true)) => vec![format!("generation {} is live", self.generation)],
            (None, Some(false)) => vec![format!("refused: {}", self.error.as_deref().unwrap_or_default())],
            (None, None) => self.action.iter().cloned().chain(self.alerts.iter().map(alert)).collect(),
        };
        let shadows = self.plugins.iter().filter(|plugin| plugin.disagrees);
        let shadows =
            shadows.map(|it| format!("shadow: {}", cause(&it.answer, Some(&it.name), it.rule.as_deref())));
        shadows.chain(causes).collect::<Vec<_>>().join("; ")
    }
}

fn cause(reason: &str, plugin: Option<&str>, rule: Option<&str>) -> String {
    match (plugin, rule) {
        (Some(plugin), Some(rule)) => format!("{reason} ({plugin}: {rule})"),
        (Some(plugin), None) => format!("{reason} ({plugin})"),
        (None, _) => reason.to_owned(),
    }
}

/// Its columns are as wide as the widest cell so far, so that it need not hold the whole log.
pub(super) struct Table {
    zone: TimeZone,
    headings: Option<[String; HEADINGS.len()]>,
    widths: [usize; HEADINGS.len()],
}

impl Table {
    pub(super) fn new() -> Self {
        Self { zone: TimeZone::system(), headings: Some(HEADINGS.map(String::from)), widths: [0; _] }
    }

    /// The lines for these records, after the headings if they are the first.
    pub(super) fn render(&mut self, records: &[String]) -> Result<String, Failure> {
        let mut rows = Vec::from_iter(self.headings.take());
        for record in records {
            let summary = serde_json::from_str(record).map_err(super::messages::unreadable)?;
            rows.push(self.cells(&summary));
        }
        for row in &rows {
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        let line = |row: &[String; _]| {
            let line: String =
                row.iter().zip(self.widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            format!("{}\n", line.trim_end())
        };
        Ok(rows.iter().map(line).collect())
    }

    fn cells(&self, summary: &Summary) -> [String; HEADINGS.len()] {
        [
            self.zone.to_datetime(summary.time).strftime("%F %T").to_string(),
            abridged(&summary.kind, NAME_CHARACTERS),
            abridged(&summary.verdict, NAME_CHARACTERS),
            abridged(&summary.agent, NAME_CHARACTERS),
            abridged(&summary.tool, NAME_CHARACTERS),
            abridged(&summary.why(), WHY_CHARACTERS),
        ]
    }
}

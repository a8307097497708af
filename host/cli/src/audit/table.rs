//! Records as a table for people, a line each.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use wardpost_model::{Alert, AuditRecord, Event, Judged, PlanCounts, RecordHeader, Reload, abridged};

use crate::failure::Failure;

const HEADINGS: [&str; 6] = ["TIME", "KIND", "VERDICT", "AGENT", "TOOL", "WHY"];
/// An agent chooses the tool's name, and a long one must not push the other rows off the screen.
const NAME_CHARACTERS: usize = 48;
/// Room for a `sub` that is a UUID, and a name after it.
const CALLER_CHARACTERS: usize = 96;
/// Enough for a reload's error. `--json` has the rest.
const WHY_CHARACTERS: usize = 200;

/// Who called, and for whom.
fn caller(Judged { agent, person, .. }: &Judged) -> String {
    let Some(person) = person else { return abridged(agent, NAME_CHARACTERS) };
    let worker = if person.id() == *agent { String::new() } else { format!("{agent} for ") };
    abridged(&format!("{worker}{person}"), CALLER_CHARACTERS)
}

/// The last column: what came of an event, or why.
fn why(event: &Event) -> String {
    match event {
        Event::Call(judged) | Event::Result(judged) => causes(judged),
        Event::Reload(Reload { accepted: false, error, .. }) => {
            format!("refused: {}", error.as_deref().unwrap_or_default())
        }
        Event::Reload(Reload { generation, rollback: true, .. }) => {
            format!("generation {generation} is live, by rollback")
        }
        Event::Reload(Reload { generation, .. }) => format!("generation {generation} is live"),
        Event::Admin(admin) => admin.action.clone(),
        Event::Plan(plan) => {
            let PlanCounts { served, incidents, hard_stops, shipments, .. } = plan.counts;
            let outcome = match plan.optimal {
                _ if shipments == 0 => "nothing ships".into(),
                true => format!("{}: optimal", plan.allocator),
                false => format!("{}: not proved optimal", plan.allocator),
            };
            let stops = if hard_stops > 0 { format!("; hard stops: {hard_stops}") } else { String::new() };
            format!("{served} of {} supplied ({outcome}){stops}", incidents.saturating_add(hard_stops))
        }
    }
}

/// The disagreements of plugins in shadow mode, and then the decision's reason or else its alerts.
fn causes(Judged { decision, plugins, .. }: &Judged) -> String {
    let alert = |alert: &Alert| {
        format!("alert: {}", cause(&alert.reason, Some(&alert.plugin), alert.rule.as_deref()))
    };
    let causes = match &decision.reason {
        Some(reason) => vec![cause(reason, decision.plugin.as_deref(), decision.rule.as_deref())],
        None => decision.alerts.iter().map(alert).collect(),
    };
    let shadows = plugins.iter().filter(|plugin| plugin.disagrees);
    let shadows = shadows
        .map(|it| format!("shadow: {}", cause(it.answer.as_str(), Some(&it.name), it.rule.as_deref())));
    shadows.chain(causes).collect::<Vec<_>>().join("; ")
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
            rows.push(match serde_json::from_str(record) {
                Ok(AuditRecord { time, event, .. }) => {
                    self.cells(time, event.kind(), event.judged(), &why(&event))
                }
                Err(_) => {
                    let RecordHeader { time, kind } =
                        serde_json::from_str(record).map_err(super::messages::unreadable)?;
                    self.cells(time, &kind, None, "this release cannot read it; --json shows it")
                }
            });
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

    fn cells(
        &self,
        time: Timestamp,
        kind: &str,
        judged: Option<&Judged>,
        why: &str,
    ) -> [String; HEADINGS.len()] {
        let name = |field: fn(&Judged) -> &str| abridged(judged.map_or("", field), NAME_CHARACTERS);
        [
            self.zone.to_datetime(time).strftime("%F %T").to_string(),
            abridged(kind, NAME_CHARACTERS),
            name(|judged| judged.decision.verdict.as_str()),
            judged.map(caller).unwrap_or_default(),
            name(|judged| &judged.tool),
            abridged(why, WHY_CHARACTERS),
        ]
    }
}

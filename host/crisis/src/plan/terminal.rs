//! A plan as tables for a terminal.

use wardpost_model::abridged;

use super::formatting::{self, counted, grouped, measure, percent, words};
use super::headline::{self, Optimality};
use super::limits::Limit;
use super::{DepotTotal, DispatchPlan, IncidentPlan, ItemTotal, Status};
use crate::supplies::deliveries::UnmatchedRow;
use crate::verified::HardStop;

/// The most rows in a table, which is about a screen. The files have the rest.
const ROWS: usize = 30;
/// The width limit of a cell. A long name must not push the figures off the screen.
const CELL_CHARACTERS: usize = 36;
/// The width limit of the last column and of a notice, which displace nothing and may hold a few sentences.
const LAST_CHARACTERS: usize = 400;

impl DispatchPlan<'_> {
    /// The plan as the command prints it.
    pub fn table(&self) -> String {
        let mut text: String = self
            .summary()
            .iter()
            .chain(&self.notices)
            .map(|line| abridged(line, LAST_CHARACTERS) + "\n")
            .collect();
        text += &table(
            ["INCIDENT", "PLACE", "SEVERITY", ">PEOPLE", ">COVERED", "FLAGS"],
            self.incidents.iter().map(incident),
        );
        let items = self.items.iter().map(|total| item(total, self.totals.estimates > 0));
        text +=
            &table(["ITEM", ">NEED", ">STOCK", ">SHIPPED", ">COVERED", "UNIT", "SHORT FOR WANT OF"], items);
        if self.has_trucks() {
            text += &table(["DEPOT", ">KG", ">OF", ">M³", ">OF", "LIMIT"], self.depots.iter().map(depot));
        }
        let unmatched = self.delivered.map_or(&[][..], |account| &account.unmatched);
        text +=
            &table(["UNMATCHED DELIVERY", ">ROW", "PLACE", "ITEM", "WHY"], unmatched.iter().map(delivery));
        text += &table(["NOTES"], self.notes.iter().map(|note| [note.clone()]));
        text + &table(["HARD STOP", "PLACE", "WHY"], self.rejected.iter().map(stop))
    }

    /// The first lines: who gets nothing and why, what ships, and what stays unmet.
    fn summary(&self) -> Vec<String> {
        let totals = &self.totals;
        let supplied = format!(
            "{} of {} supplied",
            grouped(totals.served as u64),
            counted(totals.incidents, "incident")
        );
        let mut lines: Vec<_> = self.nothing_ships.iter().chain(&self.warnings).cloned().collect();
        if self.nothing_ships.is_none() {
            let (verdict, advice) = match headline::optimality(self) {
                Some(Optimality { label, advice }) => (format!(" The plan is {label}."), advice),
                None => (String::new(), None),
            };
            lines.push(format!(
                "{supplied} for {} in {}, by {}.{verdict}",
                counted(self.days as usize, "day"),
                counted(self.shipments.len(), "shipment"),
                abridged(self.allocator, LAST_CHARACTERS / 2),
            ));
            lines.extend(advice);
        }
        if totals.needs > 0 {
            lines.push(format!(
                "Needs left with nothing: {} of {}. Weighted coverage: {}{}. Transport: {} unit-km.",
                grouped(totals.needs_unserved as u64),
                grouped(totals.needs as u64),
                percent(totals.weighted_coverage),
                if totals.estimates > 0 { ", with estimates" } else { "" },
                grouped(totals.unit_km),
            ));
        }
        lines.extend(self.changes.as_ref().map(|changes| changes.summary.clone()));
        lines
    }
}

fn coverage(share: Option<f64>, is_estimate: bool) -> String {
    percent(share) + if is_estimate && share.is_some() { " est." } else { "" }
}

fn incident(incident: &IncidentPlan<'_>) -> [String; 6] {
    let mut flags = formatting::flags(&incident.flags);
    flags.extend((incident.status == Status::AlreadySupplied).then(|| words(incident.status)));
    let is_held_up = incident.items.iter().any(|share| share.limit == Some(Limit::Transport));
    flags.extend(is_held_up.then(|| "short of transport".into()));
    flags.extend(incident.unstocked.iter().map(|need| format!("no {} stock", words(need))));
    let mark = if incident.is_estimate() { "~" } else { "" };
    [
        incident.id.into(),
        incident.place.into(),
        formatting::severity(incident.severity),
        incident.planned_for.map_or_else(|| "?".into(), |people| format!("{mark}{}", grouped(people))),
        coverage(incident.coverage, incident.is_estimate()),
        flags.join(", "),
    ]
}

fn item(ItemTotal { share, stock, unit, short, .. }: &ItemTotal<'_>, has_estimates: bool) -> [String; 7] {
    let [need, stock, shipped] = [share.need, *stock, share.shipped].map(grouped);
    let short: Vec<_> =
        short.iter().map(|(limit, units)| format!("{} ({})", limit.wanted(), grouped(*units))).collect();
    let covered = coverage(share.coverage, has_estimates);
    [share.item.into(), need, stock, shipped, covered, unit.unwrap_or_default().into(), short.join(", ")]
}

fn depot(DepotTotal { depot, load, capacity, is_transport_limited, .. }: &DepotTotal<'_>) -> [String; 6] {
    let [kg, m3] = [load.kg, load.m3].map(|amount| amount.map_or_else(|| "?".into(), measure));
    let [most_kg, most_m3] =
        [capacity.kg, capacity.m3].map(|most| most.map_or_else(|| "any".into(), measure));
    [(*depot).into(), kg, most_kg, m3, most_m3, if *is_transport_limited { "transport" } else { "" }.into()]
}

fn delivery(row: &UnmatchedRow) -> [String; 5] {
    [row.file.clone(), row.row.to_string(), row.place.clone(), row.item.clone(), row.reason.clone()]
}

fn stop(stop: &HardStop) -> [String; 3] {
    [stop.id.clone(), stop.place.clone().unwrap_or_default(), format!("{}: {}", stop.reason, stop.message)]
}

/// Formats a table, or nothing if there are no rows. A heading that starts with `>` aligns its column to the right.
fn table<const N: usize>(headings: [&str; N], rows: impl ExactSizeIterator<Item = [String; N]>) -> String {
    let count = rows.len();
    if count == 0 {
        return String::new();
    }
    let max = |column| if column + 1 == N { LAST_CHARACTERS } else { CELL_CHARACTERS };
    let mut lines = vec![headings.map(|heading| heading.trim_start_matches('>').to_owned())];
    lines
        .extend(rows.take(ROWS).map(|row| std::array::from_fn(|column| abridged(&row[column], max(column)))));
    let widths: [usize; N] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].chars().count()).fold(0, usize::max)
    });

    let mut text = String::from("\n");
    for line in &lines {
        let cells = line.iter().zip(widths).zip(headings).map(|((cell, width), heading)| {
            if heading.starts_with('>') { format!("{cell:>width$}  ") } else { format!("{cell:width$}  ") }
        });
        text += cells.collect::<String>().trim_end();
        text.push('\n');
    }
    if count > ROWS {
        text += &format!("… and {} more in plan.html\n", grouped((count - ROWS) as u64));
    }
    text
}

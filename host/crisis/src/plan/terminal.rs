//! A plan as tables for a terminal.

use wardpost_model::abridged;

use super::formatting::{self, counted, grouped, percent};
use super::{DispatchPlan, IncidentPlan, ItemTotal};
use crate::verified::HardStop;

/// The most rows in a table, which is about a screen. The files have the rest.
const ROWS: usize = 30;
/// The width limit of a cell. A long name must not push the figures off the screen.
const CELL_CHARACTERS: usize = 36;
/// The width limit of the last column, which displaces nothing and may hold a sentence.
const LAST_CHARACTERS: usize = 160;

impl DispatchPlan<'_> {
    /// The plan as the command prints it.
    pub fn table(&self) -> String {
        let totals = &self.totals;
        let mut text = format!(
            "{} of {} supplied for {} in {}, by {}. The plan is {}.\n",
            grouped(totals.served as u64),
            counted(self.incidents.len(), "incident"),
            counted(self.days as usize, "day"),
            counted(self.shipments.len(), "shipment"),
            abridged(self.allocator, LAST_CHARACTERS),
            if self.optimal { "optimal" } else { "not optimal" },
        );
        if totals.needs > 0 {
            text += &format!(
                "Needs left with nothing: {} of {}. Weighted coverage: {}. Transport: {} unit-km.\n",
                grouped(totals.needs_unserved as u64),
                grouped(totals.needs as u64),
                percent(totals.weighted_coverage),
                grouped(totals.unit_km),
            );
        }
        text += &table(
            ["INCIDENT", "PLACE", "SEVERITY", ">PEOPLE", ">COVERED", "FLAGS"],
            self.incidents.iter().map(incident),
        );
        text +=
            &table(["ITEM", ">NEED", ">STOCK", ">SHIPPED", ">COVERED", "UNIT"], self.items.iter().map(item));
        text += &table(["NOTES"], self.notes.iter().map(|note| [note.clone()]));
        text + &table(["HARD STOP", "PLACE", "WHY"], self.rejected.iter().map(stop))
    }
}

fn incident(incident: &IncidentPlan<'_>) -> [String; 6] {
    [
        incident.id.into(),
        incident.place.into(),
        formatting::severity(incident.severity),
        incident.affected.map_or_else(|| "?".into(), grouped),
        percent(incident.coverage),
        formatting::flags(&incident.flags).join(", "),
    ]
}

fn item(ItemTotal { share, stock, unit, .. }: &ItemTotal<'_>) -> [String; 6] {
    let [need, stock, shipped] = [share.need, *stock, share.shipped].map(grouped);
    [share.item.into(), need, stock, shipped, percent(share.coverage), unit.unwrap_or_default().into()]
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

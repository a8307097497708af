//! Reads whether a road in the distance table is open.

use super::passability::Passability;
use crate::table::{Field, InputError, Quoted, Row, Table, yes_or_no};

const STATUS: Field = Field(
    "status road_status route_status access_status access accessibility passability estado estatus etat statut \
     estado_de_la_via etat_de_la_route #status",
);
/// Columns in which a yes means open.
const PASSABLE: Field =
    Field("passable is_passable open is_open road_open accessible usable transitable praticable");
/// Columns in which a yes means closed.
const CLOSED: Field = Field("closed is_closed road_closed blocked impassable cerrado cerrada ferme fermee");
/// Columns of free text, which may say anything.
const REMARKS: Field = Field(
    "remarks remark notes note comments comment condition conditions road_condition state details description info \
     situation update observaciones notas comentarios observations remarques commentaire commentaires",
);

/// The columns that say whether a row's road is open.
pub(super) struct StatusColumns {
    /// Each column of statuses, and whether a yes in it means closed. None where a yes would be unclear.
    statuses: Vec<(usize, Option<bool>)>,
    remarks: Vec<usize>,
}

impl StatusColumns {
    pub(super) fn of(table: &Table) -> Self {
        let kinds = [(STATUS, None), (PASSABLE, Some(false)), (CLOSED, Some(true))].into_iter();
        let statuses = kinds.flat_map(|(field, yes)| {
            table.header.find_all(field).into_iter().map(move |column| (column, yes))
        });
        Self { statuses: statuses.collect(), remarks: table.header.find_all(REMARKS) }
    }

    pub(super) fn contains(&self, column: usize) -> bool {
        self.statuses.iter().any(|(own, _)| *own == column) || self.remarks.contains(&column)
    }

    pub(super) fn is_closed(&self, row: Row<'_>) -> Result<bool, InputError> {
        let (mut is_closed, mut has_status) = (false, false);
        for &(column, yes) in &self.statuses {
            // Elsewhere `unknown` stands for an empty cell, but here it would open the road.
            let Some(text) = row.text(column).filter(|text| !matches!(*text, "-" | "–")) else { continue };
            has_status = true;
            is_closed |= match (yes.zip(yes_or_no(text)), Passability::of(text)) {
                (Some((means_closed, answer)), _) => means_closed == answer,
                (None, Passability::Open) => false,
                (None, reading) if reading.is_closure() => true,
                (None, _) => {
                    let message = format!("{} is not a known status; write open or closed", Quoted(text));
                    return Err(row.error(column, message));
                }
            };
        }
        let remarks = self.remarks.iter().filter_map(|&column| Some((column, row.text(column)?)));
        let remarks: Vec<_> = remarks.map(|(column, text)| (column, text, Passability::of(text))).collect();
        if is_closed || remarks.iter().any(|(.., reading)| *reading == Passability::Closed) {
            return Ok(true);
        }
        for (column, text, reading) in remarks {
            let advice = match reading {
                Passability::SomethingClosed if !has_status => "write open or closed in a column `status`",
                Passability::Unclear => "write \"road closed\" if it is, or else reword the remark",
                _ => continue,
            };
            let message = format!("{} leaves it unclear whether the road is closed; {advice}", Quoted(text));
            return Err(row.error(column, message));
        }
        Ok(false)
    }
}

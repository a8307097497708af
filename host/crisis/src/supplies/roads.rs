//! Reads whether a road in the distance table is open.

use crate::table::{Field, InputError, Quoted, Row, Table, folded, yes_or_no};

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
const REMARKS: Field =
    Field("remarks remark notes note comments comment condition road_condition state observaciones");

const CLOSED_WORDS: &str = "closed closure blocked impassable unpassable inaccessible unusable cut severed destroyed \
     collapsed washed flooded shut cerrado cerrada bloqueado bloqueada cortado cortada intransitable inaccesible ferme \
     fermee bloque bloquee coupe coupee barree impraticable sarado fechado fechada gesperrt";
const OPEN_WORDS: &str = "open opened reopened passable accessible usable clear cleared ok good normal operational \
     abierto abierta transitable habilitado habilitada ouvert ouverte praticable bukas aberto aberta offen";
const NEGATIONS: &str = "not no non pas hindi";
/// Words that leave it unclear whether a truck gets through.
const HEDGES: &str = "partly partially partial parcialmente partiellement was formerly previously maybe only";

/// Whether `text` says that a road is closed or that it is open. None if it says neither, or both.
pub(super) fn says_closed(text: &str) -> Option<bool> {
    let text = folded(text);
    let has = |known: &str| text.split(' ').any(|word| known.split_whitespace().any(|known| known == word));
    let is_negated = |known: &str| {
        let mut pairs = text.split(' ').zip(text.split(' ').skip(1));
        pairs.any(|(one, next)| {
            NEGATIONS.split(' ').any(|it| it == one) && known.split_whitespace().any(|it| it == next)
        })
    };
    let is_closed =
        has(CLOSED_WORDS) && !is_negated(CLOSED_WORDS) || is_negated(OPEN_WORDS) || text == "no access";
    let is_open = has(OPEN_WORDS) && !is_negated(OPEN_WORDS) || is_negated(CLOSED_WORDS);
    (is_closed != is_open && !has(HEDGES)).then_some(is_closed)
}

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
        let mut is_closed =
            self.remarks.iter().any(|column| row.text(*column).and_then(says_closed) == Some(true));
        for &(column, yes) in &self.statuses {
            // Elsewhere `unknown` stands for an empty cell, but here it would open the road.
            let Some(text) = row.text(column).filter(|text| !matches!(*text, "-" | "–")) else { continue };
            let answered = yes.zip(yes_or_no(text)).map(|(means_closed, answer)| means_closed == answer);
            is_closed |= answered.or_else(|| says_closed(text)).ok_or_else(|| {
                row.error(column, format!("{} is not a known status; write open or closed", Quoted(text)))
            })?;
        }
        Ok(is_closed)
    }
}

//! Reads what the officer confirms, corrects, adds or strikes out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::as_written::{self, AsWritten};
use super::head_counts::{HeadCountColumns, is_head_count};
use super::override_place::{PLACE_FIELDS, PlaceColumns};
use super::override_words as words;
use crate::gazetteer::fold;
use crate::table::{Field, Header, InputError, Quoted, Row, Table, TimeColumns, yes_or_no};
use crate::{Gazetteer, Hazard, Override, OverrideAction};

const ID: Field = Field("id incident_id");
const OFFICER: Field = Field(
    "officer officer_name by confirmed_by verified_by decided_by author oficial responsable agent #contact+name",
);
const ACTION: Field =
    Field("action decision verdict status confirmed confirm accion confirmado confirme #status");
/// Headings that are the action only if their cells are actions.
const STATUS: Field = Field("estado statut etat");
const HAZARD: Field = Field(
    "type incident_type disaster_type hazard disaster event_type type_of_disaster tipo_de_desastre tipo_de_evento \
     type_de_catastrophe type_d_alea #crisis+type #event+type",
);
/// Headings that are the type only if their cells are hazards.
const KIND: Field = Field("tipo desastre evento amenaza catastrophe alea evenement");
const SEVERITY: Field = Field(
    "severity priority urgency severidad gravedad prioridad urgencia severite gravite priorite urgence #severity",
);
const NEEDS: Field = Field("needs need necesidades besoins #need");
const NOTE: Field = Field(
    "note notes comment comments remarks reason nota notas comentario comentarios observaciones commentaire \
     commentaires remarques observations #description",
);
/// The column that marks a plan's own `overrides.csv`.
const QUESTION: Field = Field("question");
const AS_WRITTEN: Field = Field("as_written");
/// The columns of that file that the officer does not fill in.
const EXPLANATIONS: Field = Field("question planned_for report as_written");

/// How many of a row's cells are read as words to tell whether it is the header.
const RANKED_COLUMNS: usize = 100;

/// Reads every `--overrides` file, in the order given.
pub fn override_files(
    paths: &[PathBuf],
    gazetteer: &Gazetteer,
    default_officer: &str,
) -> Result<Vec<Override>, InputError> {
    let mut all = Vec::new();
    for (file, path) in paths.iter().enumerate() {
        let file_name = (paths.len() > 1).then(|| path.display().to_string());
        let rows = overrides(path, gazetteer, default_officer)?;
        all.extend(rows.into_iter().map(|row| Override { file, file_name: file_name.clone(), ..row }));
    }
    Ok(all)
}

/// Reads one `--overrides` file. A row that names no officer is attributed to `default_officer`.
pub fn overrides(
    path: &Path,
    gazetteer: &Gazetteer,
    default_officer: &str,
) -> Result<Vec<Override>, InputError> {
    let table = Table::read(path, &rank)?;
    let columns = Columns::of(&table)?;
    if columns.question.is_some() && columns.as_written.is_none() {
        tracing::warn!(
            "{}: it has no column `as_written`, so a changed type, division or coordinate counts only in a row with an answer",
            table.origin
        );
    }
    let (mut overrides, mut seen) = (Vec::new(), HashMap::<_, Vec<(Hazard, usize)>>::new());
    for row in table.rows().filter(|row| !row.is_total(&[Some(columns.label)])) {
        let read = if columns.lacks_answer(row) {
            let Some(edited) = columns.read_if_edited(row, gazetteer, default_officer) else { continue };
            edited
        } else {
            columns.read(row, gazetteer, default_officer)?
        };
        let (incident, hazard) = match (&read.id, &read.place.found) {
            (Some(id), _) => (id.clone(), Hazard::Unknown),
            (None, Some(place)) => (fold(&place.address()), read.hazard),
            (None, None) => return Err(row.error(columns.label, read.place.fault.unwrap_or_default())),
        };
        let there = seen.entry(incident).or_default();
        if let Some((_, earlier)) = there.iter().find(|(other, _)| other.may_be(hazard)) {
            let message = format!("row {earlier} is about the same incident; keep one of them");
            return Err(row.error(columns.label, message));
        }
        there.push((hazard, read.row));
        overrides.push(read);
    }
    Ok(overrides)
}

fn rank(header: &Header) -> u8 {
    let has_place = PLACE_FIELDS.iter().any(|field| header.has(*field));
    let has_ruling = || {
        [OFFICER, ACTION, HAZARD, SEVERITY].iter().any(|field| header.has(*field))
            || (0..header.width().min(RANKED_COLUMNS)).any(|column| is_head_count(header.label(column)))
    };
    if has_place { 1 + u8::from(has_ruling()) } else { u8::from(header.has(ID) && has_ruling()) }
}

struct Columns {
    /// The column that a message about a whole row names.
    label: usize,
    id: Option<usize>,
    place: PlaceColumns,
    officer: Option<usize>,
    action: Option<usize>,
    hazard: Option<usize>,
    severity: Option<usize>,
    needs: Option<usize>,
    note: Option<usize>,
    counts: HeadCountColumns,
    times: TimeColumns,
    /// In a plan's own file, the column of questions.
    question: Option<usize>,
    as_written: Option<usize>,
    /// The columns that the officer fills in, which leaves out those that a plan wrote.
    officers_own: Vec<usize>,
}

impl Columns {
    fn of(table: &Table) -> Result<Self, InputError> {
        let column = |field| table.column(field);
        let holding = |field, test: fn(&str) -> bool| {
            table.header.find_all(field).into_iter().find(|column| table.mostly(*column, test))
        };
        let (id, place, question) = (column(ID)?, PlaceColumns::of(table)?, column(QUESTION)?);
        let label = place.first().or(id).ok_or_else(|| table.missing_error("a column called `place`"))?;
        let hazard = column(HAZARD)?.or_else(|| holding(KIND, |text| words::hazard(text).is_ok()));
        let mut written = Vec::new();
        if question.is_some() {
            written
                .extend(place.columns().chain(id).chain(hazard).chain(table.header.find_all(EXPLANATIONS)));
        }
        Ok(Self {
            label,
            id,
            place,
            officer: column(OFFICER)?,
            action: column(ACTION)?.or_else(|| holding(STATUS, |text| words::action(text).is_some())),
            hazard,
            severity: column(SEVERITY)?,
            needs: column(NEEDS)?,
            note: column(NOTE)?,
            counts: head_counts(table)?,
            times: TimeColumns::of(table)?,
            question,
            as_written: column(AS_WRITTEN)?,
            officers_own: (0..table.header.width())
                .filter(|column| !written.contains(column))
                .filter(|column| question.is_none() || !table.header.name(*column).is_empty())
                .collect(),
        })
    }

    fn written(&self, row: Row<'_>) -> Option<AsWritten> {
        AsWritten::parse(row.text(self.as_written)?)
    }

    /// Whether it is a plan's question with no action and no figure. A note is no answer, since it may say anything.
    fn lacks_answer(&self, row: Row<'_>) -> bool {
        let is_asked = self.question.or(self.as_written).is_some()
            && row.text(self.id).or(row.text(self.question)).is_some();
        let mut answers =
            [self.action, self.severity, self.needs].into_iter().flatten().chain(self.counts.all());
        is_asked && answers.all(|column| row.value(column).is_none())
    }

    /// Reads a row that lacks an answer, if the officer has changed its place or its type.
    fn read_if_edited(&self, row: Row<'_>, gazetteer: &Gazetteer, default_officer: &str) -> Option<Override> {
        // A spreadsheet may have garbled a row that nobody touched, and that must not stop the others.
        let read = self.read(row, gazetteer, default_officer);
        let read = read
            .inspect_err(|error| tracing::warn!("{error}. The row has no answer, and changes nothing"))
            .ok()?;
        let is_edited = match self.written(row) {
            Some(_) => !(read.is_place_unedited && read.is_type_unedited),
            None => read.id.as_ref().is_some_and(|id| as_written::differs_from_id(id, &read.place)),
        };
        if let Some(column) = row.first_filled(&self.officers_own).filter(|_| !is_edited) {
            tracing::warn!(
                "{}: this alone is no answer, so the row changes nothing; write confirm or reject under `action`",
                row.cell(column)
            );
        }
        is_edited.then_some(read)
    }

    fn read(
        &self,
        row: Row<'_>,
        gazetteer: &Gazetteer,
        default_officer: &str,
    ) -> Result<Override, InputError> {
        let written = self.written(row);
        let place = self.place.read(row, gazetteer, written.as_ref())?;
        let hazard = row.parsed(self.hazard, |_, text| words::hazard(text))?.unwrap_or(Hazard::Unknown);
        let is_planned = |id: &&str| self.question.is_some() || place.name.is_none() || is_incident_id(id);
        let count = |columns: &[usize]| row.count(row.first_filled(columns));
        Ok(Override {
            file: 0,
            file_name: None,
            row: row.number(),
            id: row.value(self.id).filter(is_planned).map(str::to_lowercase),
            is_place_unedited: written.as_ref().is_some_and(|it| it.has_place(&place)),
            is_type_unedited: written.as_ref().is_some_and(|it| it.has_hazard(hazard)),
            officer: row.value(self.officer).unwrap_or(default_officer).to_owned(),
            place,
            hazard,
            action: self.action(row)?,
            time: self.times.read(row)?,
            severity: row.parsed(self.severity, |_, text| words::severity(text))?,
            deaths: count(&self.counts.deaths)?,
            injured: count(&self.counts.injured)?,
            affected: count(&self.counts.people)?,
            households: count(&self.counts.households)?,
            needs: row.parsed(self.needs, |_, text| words::needs(text))?,
            note: row.text(self.note).map(str::to_owned),
            combined: OnceLock::new(),
        })
    }

    fn action(&self, row: Row<'_>) -> Result<OverrideAction, InputError> {
        if let Some((column, text)) = self.action.zip(row.text(self.action)) {
            return words::action(text)
                .ok_or_else(|| row.error(column, "it must be confirm, correct, add or reject"));
        }
        // With no action a row confirms, so a denial under a misspelt heading would do the opposite.
        match self.officers_own.iter().find(|column| row.text(**column).is_some_and(words::is_denial)) {
            Some(column) => Err(row
                .error(*column, "it rejects, and the row has no action; put it in a column called `action`")),
            None => Ok(OverrideAction::Confirm),
        }
    }
}

/// Whether an id is one that the planner gives, such as `flood-sylhet-3fa2`, and not a list's own number.
fn is_incident_id(id: &str) -> bool {
    let id = id.to_lowercase();
    let mut parts = id.split('-');
    let is_kind =
        |word: &str| matches!(word, "no" | "too") || serde_json::from_value::<Hazard>(word.into()).is_ok();
    parts.next().is_some_and(is_kind) && parts.count() >= 2
}

/// Finds the counts, and warns if the only people counted are not those in need.
fn head_counts(table: &Table) -> Result<HeadCountColumns, InputError> {
    // Under a usual heading, a cell that is no number is an error. Under a longer one it shows that this is no count.
    let has_digits = |text: &str| text.contains(char::is_numeric);
    let is_question = |column| table.mostly(column, |text| yes_or_no(text).is_some());
    let is_count = |column, is_usual| is_usual && !is_question(column) || table.mostly(column, has_digits);
    let counts = HeadCountColumns::of(table, is_count);
    table.check_distinct(&counts.all().collect::<Vec<_>>())?;
    if let Some(column) =
        counts.unread.first().filter(|_| counts.people.is_empty() && counts.households.is_empty())
    {
        tracing::warn!(
            "{}: the column {} is not read as the people in need; if it counts them all, call it `affected`",
            table.origin,
            Quoted(table.header.name(*column))
        );
    }
    Ok(counts)
}

//! Finds the columns that hold a report's own words: a title, and a description or several.

use super::report_fields::{TEXT, TITLE, is_form_export, is_serial, is_wording};
use crate::table::{Field, Header, InputError, Label, MAX_ALTERNATIVES, Row, Table};

const TITLES: &str = "title headline subject titulo titular asunto titre objet";
const SUBJECTS: &str = "incident* report* post event* evenement rapport short brief";
const DESCRIPTIONS: &str = "descri* decri* narrative situation situacion happened paso ocurrio sucedio passe \
    comment comments comentario* commentaire* observation* observacion* remarks remarque* details detalle* summary \
    resumen resume relato message mensaje notes notas";
/// What else a form may ask to have described.
const OTHER_SUBJECTS: &str = "contact* location address direccion ubicacion lieu adresse photo* foto* image* media id \
    url type tipo name code family familiar familiale marital";

/// A form's answer of this many words is a description, whatever the question. Names and choices are shorter.
const PROSE_WORDS: usize = 5;

pub(super) fn is_description(label: &Label) -> bool {
    let words = &label.question;
    let is_usual =
        || words.others(&[TEXT.0]) == 0 && words.has(TEXT.0) && label.group.iter().next().is_some();
    (words.has(DESCRIPTIONS) || is_usual()) && !words.has(OTHER_SUBJECTS) && !label.is_of_account()
}

/// Whether a cell is long enough to be a sentence.
pub(super) fn is_prose(text: &str) -> bool {
    text.split_whitespace().nth(PROSE_WORDS - 1).is_some()
}

pub(super) fn is_title(label: &Label) -> bool {
    label.question.has(TITLES) && label.question.others(&[TITLES, SUBJECTS]) == 0
}

/// Whether a header has one of the usual names for the text.
pub(super) fn has_usual_name(header: &Header) -> bool {
    header.has(TEXT) || header.has(TITLE)
}

pub(super) struct TextColumns {
    titles: Vec<usize>,
    descriptions: Vec<usize>,
    /// Whether the descriptions answer different questions. Otherwise they are alternatives, and one is read.
    are_joined: bool,
}

impl TextColumns {
    /// The columns of one name.
    pub(super) fn named(table: &Table, field: Field<'_>) -> Result<Self, InputError> {
        let mut descriptions = table.header.find(field);
        descriptions.truncate(MAX_ALTERNATIVES);
        table.check_distinct(&descriptions)?;
        Ok(Self { titles: Vec::new(), descriptions, are_joined: false })
    }

    /// The columns that are called as text is, and do not merely number the reports. `is_taken` tells those that
    /// are read as something else.
    pub(super) fn guessed(table: &Table, is_taken: &dyn Fn(usize) -> bool) -> Result<Self, InputError> {
        let (header, is_form) = (&table.header, is_form_export(&table.header));
        // KoboToolbox keeps its own records, `_notes` among them, under names like this.
        let is_internal = |column: usize| is_form && header.name(column).starts_with('_');
        let holds_words = |column: &usize| {
            let count = table.sample(*column).count();
            !is_internal(*column) && 2 * table.sample(*column).filter(|it| is_serial(it)).count() <= count
        };
        let worded = || {
            let columns = (0..header.width()).filter(|column| table.mostly(*column, is_wording));
            columns.filter(holds_words).filter(|column| !is_taken(*column))
        };
        let mut titles: Vec<_> = header.find_all(TITLE).into_iter().filter(holds_words).collect();
        titles.extend(worded().filter(|column| is_title(header.label(*column))));
        let mut descriptions: Vec<_> = header.find_all(TEXT).into_iter().filter(holds_words).collect();
        if is_form || descriptions.is_empty() {
            descriptions.extend(worded().filter(|column| is_description(header.label(*column))));
        }
        if is_form {
            descriptions.extend(worded().filter(|column| {
                table.mostly(*column, is_prose)
                    && !header.label(*column).question.has(OTHER_SUBJECTS)
                    && !titles.contains(column)
            }));
            descriptions.sort_unstable();
            descriptions.dedup();
        }
        titles.truncate(MAX_ALTERNATIVES);
        descriptions.truncate(MAX_ALTERNATIVES);
        if !is_form {
            table.check_distinct(&descriptions)?;
        }
        Ok(Self { titles, descriptions, are_joined: is_form })
    }

    /// The likeliest of the columns, if there is any.
    pub(super) fn first(&self) -> Option<usize> {
        self.descriptions.first().or(self.titles.first()).copied()
    }

    /// The title and the description, each on its own line. A title that only repeats the start is left out.
    pub(super) fn read(&self, row: Row<'_>) -> String {
        let mut parts: Vec<_> = if self.are_joined {
            self.descriptions.iter().filter_map(|column| row.value(*column)).collect()
        } else {
            self.descriptions.iter().find_map(|column| row.text(*column)).into_iter().collect()
        };
        parts.dedup();
        let is_new = |title: &&str| {
            parts.first().is_none_or(|first| !first.starts_with(title.trim_end_matches(['.', '…'])))
        };
        let title = row.value(row.first_filled(&self.titles)).filter(is_new);
        title.into_iter().chain(parts).collect::<Vec<_>>().join("\n")
    }
}

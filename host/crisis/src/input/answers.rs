//! Puts a form's own columns into words: the kind of disaster, the numbers and the needs.
//!
//! The words join the report's text, so the guards, the rules, a model and the officer all read the same thing.

use std::collections::{BTreeSet, HashSet};

use super::head_counts::HeadCountColumns;
use super::report_fields::{is_form_export, is_wording, ticked};
use super::report_text::{is_description, is_prose, is_title};
use crate::table::{MAX_ALTERNATIVES, Row, Table, Words};
use crate::{Need, hazard_names};

const NEEDS: [(Need, &str); 5] = [
    (Need::Water, "water agua eau tubig wash"),
    (Need::Food, "food nutrition aliment* comida viveres nourriture vivres pagkain"),
    (
        Need::Shelter,
        "shelter* tent tents tarp* refugio* albergue* techo carpa* abri abris tente* bache* tirahan",
    ),
    (Need::Medical, "medic* medecin* health* salud sante soins gamot"),
    (Need::Rescue, "rescue rescate sauvetage"),
];
const WANTED: &str =
    "need needs needed required requested lacking necesi* requerid* besoin* kailangan pangangailangan";
const MET: &str = "met covered received provided delivered not no cubiert* recibid* couvert* recu* satisf*";
const DISASTERS: &str =
    "disaster* hazard* calamity desastre* amenaza* catastrophe* alea aleas sakuna kalamidad";
const EVENTS: &str =
    "incident* event* evenement* emergency emergencia urgence crisis crise shock choc sinistre";
const KINDS: &str = "type types kind nature category categories tags tipo clase categoria* categorie* uri";
/// Words by which a category tells of a need, as "Water shortage" does and "Water point" does not.
const LACKS: &str = "shortage* needed need needs lack trapped escasez falta atrapad* penurie* manque besoin*";

/// The longest cell that is repeated in place of a number, such as "about 1,200" or "50 to 100".
const FIGURE_BYTES: usize = 24;
/// How many of a cell's categories are read.
const MAX_CATEGORIES: usize = 16;

/// The needs that some words name.
pub(super) fn needs_in(words: &Words) -> BTreeSet<Need> {
    NEEDS.iter().filter(|(_, list)| words.has(list)).map(|(need, _)| *need).collect()
}

/// How a column's cell is read.
enum Reading {
    /// It names the disaster.
    Disaster,
    /// It lists categories, of which some may be a disaster or a need.
    Categories,
    /// It names the disaster only if it says nothing else, since it may be the name of a collection.
    Event,
    /// It lists needs.
    Needs,
    /// It says whether the disaster in its heading struck.
    IsDisaster(String),
    /// It says whether there are the needs in its heading.
    AreNeeded(BTreeSet<Need>),
}

fn is_hazard(word: &str) -> bool {
    !hazard_names::hazards(word).is_empty()
}

fn is_ticked(text: &str) -> bool {
    text.parse::<f64>().map_or_else(|_| ticked(text) == Some(true), |number| number > 0.0)
}

/// The words of a choice, without its number. In lower case they pass for no place's name.
fn phrase(words: &Words) -> String {
    let words = words.iter().filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()));
    words.collect::<Vec<_>>().join(" ")
}

fn reading(table: &Table, column: usize) -> Option<Reading> {
    let label = table.header.label(column);
    let (words, whole) = (label.question.and(&label.tag), label.whole());
    // "Describe the situation and the needs" is the text, in which "water" may be the flood.
    if is_title(label) || is_description(label) && table.mostly(column, is_prose) {
        return None;
    }
    let asks_kind = |words: &Words| {
        words.has(KINDS) && (words.has(DISASTERS) || words.has(EVENTS))
            || words.has(DISASTERS) && words.others(&[DISASTERS, "main primary principal"]) == 0
    };
    if !table.mostly(column, is_wording) {
        let needs = needs_in(&label.question);
        return if whole.has(WANTED) && !whole.has(MET) && !needs.is_empty() {
            Some(Reading::AreNeeded(needs))
        } else {
            let option = phrase(&label.question);
            (asks_kind(&label.group) && is_hazard(&option)).then_some(Reading::IsDisaster(option))
        };
    }
    let is_bare = |list| words.has(list) && words.others(&[KINDS, EVENTS]) == 0;
    let is_only_hazards = |text: &str| Words::of(text).iter().all(is_hazard);
    if words.has(WANTED) || label.group.has(WANTED) && words.has("priorit* first second third main top other")
    {
        (!words.has(MET)).then_some(Reading::Needs)
    } else if asks_kind(&words) {
        Some(Reading::Disaster)
    } else if is_bare(KINDS) {
        Some(Reading::Categories)
    } else {
        let is_event = is_bare(EVENTS) || is_form_export(&table.header) && !is_description(label);
        (is_event && table.mostly(column, is_only_hazards)).then_some(Reading::Event)
    }
}

pub(super) struct AnswerColumns {
    counts: HeadCountColumns,
    readings: Vec<(usize, Reading)>,
    /// Whether any is sure to be an answer. A `type` or a `category` may be anything.
    pub(super) is_form: bool,
}

impl AnswerColumns {
    pub(super) fn of(table: &Table, options: &HashSet<usize>) -> Self {
        let is_figure = |text: &str| text.len() <= FIGURE_BYTES && text.contains(|it: char| it.is_numeric());
        let counts = HeadCountColumns::of(table, |column, _| {
            !options.contains(&column) && table.mostly(column, is_figure)
        });
        let filled = (0..table.header.width()).filter(|column| table.sample(*column).next().is_some());
        let readings = filled.filter_map(|column| Some((column, reading(table, column)?)));
        let readings: Vec<_> = readings.take(MAX_ALTERNATIVES).collect();
        let is_form = counts.all().next().is_some()
            || readings.iter().any(|(_, reading)| !matches!(reading, Reading::Categories));
        Self { counts, readings, is_form }
    }

    /// Whether a column is read here.
    pub(super) fn has(&self, column: usize) -> bool {
        self.counts.all().chain(self.readings.iter().map(|(column, _)| *column)).any(|own| own == column)
    }

    /// `text`, and after it the row's answers in brackets.
    pub(super) fn added_to(&self, mut text: String, row: Row<'_>) -> String {
        let (mut sentences, mut needs) = (Vec::new(), BTreeSet::new());
        for (column, reading) in &self.readings {
            let Some(cell) = row.value(*column) else { continue };
            match reading {
                Reading::Disaster => sentences.push(phrase(&Words::of(cell))),
                Reading::Categories => {
                    let categories = cell.split([',', ';']).take(MAX_CATEGORIES).map(Words::of);
                    let telling = categories.filter(|words| words.has(LACKS) || is_hazard(&phrase(words)));
                    sentences.extend(telling.map(|words| phrase(&words)));
                }
                Reading::Event => sentences.extend(Some(phrase(&Words::of(cell))).filter(|it| is_hazard(it))),
                Reading::Needs => needs.extend(needs_in(&Words::of(cell))),
                Reading::IsDisaster(name) if is_ticked(cell) => sentences.push(name.clone()),
                Reading::AreNeeded(named) if is_ticked(cell) => needs.extend(named),
                Reading::IsDisaster(_) | Reading::AreNeeded(_) => {}
            }
        }
        let stated = |columns: &[usize], what| {
            columns.iter().find_map(|column| figure(row, *column)).map(|figure| format!("{figure} {what}"))
        };
        let in_need = stated(&self.counts.people, "people affected");
        sentences.extend(in_need.or_else(|| stated(&self.counts.households, "families affected")));
        sentences.extend(stated(&self.counts.deaths, "people dead"));
        sentences.extend(stated(&self.counts.injured, "people injured"));
        if !needs.is_empty() {
            let names: Vec<_> = needs.iter().map(|need| format!("{need:?}").to_lowercase()).collect();
            sentences.push(format!("need {}", names.join(", ")));
        }
        let mut seen = HashSet::new();
        sentences.retain(|sentence| !sentence.is_empty() && seen.insert(sentence.clone()));
        if sentences.is_empty() {
            return text;
        }
        // A denial or a forecast at the end of the text must not run on into the answers.
        if !text.is_empty() {
            text += if text.ends_with(['.', '!', '?']) { "\n" } else { ".\n" };
        }
        format!("{text}[{}.]", sentences.join(". "))
    }
}

/// A count above zero. One in loose words is left for the extractor, and a negative one is a form's "don't know".
fn figure(row: Row<'_>, column: usize) -> Option<String> {
    let cell = row.value(column)?;
    match row.count(Some(column)) {
        Ok(count) => count.filter(|count| *count > 0).map(|count| count.to_string()),
        Err(_) => {
            let is_loose =
                cell.len() <= FIGURE_BYTES && cell.contains(char::is_numeric) && !cell.starts_with('-');
            is_loose.then(|| cell.replace('_', " to ").replace('+', ""))
        }
    }
}

//! Finds the columns that date a table's rows: by their values, and among several by their headings.

use jiff::Timestamp;

use super::column::MAX_ALTERNATIVES;
use super::date::{self, Order};
use super::{Field, InputError, Label, Quoted, Row, Table, number};

const NOUNS: &str = "date time timestamp datetime ts epoch unix unixtime when day fecha hora dia cuando heure jour \
    quand horodatage horodateur datum petsa oras";
const QUALIFIERS: &str = "utc gmt local stamp iso ms dd mm yy yyyy aaaa jj hh";
const HAPPENED: &str = "incident* event* evenement* occur* ocurr* happen* onset disaster desastre catastrophe suceso \
    hecho* survenu* insidente";
const REPORTED: &str = "post posted pub publi* report* rapport signal* observ* assess* evalua* survey encuesta \
    enquete interview visit* collect*";
const ENTERED: &str = "creat* creacion submi* soumis* receiv* recib* recep* recu sent envio envoi added logged recorded *registr*";
const STARTED: &str = "start started starttime today inicio debut";
const LATER: &str = "updat* modif* edit* chang* actualiz* atualiz* maj mise last ultim* dernier* previous anterior \
    end endtime fin closed resolved approv* verif* valid* review* sync* *ander* *aktualis* *aggiorn* diperbarui \
    diubah *更新* *修改* *измен* *обновл* *تحديث* *تعديل*";
const UNRELATED: &str = "*birth* dob born nac nacimiento naissance nascimento nascita *geburt* *geboorte* \
    kapanganakan lahir kuzaliwa dogum *出生* *生年* *рожд* *ميلاد* *जन्म* expir* exp vencimiento caducidad peremption \
    due deadline next proxim* prochain* planned expected export* download* scraped retrieved joined";
/// Words that make a number under a heading with "date" or "time" in it something else.
const COUNTERS: &str = "id no num number count total code key phone tel days hours minutes seconds";
/// The words that, with no noun, still name a time.
const PARTICIPLES: &str = "published posted created reported received sent submitted updated modified";

/// The start of the year 2000. An earlier date beside a later one is likelier a birth than a disaster.
const OLD: i64 = 946_684_800;

/// What a heading says that its dates are, the most wanted first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    /// Only "date" or "time".
    Plain,
    Happened,
    Reported,
    /// When the row reached its database.
    Entered,
    /// When a form was opened.
    Started,
    Unknown,
    /// An edit or a review, which dates a row only if nothing else does.
    Later,
}

/// A column that may date the rows.
struct Candidate {
    column: usize,
    meaning: Meaning,
    /// Whether the heading says that it holds a time. Only then is a bare number one.
    names_time: bool,
    has_noun: bool,
}

impl Candidate {
    fn of(column: usize, label: &Label) -> Option<Self> {
        let (words, whole) = (label.question.and(&label.tag), label.whole());
        if whole.has(UNRELATED) || label.is_of_account() {
            return None;
        }
        let has_noun = words.has(NOUNS);
        let meanings = [
            (LATER, Meaning::Later),
            (REPORTED, Meaning::Reported),
            (ENTERED, Meaning::Entered),
            (HAPPENED, Meaning::Happened),
            (STARTED, Meaning::Started),
        ];
        let is_plain = has_noun && words.others(&[NOUNS, QUALIFIERS]) == 0;
        let meaning = match meanings.into_iter().find(|(list, _)| words.has(list)) {
            _ if is_plain => Meaning::Plain,
            Some((_, meaning)) => meaning,
            None => Meaning::Unknown,
        };
        let is_known = words.others(&[NOUNS, QUALIFIERS, HAPPENED, REPORTED, ENTERED, STARTED, LATER]) == 0;
        // "Reported to date" is a count.
        let is_count = words.has(COUNTERS) || words.has("to") && !words.starts_with(NOUNS);
        let names_time = !is_count
            && (is_known && (has_noun || words.has(PARTICIPLES))
                || words.starts_with("date fecha")
                || words.has("timestamp epoch unix"));
        Some(Self { column, meaning, names_time, has_noun: has_noun || words.has("at on") })
    }

    fn read(&self, text: &str) -> Option<Timestamp> {
        let is_allowed = match number::read(text) {
            // `received` may hold a Unix time, but 45,000 under it is a quantity.
            Some(_) => self.names_time && (self.has_noun || text.len() >= 10),
            None => self.names_time || date::is_evident(text),
        };
        let read = |order| date::read(text, order);
        is_allowed.then(|| read(Order::DayFirst).or_else(|| read(Order::MonthFirst)))?
    }

    /// Whether its heading promises dates, so that a value which is none is an error.
    fn promises_dates(&self, table: &Table) -> bool {
        let is_attempt = |text: &str| {
            text.contains(|letter: char| letter.is_ascii_digit()) && number::read(text).is_none()
        };
        let is_promised = match self.meaning {
            Meaning::Plain => table.mostly(self.column, |text| !date::is_weekday_or_day(text)),
            Meaning::Happened | Meaning::Reported | Meaning::Entered => table.mostly(self.column, is_attempt),
            _ => false,
        };
        self.names_time && is_promised && !table.mostly(self.column, date::is_clock)
    }
}

/// The columns that hold a table's times.
pub(crate) enum TimeColumns {
    Whole {
        /// A row's time is in the first of these that has one.
        columns: Vec<usize>,
        /// The time of day, if the first column has only the day.
        clock: Option<usize>,
    },
    /// Year, month and day, as ESUPS and EM-DAT have them.
    Parts([usize; 3]),
}

impl TimeColumns {
    /// Finds the columns. Unless the choice is obvious, it logs which was taken.
    pub(crate) fn of(table: &Table) -> Result<Self, InputError> {
        let filled = (0..table.header.width()).filter(|column| table.sample(*column).next().is_some());
        let all: Vec<_> =
            filled.filter_map(|column| Candidate::of(column, table.header.label(column))).collect();
        let has_clocks = |column| table.sample(column).any(date::has_time_of_day);
        let mut dated: Vec<_> =
            all.iter().filter(|it| table.mostly(it.column, |text| it.read(text).is_some())).collect();
        dated.sort_by_cached_key(|it| {
            let is_old = |text: &str| it.read(text).is_some_and(|time| time.as_second() < OLD);
            let is_unknown = it.meaning == Meaning::Unknown;
            (it.meaning, is_unknown && table.mostly(it.column, is_old), is_unknown || !has_clocks(it.column))
        });
        if dated.first().is_none_or(|best| best.meaning > Meaning::Entered) {
            let names = ["year start_year ano annee", "month start_month mes mois", "day start_day dia jour"];
            let [year, month, day] = names.map(|names| table.column(Field(names)));
            if let (Some(year), Some(month), Some(day)) = (year?, month?, day?) {
                return Ok(Self::Parts([year, month, day]));
            }
            // A `date` that cannot be read must not yield to a column that only might be the right one.
            let promised = all.iter().filter(|it| it.promises_dates(table)).min_by_key(|it| it.meaning);
            if let Some(promised) = promised {
                return Ok(Self::Whole { columns: vec![promised.column], clock: None });
            }
        }
        let Some((best, others)) = dated.split_first() else {
            return Ok(Self::Whole { columns: Vec::new(), clock: None });
        };
        let fallbacks = others.iter().filter(|it| it.meaning < Meaning::Unknown).take(MAX_ALTERNATIVES);
        let columns: Vec<_> = [best].into_iter().chain(fallbacks).map(|it| it.column).collect();
        table.check_distinct(&columns)?;
        let clocks = all.iter().filter(|it| {
            let is_beside = it.column == best.column + 1 && it.meaning != Meaning::Later;
            (it.meaning == Meaning::Plain || is_beside) && table.mostly(it.column, date::is_clock)
        });
        let clock = clocks.map(|it| it.column).min_by_key(|column| column.abs_diff(best.column));
        if best.meaning != Meaning::Plain || !others.is_empty() {
            let name = |column| Quoted(table.header.name(column));
            let fallback =
                columns.get(1).map(|next| format!(", or from {} where that has none", name(*next)));
            let (origin, name, fallback) = (&table.origin, name(best.column), fallback.unwrap_or_default());
            tracing::info!("{origin}: dates are read from the column {name}{fallback}");
        }
        Ok(Self::Whole { columns, clock: clock.filter(|_| !has_clocks(best.column)) })
    }

    pub(crate) fn read(&self, row: Row<'_>) -> Result<Option<Timestamp>, InputError> {
        match self {
            Self::Whole { columns, clock } => {
                let clocks = [*clock].into_iter().chain(std::iter::repeat(None));
                let times = columns.iter().zip(clocks).map(|(column, clock)| row.time(Some(*column), clock));
                let mut times = times.filter_map(Result::transpose);
                match times.next() {
                    Some(Err(error)) => times.find_map(Result::ok).map(Some).ok_or(error),
                    first => first.transpose(),
                }
            }
            Self::Parts(columns) => {
                let [year, month, day] = columns.map(|column| row.count(Some(column)));
                let (Some(year), Some(month), Some(day)) = (year?, month?, day?) else { return Ok(None) };
                let date = format!("{year:04}-{month:02}-{day:02}");
                let time = format!("{date}T00:00Z").parse();
                time.map(Some).map_err(|_| row.error(columns[2], format!("{date} is not a date")))
            }
        }
    }
}

//! Finds the numbers that count people or families, and whether those are dead, injured or in need.

use super::counted::{self, Counted, TollKind, is_noun, is_particle, toll_kind};
use super::numbers::{self, Amount, Quantity};
use super::vocabulary::Cue;
use super::wholes;
use super::words::{Gap, Word, after, before};

/// The most words from a number to a word that says that its people were helped.
const REACH: usize = 9;
/// The most words from one figure in a list to the next.
const LIST_REACH: usize = 16;
/// Four bare digits in this range are a year unless people are named next.
const YEARS: std::ops::Range<u64> = 1900..2100;
const LAST_DAY: u64 = 31;

/// Words that lead from a number of families to the same people as individuals, or back.
const RESTATING: &[&str] = &[
    "or",
    "o",
    "ou",
    "soit",
    "es",
    "decir",
    "i",
    "e",
    "ie",
    "that",
    "equivalent",
    "equivalente",
    "to",
    "a",
    "with",
    "con",
    "comprising",
    "totalling",
    "totaling",
    "representing",
    "katumbas",
    "ng",
    "from",
    "in",
    "of",
    "de",
    "en",
    "mula",
    "sa",
];
const ARTICLES: &[&str] = &["un", "una", "une", "isang"];
const RECIPIENT_MARKERS: &[&str] = &["to", "for", "among", "a", "aux", "para", "pour", "entre", "sa"];

#[derive(Clone, Copy, Debug)]
pub(super) struct Toll {
    pub toll_kind: TollKind,
    /// The index of its number's first word.
    pub start: usize,
    pub value: u64,
    /// Whether `value` counts families.
    pub is_households: bool,
}

pub(super) fn read(words: &[Word<'_>]) -> Vec<Toll> {
    let mut quantities = numbers::quantities(words);
    quantities.retain(|quantity| may_count_people(words, *quantity));
    let mut reader =
        Reader { words, population: sole_population(words, &quantities), tolls: Vec::new(), consumed: 0 };
    let mut rest = &quantities[..];
    while let [first, later @ ..] = rest {
        rest = match later {
            [second, later @ ..]
                if reader.part_and_whole(*first, *second) || reader.restated(*first, *second) =>
            {
                later
            }
            _ => {
                reader.single(*first);
                later
            }
        };
    }
    reader.tolls
}

fn may_count_people(words: &[Word<'_>], number: Quantity) -> bool {
    let Amount::Count(value) = number.amount else { return true };
    let (previous, next) = (before(words, number.start).next(), after(words, number.end - 1).next());
    let is_year = YEARS.contains(&value) && words[number.start].text.len() == 4;
    let is_dated = is_year
        && !next.is_some_and(is_noun)
        && previous.map_or(next.and_then(toll_kind).is_none(), |word| {
            !word.has_any(&[Cue::Filler, Cue::Link]) && toll_kind(word).is_none()
        });
    let is_label = previous.is_some_and(|word| {
        word.has_any(&[Cue::Label, Cue::Negation]) && !opens_revision(words, number)
            || word.labels_number() && word.has(Cue::Date) && (value <= LAST_DAY || is_year)
    });
    let is_article = words[number.start].is_among(ARTICLES) && next.is_some_and(|it| it.has(Cue::Household));
    let is_unit = next
        .is_some_and(|it| it.has(Cue::Unit) || it.has(Cue::Date) && value <= LAST_DAY && it.labels_number());
    let is_suffix = words[number.start].gap == Gap::Hyphen && previous.and_then(toll_kind).is_none();
    !(is_dated || is_label || is_article || is_unit || is_suffix)
}

/// "Down from 5,000 to 400" gives the new figure, and "down from 5,000" only the old one.
fn opens_revision(words: &[Word<'_>], number: Quantity) -> bool {
    words[number.start..number.end].iter().any(|word| word.key == "to")
}

/// Whether `2` or `4` stands for "to" or "for": "ready 4 evac", "need 2 flee", "pray 4 victims".
fn is_text_speak(words: &[Word<'_>], number: Quantity, toll_kind: TollKind) -> bool {
    let (previous, next) = (before(words, number.start).next(), after(words, number.start).next());
    let takes_preposition = |word: &Word<'_>| {
        word.has_any(&[Cue::Sympathy, Cue::Appeal])
            || word.is_among(&[
                "going", "ready", "thanks", "thx", "trying", "out", "told", "asked", "forced", "time",
            ])
            || toll_kind.is_head_count()
                && (word.has_any(&[Cue::Want, Cue::Supply, Cue::Aid, Cue::Delivery]) || word.need().is_some())
    };
    let is_no_plural = |word: &Word<'_>| {
        word.is_among(&["evac", "evacuate", "evacuation", "help", "the", "those", "all", "be"])
    };
    ["2", "4"].contains(&words[number.start].text)
        && number.end == number.start + 1
        && (previous.is_some_and(takes_preposition) || next.is_some_and(is_no_plural))
}

/// Whether the people have been helped or have gone home: "tents were given to 900 families", "all 5,000 evacuees
/// have returned".
fn is_relieved(words: &[Word<'_>], number: Quantity) -> bool {
    let later = after(words, number.end - 1).zip(number.end..).take(REACH);
    let mut later = later.take_while(|(word, _)| {
        word.has(Cue::Relieved)
            || !word.has_any(&[Cue::Conjunction, Cue::Negation]) && !word.is_among(&["yet", "to"])
    });
    let is_helped = later.find(|(word, _)| word.has(Cue::Relieved)).is_some_and(|(word, index)| {
        let object = after(words, index).take(REACH).find(|it| !it.has(Cue::Relieved));
        word.has(Cue::Negation)
            || !object.is_some_and(|it| it.has(Cue::Negation) || it.is_among(&["little", "only"]))
    });
    let earlier = || {
        before(words, number.start)
            .take(REACH)
            .skip_while(|it| is_particle(it) || it.is_among(&["the", "all"]))
    };
    let is_delivery = |word: &Word<'_>| word.has_any(&[Cue::Delivery, Cue::Plenty]);
    let is_recipient = earlier().next().is_some_and(|previous| {
        is_delivery(previous) || previous.is_among(RECIPIENT_MARKERS) && earlier().any(is_delivery)
    });
    let is_pending =
        |word: &Word<'_>| word.has(Cue::Negation) || word.is_among(&["be", "need", "needs", "must"]);
    is_helped || is_recipient && !before(words, number.start).take(REACH).any(is_pending)
}

/// The population that a share is of, if the report gives just one.
fn sole_population(words: &[Word<'_>], quantities: &[Quantity]) -> Option<Toll> {
    let mut populations =
        quantities.iter().filter_map(|&number| {
            let Amount::Count(value) = number.amount else { return None };
            let is_households = after(words, number.end - 1).next().is_some_and(|it| it.has(Cue::Household));
            (wholes::is_population(words, number) || wholes::counts_inhabitants(words, number))
                .then_some(Toll { toll_kind: TollKind::Present, start: number.start, value, is_households })
        });
    populations.next().filter(|_| populations.next().is_none())
}

fn share_of(whole: u64, share: f64) -> u64 {
    (whole as f64 * share).round() as u64
}

/// Gathers tolls from left to right.
struct Reader<'w, 'a> {
    words: &'w [Word<'a>],
    population: Option<Toll>,
    tolls: Vec<Toll>,
    /// The words before this one gave earlier numbers their kind, and are not used for the next number.
    consumed: usize,
}

impl Reader<'_, '_> {
    fn add(&mut self, number: Quantity, value: u64, Counted { toll_kind, is_households, index }: Counted) {
        self.consumed = self.consumed.max(number.end).max(index + 1);
        let is_void = if toll_kind.is_head_count() { is_relieved(self.words, number) } else { is_households };
        if !is_void && !is_text_speak(self.words, number, toll_kind) {
            self.tolls.push(Toll { toll_kind, start: number.start, value, is_households });
        }
    }

    fn single(&mut self, number: Quantity) {
        let words = self.words;
        let value = match number.amount {
            Amount::Count(value) => value,
            Amount::Share(share) => return self.share(number, share),
            Amount::Vague => return,
        };
        let counted = counted::around(words, number, (number.end, None), self.consumed);
        let counted = if wholes::is_population(words, number) {
            counted.filter(|_| wholes::is_all_in_need(words, number))
        } else if counted.is_none_or(|it| it.toll_kind == TollKind::Present) {
            self.continued(number, counted).or(counted.filter(|_| !wholes::counts_inhabitants(words, number)))
        } else {
            counted
        };
        if let Some(counted) = counted {
            self.add(number, value, counted);
        }
    }

    /// "Guiuan has 47,000 residents, and 40% are homeless".
    fn share(&mut self, number: Quantity, share: f64) {
        let Some(Toll { value, is_households, .. }) = self.population else { return };
        let subject = wholes::subject_of_share(self.words, number);
        let is_bracketed = |index: usize| self.words.get(index + 1).is_some_and(|it| !it.is_joined());
        let from = subject.map_or(number.end, |index| index + usize::from(!is_bracketed(index)));
        let counted = counted::ahead(self.words, from, subject);
        if let Some(counted) =
            counted.filter(|it| matches!(it.toll_kind, TollKind::Affected | TollKind::Wanting))
        {
            self.add(number, share_of(value, share), Counted { is_households, ..counted });
        }
    }

    /// The kind that a number takes from the one before it in a list: "12 dead in Khulna and 3 in Sylhet".
    fn continued(&self, number: Quantity, own: Option<Counted>) -> Option<Counted> {
        let (words, last) = (self.words, self.tolls.last()?);
        let since = words.get(last.start + 1..=number.start).filter(|since| since.len() <= LIST_REACH)?;
        let is_name =
            |word: &Word<'_>| word.is_capital() && (word.cues.is_empty() || word.has(Cue::Locality));
        let has_place = since.windows(2).any(|pair| pair[0].has(Cue::Locative) && is_name(&pair[1]));
        let later = after(words, number.end - 1).take(REACH).skip_while(|it| is_noun(it) || it.key == "more");
        let mut later = later.take_while(|word| !word.has(Cue::Conjunction)).peekable();
        let is_item = later.next().is_some_and(|it| it.has(Cue::Locative))
            && later.peek().is_some()
            && later.all(is_name);
        let opening = before(words, number.start).take(REACH).find(|word| !word.has(Cue::Filler));
        let is_listed = has_place
            && is_item
            && opening.is_none_or(|word| word.has(Cue::Conjunction))
            && since.iter().all(|word| word.gap != Gap::Stop)
            && (own.is_none() || last.toll_kind.is_head_count());
        let is_households = own.map_or(last.is_households, |own| own.is_households);
        is_listed.then_some(Counted { toll_kind: last.toll_kind, is_households, index: number.start })
    }

    /// Reads "4,000 of the 450,000 residents fled", and returns whether the two numbers are such a pair.
    fn part_and_whole(&mut self, part: Quantity, whole: Quantity) -> bool {
        let words = self.words;
        let (Amount::Count(size), true) = (whole.amount, wholes::is_part_of(words, part, whole)) else {
            return false;
        };
        let whole_counted = counted::ahead(words, whole.end, None);
        if words[part.end..whole.start].iter().any(|word| toll_kind(word).is_some()) {
            self.single(part);
            if whole_counted.is_some_and(|it| it.toll_kind.is_harm()) {
                self.single(whole);
            }
            return true;
        }
        let mut noun = (part.end..whole.start).next().filter(|index| is_noun(&words[*index]));
        let mut from = whole.end;
        if let Some(own) = whole_counted.filter(|_| wholes::has_own_kind(words, part, whole)) {
            let Counted { toll_kind, is_households, index } = own;
            self.tolls.push(Toll { toll_kind, start: whole.start, value: size, is_households });
            (from, noun) = (index + 1, noun.or(Some(index + usize::from(is_households))));
        }
        let Some(counted) = counted::around(words, part, (from, noun), self.consumed) else { return true };
        match part.amount {
            Amount::Count(value)
                if wholes::is_ratio(words, part, whole) && counted.toll_kind.is_head_count() =>
            {
                self.share(Quantity { end: whole.end, ..part }, value as f64 / size as f64);
            }
            Amount::Count(value) => self.add(part, value, counted),
            Amount::Share(share) => self.add(part, share_of(size, share), counted),
            Amount::Vague => {}
        }
        true
    }

    /// Reads "200 families (950 people) fled" as its people, and returns whether the two numbers are such a pair.
    fn restated(&mut self, first: Quantity, second: Quantity) -> bool {
        let words = self.words;
        let noun = |number: Quantity| {
            let (word, index) =
                after(words, number.end - 1).zip(number.end..).take(3).find(|(it, _)| !is_particle(it))?;
            is_noun(word).then_some(index)
        };
        let (Amount::Count(one), Amount::Count(other), Some(first_noun), Some(second_noun)) =
            (first.amount, second.amount, noun(first), noun(second))
        else {
            return false;
        };
        let (people, households) =
            match [first_noun, second_noun].map(|index| words[index].has(Cue::Household)) {
                [true, false] => (other, one),
                [false, true] => (one, other),
                _ => return false,
            };
        let between = words.get(first_noun + 1..second.start).unwrap_or_default();
        let is_restated = people >= households
            && between.len() <= REACH
            && between.iter().all(|word| word.has(Cue::Filler) || word.is_among(RESTATING))
            && words[first.end..=second.start].iter().all(|word| word.gap != Gap::Stop);
        let behind = counted::around(words, first, (first.end, None), self.consumed);
        let ahead = counted::ahead(words, second_noun + 1, Some(second_noun));
        let counted = behind.filter(|it| it.toll_kind.is_harm()).or(ahead);
        let Some(counted) = counted.filter(|it| is_restated && it.toll_kind.is_head_count()) else {
            return false;
        };
        if !is_relieved(words, first) && !wholes::is_population(words, first) {
            self.add(second, people, Counted { is_households: false, ..counted });
        }
        true
    }
}

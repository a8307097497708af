//! Finds the numbers that count people or families, and whether those are dead, injured or in need.

use super::counted::{self, Counted, INCLUDING, TollKind, is_noun, is_particle, toll_kind};
use super::groups::{self, GroupList};
use super::increments::{self, Marker};
use super::numbers::{self, Amount, MIN_HEAD_COUNT, Quantity};
use super::vocabulary::Cue;
use super::wholes;
use super::words::{Gap, Word, after, before};
use crate::HouseholdSize;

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
    /// Whether it adds to a count that an earlier report gave.
    pub is_increment: bool,
    /// The words that mark it as one of further people, whether than an earlier report's or this one's.
    marker: Option<Marker>,
    /// Whether it is said to be the total.
    is_total: bool,
    /// Whether the toll before it is said to add to it.
    is_base: bool,
    /// The index of a name that must be a place's for this to be a toll: "Butwal 3,000", but not "Hotline 1077".
    pub place_name: Option<usize>,
}

impl Toll {
    fn new(toll_kind: TollKind, start: usize, value: u64, is_households: bool) -> Self {
        Self {
            toll_kind,
            start,
            value,
            is_households,
            is_increment: false,
            marker: None,
            is_total: false,
            is_base: false,
            place_name: None,
        }
    }

    pub(super) fn people(&self, household_size: HouseholdSize) -> u64 {
        if self.is_households { household_size.people(self.value) } else { self.value }
    }
}

pub(super) fn read(words: &[Word<'_>]) -> Vec<Toll> {
    let mut quantities = numbers::quantities(words);
    quantities.retain(|quantity| may_count_people(words, *quantity));
    let mut reader =
        Reader { words, population: sole_population(words, &quantities), tolls: Vec::new(), consumed: 0 };
    let mut rest = &quantities[..];
    while !rest.is_empty() {
        rest = &rest[reader.read_first(rest)..];
    }
    reader.tolls
}

/// Adds up the tolls at one place that are worded as a sum: "4,000 fled on Monday and another 500 today".
pub(super) fn with_additions(words: &[Word<'_>], tolls: Vec<Toll>) -> Vec<Toll> {
    let mut sums: Vec<Toll> = Vec::new();
    for toll in tolls {
        let opening = before(words, toll.start).take(REACH).find(|word| !word.has(Cue::Filler));
        let is_added =
            toll.marker.is_some() && opening.is_none_or(|it| it.is_among(&["and", "y", "et", "at"]));
        let kind = |it: &Toll| (it.toll_kind, it.is_households);
        match sums.last_mut() {
            Some(last) if toll.is_base && last.is_increment && kind(last) == kind(&toll) => {
                *last = Toll { value: last.value.saturating_add(toll.value).min(numbers::MAX_VALUE), ..toll };
            }
            Some(last) if is_added && !last.is_total && kind(last) == kind(&toll) => {
                last.value = last.value.saturating_add(toll.value).min(numbers::MAX_VALUE);
            }
            _ => sums.push(toll),
        }
    }
    sums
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
    let is_article = words[number.start].is_among(ARTICLES)
        && next.is_some_and(|it| it.has(Cue::Household) || it.key == "total");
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
    let mut populations = quantities.iter().filter_map(|&number| {
        let Amount::Count(value) = number.amount else { return None };
        let is_households = after(words, number.end - 1).next().is_some_and(|it| it.has(Cue::Household));
        (wholes::is_population(words, number) || wholes::counts_inhabitants(words, number))
            .then_some(Toll::new(TollKind::Present, number.start, value, is_households))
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
    /// Reads the first of `quantities` and any that belong with it, and returns how many that is.
    fn read_first(&mut self, quantities: &[Quantity]) -> usize {
        if let Some(GroupList { sum, noun, length }) = groups::list(self.words, quantities) {
            let counted = counted::around(self.words, sum, (noun, Some(noun)), self.consumed);
            if let (Some(counted), Amount::Count(value)) = (counted, sum.amount) {
                self.add(sum, value, counted);
            }
            return length;
        }
        match *quantities {
            [part, size, whole, ..]
                if wholes::ratio_of(self.words, [part, size, whole])
                    .is_some_and(|share| self.part_and_whole(share, whole)) =>
            {
                3
            }
            [first, second, ..] if self.part_and_whole(first, second) || self.restated(first, second) => 2,
            [first, ..] => {
                self.single(first);
                1
            }
            [] => 0,
        }
    }

    fn add(&mut self, number: Quantity, value: u64, Counted { toll_kind, is_households, index }: Counted) {
        let words = self.words;
        self.consumed = self.consumed.max(number.end).max(index + 1);
        let is_void = if toll_kind.is_head_count() { is_relieved(words, number) } else { is_households };
        if is_void || is_text_speak(words, number, toll_kind) || self.is_included(number, value, toll_kind) {
            return;
        }
        let marker = increments::marker(words, number);
        let is_tally = words[index].has(Cue::Tally)
            || before(words, number.start).take(3).any(|word| word.has(Cue::Change));
        self.tolls.push(Toll {
            is_increment: marker.is_some_and(|marker| !self.is_contrast(number, marker, toll_kind)),
            marker,
            is_base: increments::is_base(words, number),
            is_total: is_tally || increments::is_total(words, number),
            ..Toll::new(toll_kind, number.start, value, is_households)
        });
    }

    /// The last toll, if it is shortly before `number` in the same sentence.
    fn previous(&self, number: Quantity) -> Option<Toll> {
        let last = self.tolls.last()?;
        let since = self.words.get(last.start + 1..=number.start)?;
        (since.len() <= LIST_REACH && since.iter().all(|word| word.gap != Gap::Stop)).then_some(*last)
    }

    /// Whether the people are "more" only than those just named: "5 died and 20 more were hurt".
    fn is_contrast(&self, number: Quantity, marker: Marker, toll_kind: TollKind) -> bool {
        self.previous(number).is_some_and(|last| {
            !last.is_increment
                && (marker == Marker::Other || last.toll_kind.is_head_count() == toll_kind.is_head_count())
        })
    }

    /// Whether the number only breaks down the last one, which then takes its kind if it had none: "5,000 people,
    /// including 300 men, 400 women and 500 children, need shelter".
    fn is_included(&mut self, number: Quantity, value: u64, toll_kind: TollKind) -> bool {
        let mut earlier = before(self.words, number.start).take(REACH).filter(|word| !is_particle(word));
        let is_part =
            earlier.next().is_some_and(|it| it.is_among(INCLUDING) || it.is_among(&["ellos", "them"]))
                && self.previous(number).is_some_and(|last| last.value > value);
        match (self.tolls.last_mut().filter(|_| is_part), toll_kind) {
            (Some(_), TollKind::Present) => true,
            (Some(last), TollKind::Affected | TollKind::Wanting) if last.toll_kind == TollKind::Present => {
                last.toll_kind = toll_kind;
                true
            }
            _ => false,
        }
    }

    /// The kind that a total takes from the increment before it: "500 more fled, bringing the total to 5,000".
    fn totalled(&self, number: Quantity, value: u64, own: Option<Counted>) -> Option<Counted> {
        let mut recent =
            self.tolls.iter().rev().take(3).filter(|it| number.start - it.start <= 2 * LIST_REACH);
        let last = recent.clone().find(|toll| toll.is_increment).or_else(|| recent.next())?;
        // French "bilan" is of the dead only if nobody else was just counted.
        let is_open = own.is_none_or(|it| {
            it.toll_kind == TollKind::Present || last.is_increment && self.words[it.index].key == "bilan"
        });
        let noun = own.filter(|own| own.toll_kind == TollKind::Present);
        let is_households = noun.map_or(last.is_households, |own| own.is_households);
        let fits =
            (value > last.value || is_households) && (last.is_increment || last.toll_kind.is_head_count());
        (is_open
            && (fits && increments::is_total(self.words, number)
                || last.is_increment && increments::is_base(self.words, number)))
        .then_some(Counted { toll_kind: last.toll_kind, is_households, index: number.start })
    }

    fn single(&mut self, number: Quantity) {
        let words = self.words;
        let value = match number.amount {
            Amount::Count(value) => value,
            Amount::Share(share) => return self.share(number, share),
            Amount::Vague => return,
        };
        let counted = counted::around(words, number, (number.end, None), self.consumed);
        let mut place_name = None;
        let counted = if wholes::is_population(words, number) {
            counted.filter(|_| wholes::is_all_in_need(words, number))
        } else if let Some(total) = self.totalled(number, value, counted) {
            Some(total)
        } else if counted.is_none_or(|it| it.toll_kind == TollKind::Present) {
            let continued = self.continued(number, counted);
            place_name = continued.and_then(|(_, name)| name).filter(|_| counted.is_none());
            continued
                .map(|(counted, _)| counted)
                .or(counted.filter(|_| !wholes::counts_inhabitants(words, number)))
        } else {
            counted
        };
        if let Some(counted) = counted {
            self.add(number, value, counted);
        }
        if let Some(toll) = self.tolls.last_mut().filter(|toll| toll.start == number.start) {
            toll.place_name = place_name;
        }
    }

    /// "Guiuan has 47,000 residents, and 40% are homeless".
    fn share(&mut self, number: Quantity, share: f64) {
        let Some(Toll { value, is_households, .. }) = self.population else { return };
        let subject = wholes::subject_of_share(self.words, number);
        let is_bracketed = |index: usize| self.words.get(index + 1).is_some_and(|it| !it.is_joined());
        let from = subject.map_or(number.end, |index| index + usize::from(!is_bracketed(index)));
        let counted = counted::ahead(self.words, from, subject);
        if let Some(counted) = counted
            .filter(|it| matches!(it.toll_kind, TollKind::Affected | TollKind::Trapped | TollKind::Wanting))
        {
            self.add(number, share_of(value, share), Counted { is_households, ..counted });
        }
    }

    /// The kind that a number takes from the one before it in a list: "12 dead in Khulna and 3 in Sylhet", "2,000
    /// displaced and in Butwal 3,000", "4,000 fled on Monday and another 500 today". With it comes its
    /// [`place_name`](Toll::place_name).
    fn continued(&self, number: Quantity, own: Option<Counted>) -> Option<(Counted, Option<usize>)> {
        let (words, last) = (self.words, self.previous(number)?);
        let is_name =
            |word: &Word<'_>| word.is_capital() && (word.cues.is_empty() || word.has(Cue::Locality));
        let is_and = |word: &Word<'_>| word.has(Cue::Conjunction) || word.key == "at";
        let is_large_count =
            last.toll_kind.is_head_count() && matches!(number.amount, Amount::Count(MIN_HEAD_COUNT..));
        let since = &words[last.start + 1..=number.start];
        let has_place = since.windows(2).any(|pair| pair[0].has(Cue::Locative) && is_name(&pair[1]));

        let later = after(words, number.end - 1).take(REACH);
        let later = later.skip_while(|it| is_noun(it) || it.is_among(&["more", "mas", "naman"]));
        let later = Vec::from_iter(later.take_while(|word| !is_and(word)));
        let earlier = words[last.start..number.start].iter().rev();
        let earlier = Vec::from_iter(earlier.skip_while(|word| word.has(Cue::Filler)));
        let opening = before(words, number.start).take(REACH).find(|word| !word.has(Cue::Filler));

        let opens_item = opening.is_none_or(is_and);
        let has_place_after = matches!(&later[..], [first, names @ ..]
            if first.has(Cue::Locative) && !names.is_empty() && names.iter().all(|word| is_name(word)));
        let has_place_before = match earlier.split_at(earlier.iter().take_while(|it| is_name(it)).count()) {
            ([_, ..], [locative, lead, ..]) if locative.is_among(&["in", "en", "a", "au", "sa"]) => {
                is_and(lead) || !locative.is_joined()
            }
            ([.., name], [lead, ..]) => is_large_count && (is_and(lead) || !name.is_joined()),
            _ => false,
        };
        let is_dated =
            |word: &&Word<'_>| word.has(Cue::Date) || word.is_among(&["on", "today", "hoy", "overnight"]);
        let is_item = opens_item && has_place_after && (has_place || is_large_count)
            || has_place_before && later.is_empty()
            || opens_item && increments::marker(words, number).is_some() && later.iter().all(is_dated);
        let is_listed = is_item && (own.is_none() || last.toll_kind.is_head_count());
        let is_households = own.map_or(last.is_households, |own| own.is_households);
        let place_name = if has_place_after {
            (number.end..words.len()).find(|&index| is_name(&words[index])).filter(|_| !has_place)
        } else {
            has_place_before.then(|| last.start + earlier.len() - 1)
        };
        let counted = Counted { toll_kind: last.toll_kind, is_households, index: number.start };
        is_listed.then_some((counted, place_name))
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
            self.tolls.push(Toll::new(toll_kind, whole.start, size, is_households));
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

//! Finds which marker in an agent's new text stands for which hidden text of the old.
//!
//! Markers of one rule all look alike, so they are told apart by the text around them. A pair is made only where
//! there is no other way to read it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::masked::{Hidden, Masked, part};

/// What two markers must have in common, from the most telling to the least.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    /// Their whole line.
    Line,
    /// The text before them on their line.
    Lead,
    /// The word before them, such as a setting's name.
    Name,
    /// Only the marker itself.
    Marker,
}

/// A marker in the old text or in the new.
struct Occurrence<'a> {
    range: Range<usize>,
    marker: &'a str,
    /// The same number for lines that read the same.
    line: usize,
    /// Its line up to it, from any marker before it.
    lead: &'a str,
    /// None in the new text, and for a marker that is the file's own text.
    hidden: Option<&'a Hidden>,
    is_paired: bool,
}

/// The new text with all that could be put back.
pub(crate) struct Paired<'a> {
    pub(crate) masked: Masked,
    /// The hidden texts that have no place in it.
    pub(crate) dropped: Vec<&'a Hidden>,
    /// Whether it has a marker left over that may have been meant for one of those.
    pub(crate) is_ambiguous: bool,
}

/// A line less what a formatter, or a further item in its list, would change.
pub(crate) fn essence(line: &str) -> &str {
    line.trim().trim_end_matches([',', ';'])
}

/// Pairs the markers of `new` with those of `old`. A secret goes under another name only if `may_rename`.
pub(crate) fn pair<'a>(old: &'a Masked, new: &'a str, may_rename: bool) -> Paired<'a> {
    if old.hidden.is_empty() {
        let masked = Masked { view: new.to_owned(), hidden: Vec::new() };
        return Paired { masked, dropped: Vec::new(), is_ambiguous: false };
    }
    let known: BTreeSet<&str> = old.hidden.iter().map(|it| part(&old.view, it.marker.clone())).collect();
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(known).ok();
    let find = |text| {
        finder.iter().flat_map(move |finder| finder.find_iter::<&str>(text)).map(|it| (it.range(), None))
    };

    let mut places: Vec<_> =
        old.hidden.iter().map(|it| (it.marker.clone(), Some(it))).chain(find(&old.view)).collect();
    places.sort_by_key(|(range, _)| range.start);
    places.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    let mut lines = HashMap::new();
    let mut olds = occurrences(&old.view, places, &mut lines);
    let mut news = occurrences(new, find(new).collect(), &mut lines);
    let landmarks = Landmarks::new(&old.view, new);

    for likeness in [Likeness::Line, Likeness::Lead, Likeness::Name, Likeness::Marker] {
        let mut groups: HashMap<_, [Vec<usize>; 2]> = HashMap::new();
        for (side, all) in [&olds, &news].into_iter().enumerate() {
            for (index, occurrence) in all.iter().enumerate().filter(|(_, it)| !it.is_paired) {
                groups.entry(occurrence.key(likeness)).or_default()[side].push(index);
            }
        }
        for [from, to] in groups.into_values().filter(|[from, to]| from.len() == to.len()) {
            let hidden = || from.iter().map(|&index| olds[index].hidden);
            let texts = || hidden().map(|hidden| hidden.map(|hidden| &hidden.text));
            let are_alike = texts().zip(texts().skip(1)).all(|(one, next)| one == next);
            let places: Vec<_> =
                from.iter().zip(&to).map(|(&from, &to)| [&olds[from].range, &news[to].range]).collect();
            // With nothing that has stayed between two markers, their sections may have been reworded and exchanged.
            let are_held_apart = |[[old_one, new_one], [old_next, new_next]]: [[&Range<usize>; 2]; 2]| {
                let words = |text, range| part(text, range).split_whitespace();
                landmarks.any_in(old_one.end..old_next.start)
                    || words(&old.view, old_one.end..old_next.start)
                        .eq(words(new, new_one.end..new_next.start))
            };
            let are_in_order = matches!(likeness, Likeness::Line | Likeness::Lead)
                && places.iter().all(|[old, new]| landmarks.agree(old.start, new.start))
                && places.windows(2).all(|pair| are_held_apart([pair[0], pair[1]]));
            let is_renamed_secret =
                likeness == Likeness::Marker && hidden().flatten().any(|it| !it.secrets.is_empty());
            if (are_alike || are_in_order) && (may_rename || !is_renamed_secret) {
                for (from, to) in from.into_iter().zip(to) {
                    news[to].hidden = olds[from].hidden;
                    (olds[from].is_paired, news[to].is_paired) = (true, true);
                }
            }
        }
    }

    let spare: BTreeSet<&str> = news.iter().filter(|it| !it.is_paired).map(|it| it.marker).collect();
    olds.retain(|it| !it.is_paired && it.hidden.is_some());
    let placed = news.iter().filter_map(|it| Some(Hidden { marker: it.range.clone(), ..it.hidden?.clone() }));
    Paired {
        masked: Masked { view: new.to_owned(), hidden: placed.collect() },
        is_ambiguous: olds.iter().any(|it| spare.contains(it.marker)),
        dropped: olds.iter().filter_map(|it| it.hidden).collect(),
    }
}

/// The markers at these `places` of `text`, which are in order. `lines` numbers the lines of both texts.
fn occurrences<'a>(
    text: &'a str,
    places: Vec<(Range<usize>, Option<&'a Hidden>)>,
    lines: &mut HashMap<&'a str, usize>,
) -> Vec<Occurrence<'a>> {
    let (mut previous_end, mut line) = (0, None);
    let occurrence = |(range, hidden): (Range<usize>, _)| {
        let since = part(text, previous_end..range.start);
        let lead = since.rsplit('\n').next().unwrap_or_default();
        if line.is_none() || lead.len() < since.len() {
            let whole = part(text, range.start - lead.len()..text.len()).lines().next().unwrap_or_default();
            let next = lines.len();
            line = Some(*lines.entry(essence(whole)).or_insert(next));
        }
        previous_end = range.end;
        let (marker, line) = (part(text, range.clone()), line.unwrap_or_default());
        Occurrence { range, marker, line, lead: lead.trim(), hidden, is_paired: false }
    };
    places.into_iter().map(occurrence).collect()
}

impl<'a> Occurrence<'a> {
    fn key(&self, likeness: Likeness) -> (&'a str, usize, &'a str) {
        let name =
            || self.lead.rsplit(|it: char| !it.is_alphanumeric() && it != '_').find(|word| !word.is_empty());
        match likeness {
            Likeness::Line => (self.marker, self.line, self.lead),
            Likeness::Lead => (self.marker, 0, self.lead),
            Likeness::Name => (self.marker, 0, name().unwrap_or_default()),
            Likeness::Marker => (self.marker, 0, ""),
        }
    }
}

/// The lines that the old and the new text each have exactly once, such as the headings of sections. If one has
/// moved across a marker, then markers that look alike may have changed places.
struct Landmarks {
    /// Where each starts in the old text, in order.
    old: Vec<usize>,
    /// For each, the greatest offset in the new text of it and those before it.
    latest_so_far: Vec<usize>,
    /// For each, the least offset in the new text of it and those after it.
    earliest_to_come: Vec<usize>,
}

impl Landmarks {
    fn new(old: &str, new: &str) -> Self {
        let mut lines: HashMap<&str, [(usize, usize); 2]> = HashMap::new();
        for (side, text) in [old, new].into_iter().enumerate() {
            let mut offset = 0;
            for line in text.split_inclusive('\n') {
                let (count, start) = &mut lines.entry(essence(line)).or_default()[side];
                (*count, *start) = (*count + 1, offset);
                offset += line.len();
            }
        }
        let says_something = |line: &str| line.contains(char::is_alphanumeric);
        let unique =
            lines.into_iter().filter(|(line, [old, new])| old.0 == 1 && new.0 == 1 && says_something(line));
        let mut starts: Vec<_> = unique.map(|(_, [old, new])| (old.1, new.1)).collect();
        starts.sort_unstable();
        let running = |pick: fn(usize, usize) -> usize| {
            move |best: &mut usize, &(_, new): &(usize, usize)| {
                *best = pick(*best, new);
                Some(*best)
            }
        };
        let mut earliest_to_come: Vec<_> =
            starts.iter().rev().scan(usize::MAX, running(usize::min)).collect();
        earliest_to_come.reverse();
        Self {
            latest_so_far: starts.iter().scan(0, running(usize::max)).collect(),
            earliest_to_come,
            old: starts.iter().map(|(old, _)| *old).collect(),
        }
    }

    /// Whether one starts in this range of the old text.
    fn any_in(&self, old: Range<usize>) -> bool {
        self.old
            .get(self.old.partition_point(|&start| start < old.start))
            .is_some_and(|&start| start < old.end)
    }

    /// Whether the offsets `old` and `new` have the same landmarks before them.
    fn agree(&self, old: usize, new: usize) -> bool {
        let before = self.old.partition_point(|&start| start <= old);
        before.checked_sub(1).is_none_or(|last| self.latest_so_far[last] <= new)
            && self.earliest_to_come.get(before).is_none_or(|&start| start > new)
    }
}

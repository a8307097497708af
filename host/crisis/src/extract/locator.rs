//! Decides which places a report tells of, from its text, its location column and its coordinates.

use std::ops::Range;
use std::sync::Arc;

use super::attribution;
use super::places::{self, Hints, Mention};
use super::region::Region;
use super::vocabulary::Cue;
use super::words::{self, Word};
use crate::gazetteer::Entry;
use crate::{Claim, Extent, Gazetteer, Place, Report};

/// How many reports are sampled to learn a batch's region. That many give shares that are right to a few points.
const SAMPLE: usize = 2000;
/// How much of a location column is read. No address is longer.
const LOCATION_BYTES: usize = 300;
/// The towns of one address are no farther apart than this.
const ADDRESS_KM: f64 = 30.0;

/// The gazetteer, with where one batch of reports is about.
#[derive(Debug)]
pub(super) struct Locator {
    pub(super) gazetteer: Arc<Gazetteer>,
    pub(super) region: Region,
}

impl Locator {
    pub(super) fn new(gazetteer: Arc<Gazetteer>, reports: &[Report]) -> Self {
        let unlearned = Self { gazetteer, region: Region::default() };
        let mut certain: Vec<&Entry> = Vec::new();
        for report in reports.iter().step_by(reports.len().div_ceil(SAMPLE).max(1)) {
            let words = words::read(&report.text);
            let mentions = places::read(&words, &unlearned.gazetteer, &unlearned.region);
            let subjects = places::without_asides(&report.text, &words, &attribution::subjects(&mentions));
            let is_subject =
                |it: &&Mention<'_>| subjects.iter().any(|own| (own.start..own.end).contains(&it.start));
            let location = unlearned.location(report);
            let named = mentions.iter().filter(is_subject).chain(&location);
            certain.extend(named.filter(|it| it.is_certain).map(|it| it.entry));
        }
        Self { region: Region::of(&certain), gazetteer: Arc::clone(&unlearned.gazetteer) }
    }

    /// The smallest known place in the report's location column.
    fn location(&self, report: &Report) -> Option<Mention<'_>> {
        let words = words::read(wardpost_model::cut(report.location.as_deref()?, LOCATION_BYTES));
        let hints = Hints { location: None, point: report.point, is_address: true };
        let mentions = places::read_with(&words, &self.gazetteer, &self.region, hints);
        let is_smallest = |outer: &&Mention<'_>| !mentions.iter().any(|it| outer.entry.contains(it.entry));
        // In "San Roque, Cateel" a San Roque far from Cateel is the wrong one.
        let fits_the_rest = |inner: &&Mention<'_>| {
            let mut later =
                mentions.iter().filter(|it| it.start > inner.start && it.entry.extent == Extent::Town);
            inner.entry.is_added || later.all(|town| town.entry.km_to(inner.entry) <= ADDRESS_KM)
        };
        mentions.iter().filter(is_smallest).find(fits_the_rest).copied()
    }

    /// The places that these words of `report` are about. There are none if its location column says it better.
    pub(super) fn subjects(&self, words: &[Word<'_>], report: &Report) -> Vec<Mention<'_>> {
        let location = self.location(report).map(|it| it.entry);
        let hints = Hints { location, point: report.point, is_address: false };
        let mentions = places::read_with(words, &self.gazetteer, &self.region, hints);
        let mut subjects = places::without_asides(&report.text, words, &attribution::subjects(&mentions));
        // In a feed, a stray name in mid-sentence is mostly a broadcaster's or a headline's, and takes no toll.
        let is_stray = |it: &Mention<'_>| {
            let is_put = words::before(words, it.start).take(3).any(|word| word.has(Cue::Locative));
            let has_address = it.end - it.start > it.entry.words;
            let is_bare = it.start > 0 && !words[it.start].is_tag && !is_put && !has_address;
            is_bare && !it.is_harmed && self.region.seldom_names(it.entry) && !places::is_scene(words, it)
        };
        // The hashtag of a feed's own country is on everything in it.
        let is_label = |it: &Mention<'_>| {
            it.entry.extent == Extent::Country
                && words[it.start].is_tag
                && self.region.is_significant()
                && self.region.has_country(it.entry)
        };
        subjects.retain(|it| !is_stray(it) && !is_label(it));
        if let Some(location) = location.filter(|it| it.extent < Extent::Country && !self.is_abroad(it)) {
            let is_there = |subject: &Mention<'_>| subject.entry.is_same(location);
            subjects.retain(|it| is_there(it) || location.contains(it.entry) || places::is_scene(words, it));
            if subjects.iter().all(|it| is_there(it) || it.entry.contains(location)) {
                subjects.clear();
            }
        }
        subjects
    }

    /// The place that a model gives as `address`, which the words in `span` name. There is
    /// none if the name is a dateline, a source's seat, a part of a longer name or the like.
    pub(super) fn answered(
        &self,
        text: &str,
        words: &[Word<'_>],
        span: Range<usize>,
        address: &str,
    ) -> Option<Place> {
        let mut mentions = places::read(words, &self.gazetteer, &self.region);
        let index = mentions.partition_point(|it| it.start < span.start);
        // The rules know the batch's region, which settles more names than the gazetteer alone can.
        if mentions.get(index).is_none_or(|it| it.start != span.start) {
            let overlaps = mentions.iter().any(|it| it.start < span.end && span.start < it.end);
            if overlaps || places::is_misread(words, &self.gazetteer, span.start) {
                return None;
            }
            let (entry, Range { start, end }) = (self.gazetteer.find_entry(address).ok()?, span.clone());
            mentions.insert(
                index,
                Mention { start, end, entry, is_certain: false, is_address: false, is_harmed: false },
            );
        }
        let subjects = places::without_asides(text, words, &attribution::subjects(&mentions));
        subjects
            .iter()
            .any(|it| (it.start..it.end).contains(&span.start))
            .then(|| mentions[index].entry.place())
    }

    /// Whether the file places a report apart from its text.
    pub(super) fn has_own_place(&self, report: &Report) -> bool {
        report.point.is_some()
            || self
                .location(report)
                .is_some_and(|it| it.entry.extent < Extent::Country && !self.is_abroad(it.entry))
    }

    fn is_abroad(&self, entry: &Entry) -> bool {
        !self.gazetteer.is_in_area(entry) && (self.gazetteer.has_area() || self.region.excludes(entry))
    }

    /// Whether it is abroad, or a small place far from what a large batch is about.
    pub(super) fn is_far(&self, entry: &Entry) -> bool {
        self.is_abroad(entry) || !entry.is_well_known() && self.region.is_remote(entry)
    }

    /// Whether a place with no figure or need of its own gets a claim. It does not if the report also names a place
    /// inside it, or names one in the batch's region while this one is outside. Nor does a place
    /// that a feed names in passing. `has_harm` says whether the report tells of any harm.
    pub(super) fn is_affected(
        &self,
        words: &[Word<'_>],
        subject: &Mention<'_>,
        subjects: &[Mention<'_>],
        has_harm: bool,
    ) -> bool {
        let is_home = |entry| self.gazetteer.is_in_area(entry) || self.region.has_country(entry);
        let entry = subject.entry;
        // "Strong in Liberia" tells of no harm, but its severity would pass for some.
        let is_only_strong = !has_harm && words.iter().any(|word| word.has(Cue::Grave));
        let is_passing = |it: &Mention<'_>| {
            let is_located =
                places::is_located(words, it) && !is_only_strong && !self.region.is_remote(it.entry);
            !it.is_harmed && !is_located && self.region.seldom_names(it.entry)
        };
        if is_passing(subject) {
            return false;
        }
        let is_remote = self.region.is_remote(entry);
        !subjects.iter().any(|other| {
            entry.contains(other.entry) && !is_passing(other)
                || is_home(other.entry) && !is_home(entry)
                || is_remote && self.region.has_province(other.entry)
        })
    }

    /// Falls back on the report's location column and coordinates when its text names nothing smaller than a country.
    pub(super) fn located(&self, mut claim: Claim, report: &Report) -> Claim {
        if claim.place.as_ref().is_none_or(|place| place.extent == Extent::Country) {
            let agrees = |own: &Place| {
                claim.place.as_ref().is_none_or(|it| it.country == own.country || own.country.is_none())
            };
            claim.place = self.own_place(report).filter(agrees).or(claim.place);
        }
        if self.is_only_a_topic(&claim) {
            claim.place = None;
        }
        claim
    }

    /// Whether a claim's place is a country that only labels the talk around it. A large batch is full of those. There
    /// a country is the place only of a toll or a need, and only if the batch is about that country.
    fn is_only_a_topic(&self, claim: &Claim) -> bool {
        let has_figure =
            claim.deaths.or(claim.injured).or(claim.affected).is_some() || !claim.needs.is_empty();
        let country = claim
            .place
            .as_ref()
            .filter(|it| it.extent == Extent::Country)
            .and_then(|it| it.country.as_deref());
        self.region.is_significant() && country.is_some_and(|code| !has_figure || !self.region.has_code(code))
    }

    /// The place in the location column, or the town at the coordinates if that says it more exactly.
    fn own_place(&self, report: &Report) -> Option<Place> {
        let nearest = || self.gazetteer.nearest(report.point?);
        match self.location(report).map(|it| it.entry.place()) {
            Some(town) if town.extent == Extent::Town => Some(town),
            Some(wide) => nearest().filter(|town| wide.contains(town)).or(Some(wide)),
            None => nearest(),
        }
    }
}

//! The countries and provinces that a batch of reports is about, learned from its unambiguous place names.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::gazetteer::Entry;
use crate::{Extent, Point};

/// The fewest mentions that put a place in the region. One mention may be a passing remark.
const MIN_MENTIONS: usize = 2;
/// A country needs one in this many of the mentions, since a disaster seldom strikes more than a few.
const COUNTRY_SHARE: usize = 5;
/// A province needs one in this many, since a disaster may well strike a dozen.
const PROVINCE_SHARE: usize = 15;

/// From this many mentions on, a country that is not among the frequent ones is not so by chance.
const SIGNIFICANT_MENTIONS: usize = 100;
/// A batch has a focus if one place has one in this many of its mentions.
const FOCUS_SHARE: usize = 5;
/// A place with fewer than one in this many is seldom named.
const OFTEN_SHARE: usize = 50;

/// From this many mentions of provinces or places in them, a batch may be called local to the frequent ones.
const LOCAL_MENTIONS: usize = 40;
/// The percentage of those mentions that the frequent provinces must then have.
const LOCAL_PERCENT: usize = 60;
/// A place this far from each of them is not struck by the same event, as a rule.
const REMOTE_KM: f64 = 300.0;

#[derive(Debug, Default)]
pub(super) struct Region {
    /// Each affected country, with its affected provinces.
    countries: HashMap<String, HashSet<String>>,
    mentions: usize,
    /// How often the places at each position are named beyond doubt.
    named: HashMap<([u64; 2], Extent), usize>,
    /// Whether one place has much of the talk, as in a feed and unlike in a survey of villages.
    is_focused: bool,
    /// The places named in the affected provinces, if the batch is large and mostly about those.
    core: Vec<Point>,
}

impl Region {
    pub(super) fn of(mentioned: &[&Entry]) -> Self {
        let countries = mentioned.iter().filter_map(|entry| entry.divisions.country.as_deref());
        let countries = frequent(countries, COUNTRY_SHARE).map(|country| (country.into(), HashSet::new()));
        let mut named = HashMap::new();
        mentioned.iter().for_each(|it| *named.entry((position(it), it.extent)).or_default() += 1);
        let mut region = Self {
            countries: countries.collect(),
            mentions: mentioned.len(),
            is_focused: named.values().any(|count| count * FOCUS_SHARE >= mentioned.len()),
            named,
            core: Vec::new(),
        };
        let provinces = mentioned
            .iter()
            .filter_map(|it| it.divisions.country.as_deref().zip(it.divisions.province.as_deref()));
        for (country, province) in frequent(provinces.clone(), PROVINCE_SHARE) {
            if let Some(provinces) = region.countries.get_mut(country) {
                provinces.insert(province.into());
            }
        }
        let inside = Vec::from_iter(mentioned.iter().filter(|entry| region.has_province(entry)));
        let all = provinces.count();
        if all >= LOCAL_MENTIONS && 100 * inside.len() >= LOCAL_PERCENT * all {
            let mut seen = HashSet::new();
            region.core = inside.iter().filter(|it| seen.insert(position(it))).map(|it| it.point).collect();
        }
        region
    }

    /// Whether the batch is large and about a few provinces, and this place is far from them.
    pub(super) fn is_remote(&self, entry: &Entry) -> bool {
        !self.core.is_empty()
            && !entry.is_added
            && entry.extent < Extent::Region
            && !self.has_province(entry)
            && self.core.iter().all(|point| point.km_to(entry.point) > REMOTE_KM)
    }

    pub(super) fn has_town(&self, entry: &Entry) -> bool {
        entry.extent == Extent::Town && self.times_named(entry) >= MIN_MENTIONS
    }

    /// Whether the batch is large, is mostly about a few other places, and hardly names this one.
    pub(super) fn seldom_names(&self, entry: &Entry) -> bool {
        self.is_significant()
            && self.is_focused
            && !entry.is_added
            && self.times_named(entry) * OFTEN_SHARE < self.mentions
    }

    fn times_named(&self, entry: &Entry) -> usize {
        self.named.get(&(position(entry), entry.extent)).copied().unwrap_or(0)
    }

    pub(super) fn is_known(&self) -> bool {
        !self.countries.is_empty()
    }

    /// Whether the batch is large, and plainly about other countries.
    pub(super) fn excludes(&self, entry: &Entry) -> bool {
        self.is_significant() && !self.has_country(entry)
    }

    /// Whether the batch is large enough to say which countries it is about.
    pub(super) fn is_significant(&self) -> bool {
        self.mentions >= SIGNIFICANT_MENTIONS && self.is_known()
    }

    pub(super) fn has_code(&self, country: &str) -> bool {
        self.countries.contains_key(country)
    }

    pub(super) fn has_country(&self, entry: &Entry) -> bool {
        self.provinces_around(entry).is_some()
    }

    pub(super) fn has_province(&self, entry: &Entry) -> bool {
        let province = entry.divisions.province.as_deref();
        self.provinces_around(entry)
            .zip(province)
            .is_some_and(|(affected, province)| affected.contains(province))
    }

    fn provinces_around(&self, entry: &Entry) -> Option<&HashSet<String>> {
        self.countries.get(entry.divisions.country.as_deref()?)
    }
}

fn position(entry: &Entry) -> [u64; 2] {
    [entry.point.lat, entry.point.lon].map(f64::to_bits)
}

/// Returns the values that make up at least one in `share` of `items`.
fn frequent<T: Eq + Hash>(items: impl Iterator<Item = T>, share: usize) -> impl Iterator<Item = T> {
    let mut counts: HashMap<T, usize> = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let min = MIN_MENTIONS.max(counts.values().sum::<usize>() / share);
    counts.into_iter().filter(move |(_, count)| *count >= min).map(|(item, _)| item)
}

//! The countries and provinces that a batch of reports is about, learned from its unambiguous place names.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::gazetteer::Entry;

/// The fewest mentions that put a place in the region. One mention may be a passing remark.
const MIN_MENTIONS: usize = 2;
/// A country needs one in this many of the mentions, since a disaster seldom strikes more than a few.
const COUNTRY_SHARE: usize = 5;
/// A province needs one in this many, since a disaster may well strike a dozen.
const PROVINCE_SHARE: usize = 15;

/// From this many mentions on, a country that is not among the frequent ones is not so by chance.
const SIGNIFICANT_MENTIONS: usize = 100;

#[derive(Debug, Default)]
pub(super) struct Region {
    /// Each affected country, with its affected provinces.
    countries: HashMap<String, HashSet<String>>,
    mentions: usize,
}

impl Region {
    pub(super) fn of(mentioned: &[&Entry]) -> Self {
        let countries = mentioned.iter().filter_map(|entry| entry.divisions.country.as_deref());
        let countries = frequent(countries, COUNTRY_SHARE).map(|country| (country.into(), HashSet::new()));
        let mut region = Self { countries: countries.collect(), mentions: mentioned.len() };
        let provinces = mentioned
            .iter()
            .filter_map(|it| it.divisions.country.as_deref().zip(it.divisions.province.as_deref()));
        for (country, province) in frequent(provinces, PROVINCE_SHARE) {
            if let Some(provinces) = region.countries.get_mut(country) {
                provinces.insert(province.into());
            }
        }
        region
    }

    pub(super) fn is_known(&self) -> bool {
        !self.countries.is_empty()
    }

    /// Whether the batch is large, and plainly about other countries.
    pub(super) fn excludes(&self, entry: &Entry) -> bool {
        self.mentions >= SIGNIFICANT_MENTIONS && self.is_known() && !self.has_country(entry)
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

/// Returns the values that make up at least one in `share` of `items`.
fn frequent<T: Eq + Hash>(items: impl Iterator<Item = T>, share: usize) -> impl Iterator<Item = T> {
    let mut counts: HashMap<T, usize> = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let min = MIN_MENTIONS.max(counts.values().sum::<usize>() / share);
    counts.into_iter().filter(move |(_, count)| *count >= min).map(|(item, _)| item)
}

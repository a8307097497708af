//! An entry of the gazetteer: one name of one place.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Extent, Place, Point};

/// The weight of a place of 100,000 people.
const WELL_KNOWN: i32 = 50;

/// How likely a name is to mean something other than the place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ambiguity {
    Distinct,
    /// Also a person's name or a less common word.
    NameOrRareWord,
    /// Also an everyday word.
    CommonWord,
    /// A code such as `TX`, which only qualifies the name before it.
    Code,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Divisions {
    pub country: Option<Cow<'static, str>>,
    pub province: Option<Cow<'static, str>>,
    pub district: Option<Cow<'static, str>>,
}

#[derive(Debug)]
pub(crate) struct Entry {
    /// The name that finds it, folded.
    pub key: String,
    /// How many words that name has.
    pub words: usize,
    pub ambiguity: Ambiguity,
    /// The population in tenths of a power of ten, so 50 is 100,000; less for an alias.
    pub weight: i32,
    /// Whether the officer added it with `--places`.
    pub is_added: bool,
    /// Whether it is its country's capital.
    pub is_capital: bool,
    pub name: String,
    pub extent: Extent,
    pub divisions: Divisions,
    pub point: Point,
}

impl Entry {
    pub(super) fn added(place: &Place, name: &str) -> Self {
        let [country, province, district] =
            [&place.country, &place.province, &place.district].map(|name| name.clone().map(Cow::Owned));
        Self {
            key: fold(name),
            words: name.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty()).count(),
            ambiguity: Ambiguity::Distinct,
            weight: 0,
            is_added: true,
            is_capital: false,
            name: place.name.clone(),
            extent: place.extent,
            divisions: Divisions { country, province, district },
            point: place.point,
        }
    }

    pub(crate) fn place(&self) -> Place {
        let Divisions { country, province, district } = &self.divisions;
        let [country, province, district] =
            [country, province, district].map(|name| name.as_deref().map(String::from));
        Place { name: self.name.clone(), extent: self.extent, district, province, country, point: self.point }
    }

    pub(crate) fn km_to(&self, other: &Self) -> f64 {
        self.point.km_to(other.point)
    }

    pub(crate) fn shares_country(&self, other: &Self) -> bool {
        self.divisions.country == other.divisions.country
    }

    /// Whether it is well enough known to be named without an "in" before it or a province after it.
    pub(crate) fn is_well_known(&self) -> bool {
        self.prominence() >= WELL_KNOWN
    }

    /// Whether both are names of one place.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.point == other.point && self.extent == other.extent && self.name == other.name
    }

    /// The rank of this place among those of the same name. A division often has its chief town's name, and then the
    /// town is usually meant, so a division must be five times larger to come first.
    pub(crate) fn prominence(&self) -> i32 {
        self.weight - if matches!(self.extent, Extent::Town | Extent::Country) { 0 } else { 7 }
    }
}

/// The part of sorted `entries` that is not before `key`.
pub(super) fn from<'a>(entries: &'a [Entry], key: &str) -> &'a [Entry] {
    &entries[entries.partition_point(|entry| entry.key.as_str() < key)..]
}

/// Reduces a name to its key: only the letters and digits, in lower case and without accents, so that
/// `#PortauPrince` finds its town.
pub(crate) fn fold(name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return name.to_ascii_lowercase();
    }
    let letters = name.nfkd().flat_map(char::to_lowercase);
    letters.filter(|letter| letter.is_alphanumeric() && !is_combining_mark(*letter)).collect()
}

//! The names of items and of their units, reduced to what tells them apart.

use std::sync::LazyLock;

use regex::Regex;

use crate::table::folded;

/// Each unit's own name, then its others.
const UNITS: [&str; 7] = [
    "litres litre liter litro l lt ltr",
    "m3 cbm",
    "kg kilo kilogram kilogramme kilogramo",
    "tonnes tonne ton tonelada t mt",
    "gallons gallon galon galone gal",
    "m2 sqm",
    "kcal",
];
/// Units that convert: each with the base that it shares, and how many of that it holds. Gallons are US gallons.
const SIZES: [(&str, &str, f64); 5] = [
    ("litres", "litres", 1.0),
    ("gallons", "litres", 3.785_411_784),
    ("m3", "litres", 1000.0),
    ("kg", "kg", 1.0),
    ("tonnes", "kg", 1000.0),
];
/// What a heading may say that quantities are counted in, besides a measure.
const PACKS: [&str; 8] = ["pallet", "boxe", "carton", "case", "bale", "bag", "sack", "bottle"];
const PIECES: &str = "piece pc pce each ea unit item no number count unidad unidade unite pieza";

#[expect(clippy::expect_used, reason = "the pattern is fixed, and tested")]
static PACK_SIZE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:([0-9]+) *[x×] *)?([0-9]+(?:[.,][0-9]{1,2})?)[ -]*([a-z]+3?)").expect("a valid pattern")
});

/// Folds a name and puts its words in the singular.
pub(super) fn singular(name: &str) -> String {
    let name = folded(name);
    let words =
        name.split(' ').map(|word| word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(word));
    let spelt_out = ["cubic metre", "cubic meter", "metro cubico", "metre cube"];
    spelt_out.iter().fold(words.collect::<Vec<_>>().join(" "), |name, long| name.replace(long, "m3"))
}

/// The measure that a singular word names.
pub(super) fn measure(word: &str) -> Option<&'static str> {
    UNITS.iter().find(|names| names.split(' ').any(|name| name == word))?.split(' ').next()
}

/// One spelling for each unit. None for pieces.
pub(super) fn unit(text: &str) -> Option<String> {
    let word = singular(text);
    (!PIECES.split(' ').any(|piece| piece == word)).then(|| measure(&word).map_or(word, str::to_owned))
}

/// The base that a unit converts to, and how many of that it holds.
pub(super) fn size(unit: &str) -> Option<(&'static str, f64)> {
    SIZES.iter().find(|(name, ..)| *name == unit).map(|(_, base, size)| (*base, *size))
}

/// What one pack holds by a name such as "rice 25 kg" or "water 6 x 1.5 l": a base, and how many of that.
pub(super) fn pack_size(name: &str) -> Option<(&'static str, f64)> {
    PACK_SIZE.captures_iter(&name.to_lowercase()).find_map(|found| {
        // The last digits of "1,000 l" are no size of their own.
        let amount = Some(&found[2]).filter(|digits| !digits.starts_with("00"))?.replace(',', ".");
        let count = found.get(1).map_or(Some(1.0), |count| count.as_str().parse::<f64>().ok())?;
        let (base, size) = match singular(&found[3]).as_str() {
            "ml" => ("litres", 0.001),
            word => size(measure(word)?)?,
        };
        Some((base, count * amount.parse::<f64>().ok()? * size)).filter(|(_, size)| size.is_normal())
    })
}

/// Whether a singular word names a container of several units, or of an unknown amount.
pub(super) fn is_pack(word: &str) -> bool {
    PACKS.contains(&word)
        || matches!(word, "box" | "caja" | "saco" | "sac" | "botella" | "bouteille" | "truckload")
}

/// A singular name without the words for what it is packed in.
pub(super) fn without_packs(name: &str) -> String {
    name.split(' ').filter(|word| !is_pack(word)).collect::<Vec<_>>().join(" ")
}

/// The one unit that a heading such as `Quantity (m3)` or `qty_kg` names.
pub(super) fn in_heading(heading: &str) -> Option<String> {
    let heading = singular(heading);
    let is_unit =
        |word: &&str| measure(word).is_some() || PACKS.contains(word) || ["pc", "piece"].contains(word);
    match heading.split(' ').filter(is_unit).collect::<Vec<_>>()[..] {
        [only] => unit(only),
        _ => None,
    }
}

/// A singular name without the measure that it is counted in, and that measure. In "rice 25 kg" it is a pack's size.
pub(super) fn split(kind: &str) -> (String, Option<&'static str>) {
    if kind.split(' ').any(|word| word.starts_with(|letter: char| letter.is_ascii_digit())) {
        return (kind.into(), None);
    }
    let rest: Vec<_> = kind.split(' ').filter(|word| measure(word).is_none()).collect();
    (rest.join(" "), kind.split(' ').find_map(measure))
}

//! The names of items and of their units, reduced to what tells them apart.

use crate::table::folded;

/// Each unit's own name, then its others.
const UNITS: [&str; 7] = [
    "litres litre liter l lt ltr",
    "m3 cbm",
    "kg kilo kilogram kilogramme",
    "tonnes tonne ton t mt",
    "gallons gallon gal",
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
const PIECES: [&str; 10] = ["piece", "pc", "pce", "each", "ea", "unit", "item", "no", "number", "count"];

/// Folds a name and puts its words in the singular.
pub(super) fn singular(name: &str) -> String {
    let name = folded(name);
    let words =
        name.split(' ').map(|word| word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(word));
    words.collect::<Vec<_>>().join(" ").replace("cubic metre", "m3").replace("cubic meter", "m3")
}

/// The measure that a singular word names.
pub(super) fn measure(word: &str) -> Option<&'static str> {
    UNITS.iter().find(|names| names.split(' ').any(|name| name == word))?.split(' ').next()
}

/// One spelling for each unit. None for pieces.
pub(super) fn unit(text: &str) -> Option<String> {
    let word = singular(text);
    (!PIECES.contains(&word.as_str())).then(|| measure(&word).map_or(word, str::to_owned))
}

/// The base that a unit converts to, and how many of that it holds.
pub(super) fn size(unit: &str) -> Option<(&'static str, f64)> {
    SIZES.iter().find(|(name, ..)| *name == unit).map(|(_, base, size)| (*base, *size))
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

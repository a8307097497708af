//! The default need factors, for items that the officer gives none for.

use super::factors::Factor::{self, Daily, Once};
use super::factors::ResolvedFactor;
use super::goods::Goods;
use super::units::{measure, singular};

const WATER: &str = "15 litres a person a day (Sphere)";
const DRY_FOOD: &str = "0.6 kg a person a day (Sphere's 2,100 kcal; 3,500 kcal a kg is ours)";
const RATION: &str = "1 ration a person a day (Sphere's 2,100 kcal; that a ration holds them is ours)";
const TENT: &str = "1 for 5 people (Sphere's 3.5 m² a person; a size of 17.5 m² is ours)";
const CONTAINER: &str = "2 for 5 people (Sphere's 2 a household; a household of 5 is ours)";
const HOUSEHOLD: &str = "1 for 5 people (ours, not Sphere's)";

/// Words that do not change what an item is.
const IGNORED_WORDS: &str = "of and in for family household relief emergency standard drinking potable clean safe bottled \
     fresh bulk dry daily day ready to eat plastic fleece wool woollen thermal heavy duty medium high collapsible \
     foldable folding mobile basic supply supplie stock qty quantity pc piece unit";

/// The names of an item between bars, the measure that it is in, and its factor. Of the rows for one name, the first
/// serves where no unit is given. The codes start those of the Red Cross catalogue, which Sahana uses.
const DEFAULTS: &[(&str, &str, Factor, &str)] = &[
    ("water|eau|agua", "litres", Daily(15.0), WATER),
    ("water|eau|agua", "m3", Daily(0.015), WATER),
    ("water", "gallons", Daily(15.0 / 3.785_411_784), "15 litres a person a day (Sphere), in US gallons"),
    ("food|ration|food ration|food pack|ration pack", "", Daily(1.0), RATION),
    (
        "meal|food meal|hot meal|mre",
        "",
        Daily(3.0),
        "3 meals a person a day (Sphere's 2,100 kcal; 700 a meal is ours)",
    ),
    ("rice|flour|wheat flour|maize|cereal|grain|food", "kg", Daily(0.6), DRY_FOOD),
    ("rice|flour|wheat flour|maize|cereal|grain|food", "tonnes", Daily(0.0006), DRY_FOOD),
    ("food", "kcal", Daily(2100.0), "2,100 kcal a person a day (Sphere)"),
    ("tent|shelter|shelter tent|hshetent*", "", Once(0.2), TENT),
    (
        "tarpaulin|tarp|shelter tarpaulin|sheet|tarpaulin sheet|hshetarp*",
        "",
        Once(0.4),
        "2 for 5 people (ours, to cover Sphere's 3.5 m² a person)",
    ),
    ("shelter|shelter space|sheeting|tarpaulin", "m2", Once(3.5), "3.5 m² a person (Sphere)"),
    ("blanket|sleeping mat|hsheblan*", "", Once(1.0), "1 a person (Sphere)"),
    (
        "bucket|water bucket|jerrycan|jerrican|jerry can|water container|hconbuck*|hconjcan*",
        "",
        Once(0.4),
        CONTAINER,
    ),
    ("mosquito net|bed net|hshemnet*", "", Once(0.4), "2 for 5 people (ours, not Sphere's)"),
    ("kit|hygiene kit|hygiene parcel|dignity kit|cleaning kit|krelhyg*|krelclea*", "", Once(0.2), HOUSEHOLD),
    (
        "shelter kit|shelter tool kit|kitchen set|kitchen kit|cooking set|krelshek*|krelcooset*",
        "",
        Once(0.2),
        HOUSEHOLD,
    ),
    (
        "medical kit|medical|med kit|medkit|health kit|first aid kit|trauma kit",
        "",
        Once(0.01),
        "1 for 100 people (ours: Sphere has no such standard)",
    ),
    (
        "medical team|health team|rescue team|search rescue team|sar team|team",
        "",
        Once(0.001),
        "1 for 1,000 people (ours: Sphere has no such standard)",
    ),
];

/// Finds an item's default factor. Only a name whose every word is understood matches: a water filter is not water,
/// nor a box of tents a tent.
pub(super) fn find(goods: &Goods) -> Option<ResolvedFactor> {
    let (name, mut unit) = (singular(&goods.name), goods.unit.as_deref());
    let (mut words, mut is_sized) = (Vec::new(), false);
    for word in name.split(' ').filter(|word| !IGNORED_WORDS.split_whitespace().any(|plain| plain == *word)) {
        match measure(word) {
            _ if word.starts_with(|letter: char| letter.is_ascii_digit()) => is_sized = true,
            Some(named) if !is_sized => unit = unit.or(Some(named)),
            None if !(is_sized && matches!(word, "x" | "m" | "person")) => words.push(word),
            _ => {}
        }
    }
    // A unit such as `kit` or `ration` counts pieces, and may finish the name.
    let counted = unit.filter(|unit| measure(unit).is_none());
    words.extend(counted.filter(|counted| !words.contains(counted) && *counted != "set"));
    let (name, measured) = (words.join(" "), unit.and_then(measure));
    let is_called =
        |known: &str| known.strip_suffix('*').map_or(known == name, |code| name.starts_with(code));
    let (_, own, factor, basis) = DEFAULTS.iter().find(|(names, own, factor, _)| {
        // The size of a bucket does not change how many people need. That of a sack of rice does.
        let is_in_packs = is_sized && matches!(factor, Daily(_));
        names.split('|').any(is_called) && measured.map_or(!is_in_packs, |measured| measured == *own)
    })?;
    let unit = goods.unit.clone().or_else(|| (!own.is_empty()).then(|| (*own).to_owned()));
    let assumed = if measured.is_none() && !own.is_empty() {
        format!("; the stock is taken to be in {own}")
    } else {
        String::new()
    };
    Some((*factor, unit, format!("{basis}{assumed}")))
}

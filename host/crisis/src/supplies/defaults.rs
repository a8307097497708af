//! The default need factors, weights and volumes, for items that the officer gives none for.

use super::factors::Factor::{self, Daily, Household, HouseholdEvery, Once};
use super::factors::ResolvedFactor;
use super::goods::Goods;
use super::loads::UnitLoad;
use super::names::{self, FAMILY_FOOD_PACK};
use super::units::{self, singular};

// `{size}` stands for the household size, which is known only with the incidents.
const WATER: &str = "15 litres a person a day (Sphere)";
const DRY_FOOD: &str = "0.6 kg a person a day (Sphere's 2,100 kcal; 3,500 kcal a kg is ours)";
const RATION: &str = "1 ration a person a day (Sphere's 2,100 kcal; that a ration holds them is ours)";
const TENT: &str = "1 for {size} people (ours: one a household, to cover Sphere's 3.5 m² a person)";
const CONTAINER: &str = "2 for {size} people (Sphere's 2 a household)";
const HOUSEHOLD: &str = "1 for {size} people (ours, not Sphere's)";

/// How long a family's pack of food lasts, unless its name says.
const FAMILY_PACK_DAYS: u32 = 3;

/// The usual names of items between bars, the measure that they are in, and their factor. Of the rows for one name,
/// the first serves where no unit is given.
const FACTORS: &[(&str, &str, Factor, &str)] = &[
    ("water", "litres", Daily(15.0), WATER),
    ("water", "m3", Daily(0.015), WATER),
    ("water", "gallons", Daily(15.0 / 3.785_411_784), "15 litres a person a day (Sphere), in US gallons"),
    ("food|ration", "", Daily(1.0), RATION),
    ("meal", "", Daily(3.0), "3 meals a person a day (Sphere's 2,100 kcal; 700 a meal is ours)"),
    ("rice|flour|maize|cereal|grain|food", "kg", Daily(0.6), DRY_FOOD),
    ("rice|flour|maize|cereal|grain|food", "tonnes", Daily(0.0006), DRY_FOOD),
    ("food", "kcal", Daily(2100.0), "2,100 kcal a person a day (Sphere)"),
    ("tent|shelter", "", Household(1.0), TENT),
    ("tarpaulin", "", Household(2.0), "2 for {size} people (ours, to cover Sphere's 3.5 m² a person)"),
    ("shelter|shelter space|sheeting|tarpaulin", "m2", Once(3.5), "3.5 m² a person (Sphere)"),
    ("blanket|sleeping mat", "", Once(1.0), "1 a person (Sphere)"),
    ("bucket|jerrycan", "", Household(2.0), CONTAINER),
    ("mosquito net", "", Household(2.0), "2 for {size} people (ours, not Sphere's)"),
    ("kit|hygiene kit|dignity kit|cleaning kit|shelter kit|kitchen set", "", Household(1.0), HOUSEHOLD),
    (
        "medical kit|first aid kit|trauma kit",
        "",
        Once(0.01),
        "1 for 100 people (ours: Sphere has no such standard)",
    ),
    (TEAMS, "", Once(0.001), "1 for 1,000 people (ours: Sphere has no such standard)"),
];
const TEAMS: &str = "medical team|health team|rescue team|search rescue team|sar team|team";

/// The usual names of items, their measure, and the kg and m³ of one unit as it is packed. Those of blankets and
/// buckets are from ESUPS, and the rest are our own round figures.
const LOADS: &[(&str, &str, f64, f64)] = &[
    ("water", "litres", 1.0, 0.001),
    ("rice|flour|maize|cereal|grain|food", "kg", 1.0, 0.0015),
    ("food", "kcal", 1.0 / 3500.0, 0.0015 / 3500.0),
    ("food|ration", "", 0.6, 0.0015),
    ("meal", "", 0.5, 0.0015),
    (FAMILY_FOOD_PACK, "", 9.0, 0.02),
    ("tent|shelter", "", 55.0, 0.2),
    ("tarpaulin", "", 4.5, 0.012),
    ("shelter|shelter space|sheeting|tarpaulin", "m2", 0.2, 0.0005),
    ("blanket", "", 1.5, 0.01),
    ("sleeping mat", "", 0.9, 0.005),
    ("bucket", "", 0.91, 0.00617),
    ("jerrycan", "", 0.3, 0.003),
    ("mosquito net", "", 0.5, 0.002),
    ("hygiene kit|dignity kit|cleaning kit|kitchen set|first aid kit", "", 5.0, 0.02),
    ("shelter kit|medical kit|trauma kit", "", 12.0, 0.04),
    // A team travels in its own vehicles.
    (TEAMS, "", 0.0, 0.0),
];

/// Finds an item's default factor. Only a name whose every word is understood matches: a water filter is not water,
/// nor a box of tents a tent.
pub(super) fn find(goods: &Goods) -> Option<ResolvedFactor> {
    let parsed = names::parse(&goods.name, goods.unit.as_deref());
    if parsed.name == FAMILY_FOOD_PACK {
        let days = stated_days(&goods.name).unwrap_or(FAMILY_PACK_DAYS);
        let period = if days == 1 { "a day".into() } else { format!("every {days} days") };
        let basis = format!("1 for a family of {{size}} {period} (ours, not Sphere's)");
        return Some((HouseholdEvery(1.0, days), goods.unit.clone(), basis));
    }
    if parsed.is_for_family {
        return Some((Household(1.0), goods.unit.clone(), HOUSEHOLD.into()));
    }
    let (_, own, factor, basis) = FACTORS.iter().find(|(names, own, factor, _)| {
        // The size of a bucket does not change how many people need. That of a sack of rice does.
        let is_in_packs = parsed.is_sized && matches!(factor, Daily(_));
        names.split('|').any(|name| name == parsed.name)
            && parsed.measure.map_or(!is_in_packs, |measured| measured == *own)
    })?;
    let unit = goods.unit.clone().or_else(|| (!own.is_empty()).then(|| (*own).to_owned()));
    let assumed = if parsed.measure.is_none() && !own.is_empty() {
        format!("; the stock is taken to be in {own}")
    } else {
        String::new()
    };
    Some((*factor, unit, format!("{basis}{assumed}")))
}

/// The days in a name such as "family pack, 5 days" or "daily family ration".
fn stated_days(name: &str) -> Option<u32> {
    let name = singular(name);
    let words: Vec<_> = name.split(' ').collect();
    let stated = words.windows(2).find_map(|pair| match pair[1] {
        "day" | "dia" | "jour" => pair[0].parse::<u32>().ok(),
        "week" | "semana" | "semaine" => pair[0].parse::<u32>().ok()?.checked_mul(7),
        "month" | "me" | "moi" => pair[0].parse::<u32>().ok()?.checked_mul(30),
        _ => None,
    });
    let implied = words.iter().find_map(|word| match *word {
        "daily" => Some(1),
        "weekly" => Some(7),
        "monthly" => Some(30),
        _ => None,
    });
    stated.filter(|days| *days > 0).or(implied)
}

/// The default weight and volume of one `unit` of an item. A measure, or a pack's size, gives one of them whatever
/// the item is.
pub(super) fn load(name: &str, unit: Option<&str>) -> UnitLoad {
    let parsed = names::parse(name, unit);
    let measured = parsed.measure.map(|measure| units::size(measure).unwrap_or((measure, 1.0)));
    let listed = |name: &str, (base, size): (&str, f64)| {
        let (.., kg, m3) =
            LOADS.iter().find(|(names, own, ..)| *own == base && names.split('|').any(|it| it == name))?;
        Some(UnitLoad { kg: Some(kg * size), m3: Some(m3 * size) })
    };
    let by_measure = |(base, size): (&str, f64)| UnitLoad {
        kg: (base == "kg").then_some(size),
        m3: (base == "litres").then_some(size / 1000.0),
    };
    match (measured, units::pack_size(name)) {
        (Some(measured), _) => listed(&parsed.name, measured).unwrap_or_else(|| by_measure(measured)),
        (None, Some(pack @ ("kg", _))) => {
            let known =
                listed(&units::without_packs(&parsed.name), pack).or_else(|| listed(&parsed.name, ("", 1.0)));
            by_measure(pack).or(known.unwrap_or_default())
        }
        // Litres in a name are what a bottle of water weighs, but only what an empty bucket can hold.
        (None, pack) => listed(&parsed.name, ("", 1.0))
            .or_else(|| listed(&units::without_packs(&parsed.name), pack?))
            .unwrap_or_default(),
    }
}

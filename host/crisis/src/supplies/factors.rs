//! Need factors, which say how much of an item people need, and the officer's tables of them.

use std::collections::BTreeMap;
use std::path::Path;

use super::goods::{Goods, ITEM, UNIT};
use super::loads::{self, LoadColumn, UnitLoad};
use super::units::{self, singular};
use crate::HouseholdSize;
use crate::table::{Field, InputError, Row, Table, folded};

const ONCE: Field =
    Field("per_person per_capita quantity_per_person units_per_person items_per_person need_per_person");
const DAILY: Field = Field(
    "per_person_per_day per_person_day per_person_a_day per_capita_per_day quantity_per_person_per_day \
     daily_per_person per_day daily factor",
);
const PERSONS_PER_ITEM: Field = Field("persons_per_item people_per_item persons_per_unit people_per_unit");
const HOUSEHOLD: Field = Field("per_household per_family quantity_per_household quantity_per_family");
const HOUSEHOLD_DAILY: Field = Field("per_household_per_day per_family_per_day");
const KINDS: [Field; 5] = [ONCE, DAILY, PERSONS_PER_ITEM, HOUSEHOLD, HOUSEHOLD_DAILY];
/// The column that says whether a row's factor is for one day.
const PERIOD: Field = Field("per period basis");
/// The columns by which ESUPS limits a row to one kind of disaster, month or country.
const CONDITIONS: [Field; 3] = [Field("disaster_type"), Field("month"), Field("ggl_country")];

/// A need factor: the units that one person or one household needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Factor {
    /// For a person, once.
    Once(f64),
    /// For a person, each day.
    Daily(f64),
    /// For a household, once.
    Household(f64),
    /// For a household, each time that this many days have passed.
    HouseholdEvery(f64, u32),
}

impl Factor {
    /// The units that these people need at a time, and how many days those last if they are used up.
    fn round(self, people: u64, size: HouseholdSize) -> (f64, Option<u32>) {
        let (people, households) = (people as f64, people as f64 / size.get());
        match self {
            Self::Once(units) => (units * people, None),
            Self::Daily(units) => (units * people, Some(1)),
            Self::Household(units) => (units * households, None),
            Self::HouseholdEvery(units, days) => (units * households, Some(days)),
        }
    }

    pub(super) fn need(self, people: u64, size: HouseholdSize, days: u32) -> u64 {
        let (units, lasts) = self.round(people, size);
        let exact = units * f64::from(lasts.map_or(1, |lasts| days.div_ceil(lasts)));
        // In binary, 0.1 × 30 can come to a hair over 3, which must not round up to 4.
        (exact * (1.0 - 8.0 * f64::EPSILON)).ceil() as u64
    }

    /// The units that these people use up in a day, or None if the factor is not one by the day.
    pub(super) fn daily_use(self, people: u64, size: HouseholdSize) -> Option<f64> {
        let (units, lasts) = self.round(people, size);
        Some(units / f64::from(lasts?))
    }

    fn times(self, ratio: f64) -> Self {
        match self {
            Self::Once(units) => Self::Once(units * ratio),
            Self::Daily(units) => Self::Daily(units * ratio),
            Self::Household(units) => Self::Household(units * ratio),
            Self::HouseholdEvery(units, days) => Self::HouseholdEvery(units * ratio, days),
        }
    }
}

/// A factor, the unit that it is in, and the sentence that explains it.
pub(super) type ResolvedFactor = (Factor, Option<String>, String);

/// Values by item and unit.
type ByItem<T> = BTreeMap<(String, Option<String>), T>;

/// The officer's factors, weights and volumes.
#[derive(Default)]
pub(super) struct Factors {
    needs: ByItem<(Factor, String)>,
    loads: ByItem<UnitLoad>,
    /// The first fault in a weight or volume. It matters only to a plan with trucks.
    pub(super) load_fault: Option<InputError>,
}

impl Factors {
    /// Adds the rows of one file, which may have only weights and volumes.
    pub(super) fn read(&mut self, path: &Path, notes: &mut Vec<String>) -> Result<(), InputError> {
        let table = Table::read(path, &|header| {
            u8::from(header.has(ITEM) && header.width() > 1)
                * (1 + u8::from(KINDS.iter().any(|it| header.has(*it))))
        })?;
        let (item, unit, period) = (table.required(ITEM)?, table.column(UNIT)?, table.column(PERIOD)?);
        let kinds: Vec<_> = KINDS.iter().map(|field| table.column(*field)).collect::<Result<_, _>>()?;
        let sizes = LoadColumn::of_items(&table, &[]);
        let unit = unit.filter(|unit| sizes.iter().all(|column| column.index != *unit));
        let first = kinds.iter().flatten().copied().chain(sizes.iter().map(|column| column.index)).next();
        let first = first.ok_or_else(|| {
            table.missing_error("a column called `per_person`, `per_person_per_day` or `persons_per_item`")
        })?;
        let conditions: Vec<_> =
            CONDITIONS.iter().map(|field| table.column(*field)).collect::<Result<_, _>>()?;
        self.load_fault = self.load_fault.take().or_else(|| loads::unitless_error(&table));

        let mut narrowed = 0;
        for row in table.rows().filter(|row| !row.is_total(&[Some(item)])) {
            let is_narrow = |text: &str| {
                !matches!(text.to_lowercase().as_str(), "default" | "-1" | "-1.0" | "all" | "any")
            };
            if conditions.iter().filter_map(|column| row.value(*column)).any(is_narrow) {
                narrowed += 1;
                continue;
            }
            let key = (singular(&row.name(item)?), row.value(unit).and_then(units::unit));
            if sizes.iter().any(|column| row.value(column.index).is_some()) {
                let known = self.loads.entry(key.clone()).or_default();
                let disagrees = || row.error(item, "an earlier row gives this item another weight or volume");
                match loads::read(row, &sizes).and_then(|load| known.joined(load).ok_or_else(disagrees)) {
                    Ok(load) => *known = load,
                    Err(fault) => _ = self.load_fault.get_or_insert(fault),
                }
                if kinds.iter().all(|column| row.value(*column).is_none()) {
                    continue;
                }
            }
            let (factor, basis) = read_factor(row, &kinds, period)?.ok_or_else(|| {
                row.error(first, "a row needs one factor, and persons per item must be over 0")
            })?;
            let earlier = self.needs.insert(key, (factor, format!("{basis} (the officer's factor)")));
            if earlier.is_some_and(|(earlier, _)| earlier != factor) {
                return Err(row.error(item, "an earlier row gives this item another factor"));
            }
        }
        if narrowed > 0 {
            notes.push(format!(
                "Factors for one type of disaster, month or country are not used: {narrowed} rows."
            ));
        }
        Ok(())
    }

    pub(super) fn has_needs(&self) -> bool {
        !self.needs.is_empty()
    }

    pub(super) fn find(&self, goods: &Goods) -> Option<ResolvedFactor> {
        if let Some((unit, (factor, basis))) = in_own_unit(&self.needs, goods) {
            return Some((*factor, goods.unit.clone().or_else(|| unit.clone()), basis.clone()));
        }
        let ((factor, basis), ratio, [unit, own]) = in_other_measure(&self.needs, goods)?;
        Some((factor.times(ratio), Some(own.to_owned()), format!("{basis}, in {unit}")))
    }

    /// The weight and volume of one unit of the stock.
    pub(super) fn load(&self, goods: &Goods) -> UnitLoad {
        let converted =
            || in_other_measure(&self.loads, goods).map(|(load, ratio, _)| load.times(ratio.recip()));
        in_own_unit(&self.loads, goods).map(|(_, load)| *load).or_else(converted).unwrap_or_default()
    }
}

/// A row's factor, if it has exactly one. `kinds` are the columns of [`KINDS`].
fn read_factor(
    row: Row<'_>,
    kinds: &[Option<usize>],
    period: Option<usize>,
) -> Result<Option<(Factor, String)>, InputError> {
    let is_daily = row.parsed(period, |_, text| match folded(text).trim_start_matches("per ") {
        "day" | "daily" | "person day" | "person per day" | "person a day" => Ok(true),
        "person" | "once" => Ok(false),
        _ => Err("is neither `person` nor `day`".into()),
    })?;
    let numbers: Vec<_> = kinds.iter().map(|column| row.measure(*column)).collect::<Result<_, _>>()?;
    Ok(Some(match (&numbers[..], is_daily) {
        (&[Some(units), None, None, None, None], None | Some(false))
        | (&[None, Some(units), None, None, None], Some(false)) => {
            (Factor::Once(units), format!("{units} a person"))
        }
        (&[Some(units), None, None, None, None] | &[None, Some(units), None, None, None], _) => {
            (Factor::Daily(units), format!("{units} a person a day"))
        }
        (&[None, None, Some(people), None, None], None | Some(false)) if people > 0.0 => {
            (Factor::Once(people.recip()), format!("1 for {people} people"))
        }
        (&[None, None, None, Some(units), None], None | Some(false)) => {
            (Factor::Household(units), format!("{units} for a household of {{size}}"))
        }
        (&[None, None, None, Some(units), None] | &[None, None, None, None, Some(units)], _) => {
            (Factor::HouseholdEvery(units, 1), format!("{units} a day for a household of {{size}}"))
        }
        _ => return Ok(None),
    }))
}

/// The value that is given in the stock's unit, or in none, with the unit that its row names.
fn in_own_unit<'a, T>(values: &'a ByItem<T>, goods: &Goods) -> Option<(&'a Option<String>, &'a T)> {
    let name = singular(&goods.name);
    let in_its_unit = values.get_key_value(&(goods.kind.clone(), goods.unit.clone()));
    // Stock that names no unit is in that of its factor.
    let in_any = || {
        values
            .range((name.clone(), None)..)
            .next()
            .filter(|((item, _), _)| *item == name && goods.unit.is_none())
    };
    let found = in_its_unit.or_else(|| values.get_key_value(&(name.clone(), None))).or_else(in_any);
    found.map(|((_, unit), value)| (unit, value))
}

/// The value that is given in another measure than the stock's, how many of the stock's that measure holds, and the
/// two measures.
fn in_other_measure<'a, T>(values: &'a ByItem<T>, goods: &'a Goods) -> Option<(&'a T, f64, [&'a str; 2])> {
    let (name, named) = units::split(&goods.kind);
    let own = goods.unit.as_deref().or(named)?;
    let (base, size) = units::size(own)?;
    values.iter().find_map(|((item, unit), value)| {
        let (item, named) = units::split(item);
        let unit = unit.as_deref().or(named).filter(|_| item == name)?;
        Some((value, units::size(unit).filter(|(other, _)| *other == base)?.1 / size, [unit, own]))
    })
}

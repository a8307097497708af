//! Need factors, which say how much of an item one person needs, and the officer's table of them.

use std::collections::BTreeMap;
use std::path::Path;

use super::goods::{Goods, ITEM, UNIT};
use super::units::{self, singular};
use crate::table::{Field, InputError, Table, folded};

const ONCE: Field =
    Field("per_person per_capita quantity_per_person units_per_person items_per_person need_per_person");
const DAILY: Field = Field(
    "per_person_per_day per_person_day per_person_a_day per_capita_per_day quantity_per_person_per_day \
     daily_per_person per_day daily factor",
);
const PERSONS_PER_ITEM: Field = Field("persons_per_item people_per_item persons_per_unit people_per_unit");
/// The column that says whether a row's factor is for one day.
const PERIOD: Field = Field("per period basis");
/// The columns by which ESUPS limits a row to one kind of disaster, month or country.
const CONDITIONS: [Field; 3] = [Field("disaster_type"), Field("month"), Field("ggl_country")];

/// A need factor: the units that one person needs, once or each day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Factor {
    Once(f64),
    Daily(f64),
}

impl Factor {
    pub(super) fn need(self, people: u64, days: u32) -> u64 {
        let exact = match self {
            Self::Once(units) => units * people as f64,
            Self::Daily(units) => units * people as f64 * f64::from(days),
        };
        // In binary, 0.1 × 30 can come to a hair over 3, which must not round up to 4.
        (exact * (1.0 - 8.0 * f64::EPSILON)).ceil() as u64
    }
}

/// A factor, the unit that it is in, and the sentence that explains it.
pub(super) type ResolvedFactor = (Factor, Option<String>, String);

/// The officer's factors, by item and unit.
#[derive(Default)]
pub(super) struct Factors(BTreeMap<(String, Option<String>), (Factor, String)>);

impl Factors {
    pub(super) fn read(path: &Path, notes: &mut Vec<String>) -> Result<Self, InputError> {
        let table = Table::read(path, &|header| {
            (header.has(ITEM) && [ONCE, DAILY, PERSONS_PER_ITEM].iter().any(|field| header.has(*field)))
                .into()
        })?;
        let (item, unit, period) = (table.required(ITEM)?, table.column(UNIT)?, table.column(PERIOD)?);
        let (once, daily, shared) =
            (table.column(ONCE)?, table.column(DAILY)?, table.column(PERSONS_PER_ITEM)?);
        let first = once.or(daily).or(shared);
        let first = first.ok_or_else(|| {
            table.missing_error("a column called `per_person`, `per_person_per_day` or `persons_per_item`")
        })?;
        let conditions: Vec<_> =
            CONDITIONS.iter().map(|field| table.column(*field)).collect::<Result<_, _>>()?;

        let (mut factors, mut narrowed) = (BTreeMap::new(), 0);
        for row in table.rows().filter(|row| !row.is_total(&[Some(item)])) {
            let is_narrow = |text: &str| {
                !matches!(text.to_lowercase().as_str(), "default" | "-1" | "-1.0" | "all" | "any")
            };
            if conditions.iter().filter_map(|column| row.value(*column)).any(is_narrow) {
                narrowed += 1;
                continue;
            }
            let is_daily = row.parsed(period, |_, text| match folded(text).trim_start_matches("per ") {
                "day" | "daily" | "person day" | "person per day" | "person a day" => Ok(true),
                "person" | "once" => Ok(false),
                _ => Err("is neither `person` nor `day`".into()),
            })?;
            let (factor, basis) =
                match (row.measure(once)?, row.measure(daily)?, row.measure(shared)?, is_daily) {
                    (Some(units), None, None, None | Some(false))
                    | (None, Some(units), None, Some(false)) => {
                        (Factor::Once(units), format!("{units} a person"))
                    }
                    (Some(units), None, None, _) | (None, Some(units), None, _) => {
                        (Factor::Daily(units), format!("{units} a person a day"))
                    }
                    (None, None, Some(people), None | Some(false)) if people > 0.0 => {
                        (Factor::Once(people.recip()), format!("1 for {people} people"))
                    }
                    _ => {
                        return Err(
                            row.error(first, "a row needs one factor, and persons per item must be over 0")
                        );
                    }
                };
            let key = (singular(&row.name(item)?), row.value(unit).and_then(units::unit));
            let earlier = factors.insert(key, (factor, format!("{basis} (the officer's factor)")));
            if earlier.is_some_and(|(earlier, _)| earlier != factor) {
                return Err(row.error(item, "an earlier row gives this item another factor"));
            }
        }
        if narrowed > 0 {
            notes.push(format!(
                "Factors for one type of disaster, month or country are not used: {narrowed} rows."
            ));
        }
        Ok(Self(factors))
    }

    pub(super) fn find(&self, goods: &Goods) -> Option<ResolvedFactor> {
        let name = singular(&goods.name);
        let in_its_unit = self.0.get_key_value(&(goods.kind.clone(), goods.unit.clone()));
        // Stock that names no unit is in that of its factor.
        let in_any = || {
            self.0
                .range((name.clone(), None)..)
                .next()
                .filter(|((item, _), _)| *item == name && goods.unit.is_none())
        };
        let found = in_its_unit.or_else(|| self.0.get_key_value(&(name.clone(), None))).or_else(in_any);
        let Some(((_, unit), (factor, basis))) = found else { return self.converted(goods) };
        Some((*factor, goods.unit.clone().or_else(|| unit.clone()), basis.clone()))
    }

    /// The factor that is given in another measure than the stock's.
    fn converted(&self, goods: &Goods) -> Option<ResolvedFactor> {
        let (name, named) = units::split(&goods.kind);
        let own = goods.unit.as_deref().or(named)?;
        let (base, size) = units::size(own)?;
        self.0.iter().find_map(|((item, unit), (factor, basis))| {
            let (item, named) = units::split(item);
            let unit = unit.as_deref().or(named).filter(|_| item == name)?;
            let ratio = units::size(unit).filter(|(other, _)| *other == base)?.1 / size;
            let factor = match *factor {
                Factor::Once(units) => Factor::Once(units * ratio),
                Factor::Daily(units) => Factor::Daily(units * ratio),
            };
            Some((factor, Some(own.to_owned()), format!("{basis}, in {unit}")))
        })
    }
}

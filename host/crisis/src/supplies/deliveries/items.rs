//! Finds the item of today's stock that a delivery was of, and converts its unit.

use std::collections::HashMap;

use crate::supplies::item::Item;
use crate::supplies::names;
use crate::supplies::units::{self, singular};

/// What an item's name and unit come to.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum ItemMatch {
    /// This item of the stock, of which one delivered unit is this many.
    Found(usize, f64),
    /// Any of these items.
    Ambiguous(Vec<(usize, f64)>),
    /// This item, but in a unit that cannot be converted.
    OtherUnit(usize),
    NotInStock,
}

/// Today's items, by what a delivery may call them.
pub(super) struct Items<'a> {
    items: &'a [Item],
    by_name: HashMap<String, Vec<usize>>,
    by_usual_name: HashMap<String, Vec<usize>>,
    found: HashMap<(String, Option<String>), ItemMatch>,
}

impl<'a> Items<'a> {
    pub(super) fn new(items: &'a [Item]) -> Self {
        let (mut by_name, mut by_usual_name) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, item) in items.iter().enumerate() {
            by_name.entry(singular(&item.name)).or_default().push(index);
            let usual = names::parse(&item.name, item.unit.as_deref()).name;
            by_usual_name.entry(units::without_packs(&usual)).or_default().push(index);
        }
        Self { items, by_name, by_usual_name, found: HashMap::new() }
    }

    pub(super) fn find(&mut self, name: &str, unit: Option<&str>) -> ItemMatch {
        let key = (name.to_owned(), unit.map(str::to_owned));
        if let Some(found) = self.found.get(&key) {
            return found.clone();
        }
        let found = self.search(name, unit);
        self.found.insert(key, found.clone());
        found
    }

    fn search(&self, name: &str, unit: Option<&str>) -> ItemMatch {
        let plain = unit.and_then(units::unit);
        let usual = |unit| {
            // What is left without the packing may be another name of the item.
            let unpacked = units::without_packs(&names::parse(name, unit).name);
            self.by_usual_name
                .get(&unpacked)
                .or_else(|| self.by_usual_name.get(&names::parse(&unpacked, None).name))
        };
        let mut miss = ItemMatch::NotInStock;
        for named in
            [self.by_name.get(&singular(name)), usual(plain.as_deref()), usual(None)].into_iter().flatten()
        {
            let fitting: Vec<_> = named
                .iter()
                .filter_map(|&index| Some((index, ratio(name, unit, &self.items[index])?)))
                .collect();
            match fitting[..] {
                [] => miss = ItemMatch::OtherUnit(named[0]),
                [(index, ratio)] => return ItemMatch::Found(index, ratio),
                _ => return ItemMatch::Ambiguous(fitting),
            }
        }
        miss
    }
}

/// How many units of `item` one `unit` of the goods called `name` is.
fn ratio(name: &str, unit: Option<&str>, item: &Item) -> Option<f64> {
    let plain = unit.and_then(units::unit);
    let (given, own) = (names::parse(name, plain.as_deref()), names::parse(&item.name, item.unit.as_deref()));
    let size = |measure: &'static str| units::size(measure).unwrap_or((measure, 1.0));
    let divided =
        |(base, given): (&str, f64), (own_base, own): (&str, f64)| (base == own_base).then_some(given / own);
    let packed = || unit.and_then(units::pack_size).or_else(|| units::pack_size(name));
    let packing =
        |name: &str| name.split(' ').find(|word| units::is_pack(word)).map(|it| it.replace("boxe", "box"));
    match (given.measure, own.measure) {
        (Some(given), Some(own)) => divided(size(given), size(own)),
        (Some(given), None) => divided(size(given), units::pack_size(&item.name)?),
        (None, Some(own)) => match packed() {
            Some(packed) => divided(packed, size(own)),
            // A bare number is in the stock's unit, but pieces of water are no litres.
            None => (unit.is_none() && packing(&given.name).is_none()).then_some(1.0),
        },
        (None, None) => match packed().zip(units::pack_size(&item.name)).filter(|_| item.is_used_up()) {
            Some((given, own)) => divided(given, own),
            None if unit.is_none() && packing(&given.name).is_none() => Some(1.0),
            None => {
                let is_same =
                    packing(&given.name) == packing(&own.name) && given.is_for_family <= own.is_for_family;
                let is_renamed = given.is_for_family && !item.is_used_up() && packing(&own.name).is_none();
                (is_same || is_renamed).then_some(1.0)
            }
        },
    }
}

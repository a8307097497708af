//! Merges an item that is stocked in several units. Kept apart, each would be given the people's whole need.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::goods::Goods;
use super::{defaults, units};
use crate::table::Quoted;

/// What an item is, whichever measure it is in: its bare name and the base of its unit.
type Substance = (String, &'static str);

fn measured(goods: &Goods) -> Option<(Substance, String, f64)> {
    let (name, named) = units::split(&goods.kind);
    let unit = goods.unit.clone().or(named.map(str::to_owned)).or_else(|| defaults::find(goods)?.1)?;
    let (base, size) = units::size(&unit)?;
    Some(((name, base), unit, size))
}

/// Converts each substance to the smallest unit that it is stocked in, and keeps that entry's position in `all`.
pub(super) fn in_one_unit(mut all: Vec<Goods>, notes: &mut Vec<String>) -> Vec<Goods> {
    let mut measures: Vec<_> =
        (0..).zip(&all).filter_map(|(index, it)| Some((index, measured(it)?))).collect();
    measures.sort_by(|(_, (.., one)), (_, (.., other))| one.total_cmp(other));
    let (mut smallest, mut is_kept) = (HashMap::new(), vec![true; all.len()]);
    for (index, (substance, unit, size)) in measures {
        let (target, target_unit, target_size): &(usize, String, f64) = match smallest.entry(substance) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(first) => {
                first.insert((index, unit, size));
                continue;
            }
        };
        for (depot, held) in std::mem::take(&mut all[index].held) {
            let sum = all[*target].held.entry(depot).or_default();
            *sum = sum.saturating_add((held as f64 * size / target_size).round() as u64);
        }
        all[*target].load = all[*target].load.or(all[index].load.times(target_size / size));
        is_kept[index] = false;
        let [from, to] = [index, *target].map(|index| Quoted(&all[index].name));
        notes.push(format!("The stock of {from} in {unit} is counted with that of {to} in {target_unit}."));
    }
    all.into_iter().zip(is_kept).filter_map(|(goods, is_kept)| is_kept.then_some(goods)).collect()
}

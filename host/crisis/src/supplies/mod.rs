//! Stock, depots, roads, trucks, need factors and earlier deliveries, and the allocation problem that they make.

mod conversion;
mod defaults;
pub(crate) mod deliveries;
mod demand;
mod depots;
mod distances;
mod factors;
mod goods;
mod item;
mod loads;
mod names;
mod passability;
mod place_names;
mod roads;
mod site;
mod starter;
mod stock;
#[cfg(test)]
mod tests;
mod trucks;
mod units;
pub(crate) mod wording;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::Need;
use crate::allocation::MAX_RESOURCES;
use crate::gazetteer::LazyGazetteer;
use crate::table::{InputError, Quoted};
pub use deliveries::{History, StockCounted};
pub use demand::{Demand, PlanSettings};
pub use depots::Depot;
use distances::Distances;
use factors::Factors;
pub use item::Item;
pub(crate) use loads::UnitLoad;
pub(crate) use starter::People;
use stock::Stock;
use trucks::{Fleets, TruckColumns};

/// The officer's files.
#[derive(Clone, Debug, Default)]
pub struct SupplyFiles {
    /// What each depot holds.
    pub stock: PathBuf,
    /// Where the depots are.
    pub depots: Option<PathBuf>,
    /// How far each place is from each depot.
    pub distances: Option<PathBuf>,
    /// How much a person needs, and what a unit weighs.
    pub factors: Vec<PathBuf>,
    /// What each depot's trucks carry.
    pub trucks: Option<PathBuf>,
}

/// All that the executor knows besides the incidents and what was delivered to them.
#[derive(Clone, Debug)]
pub struct Supplies {
    /// The depots, in the order of the stock file.
    pub depots: Vec<Depot>,
    /// The items, in the same order.
    pub items: Vec<Item>,
    /// What the officer should know about how the files were read, a sentence each.
    pub notes: Vec<String>,
    /// The needs that stock without a factor would meet.
    pub(crate) unplanned: BTreeSet<Need>,
    /// The units held, by depot, then by item.
    stock: Vec<Vec<u64>>,
    distances: Distances,
    fleets: Fleets,
}

impl Supplies {
    /// Reads the files. It calls `gazetteer` only for a name that they do not place.
    pub fn load(files: &SupplyFiles, gazetteer: LazyGazetteer<'_>) -> Result<Self, InputError> {
        let mut notes = Vec::new();
        let Stock { depots: mut sites, goods, mut fleets, load_fault, .. } =
            Stock::read(&files.stock, &mut notes)?;
        let listing =
            files.depots.as_deref().map(|path| depots::locate_by_file(&mut sites, path)).transpose()?;
        if let Some(table) = &listing
            && let Some(columns) = TruckColumns::find(table, &mut notes)?
        {
            fleets.read_table(table, &columns, &sites)?;
        }
        if let Some(path) = &files.trucks {
            fleets.read_file(path, &sites, &mut notes)?;
        }
        notes.extend(fleets.lacking_note(&sites));
        let distances = files.distances.as_ref().map(|path| Distances::read(path, &mut sites, gazetteer));
        let distances = distances.transpose()?.unwrap_or_default();
        notes.extend(distances.unmatched_depots_note());
        notes.extend(distances.closed_roads_note(&sites));
        let depots = depots::located(sites, files.depots.as_deref(), &distances, gazetteer, &mut notes)?;

        let mut own = Factors::default();
        for path in &files.factors {
            own.read(path, &mut notes)?;
        }
        let stock = vec![Vec::new(); depots.len()];
        let mut supplies =
            Self { depots, items: Vec::new(), notes, unplanned: BTreeSet::new(), stock, distances, fleets };
        supplies.add_items(goods, &own, &files.stock)?;
        supplies.check_loads(load_fault.or(own.load_fault), &files.stock)?;
        Ok(supplies)
    }

    /// Adds the goods that have a factor, and notes the others.
    fn add_items(&mut self, all: Vec<goods::Goods>, own: &Factors, file: &Path) -> Result<(), InputError> {
        let mut unplanned = Vec::new();
        for goods in all {
            let default = || {
                let rule = defaults::find(&goods)?;
                if own.has_needs() {
                    self.notes
                        .push(format!("The factors lack {}, so it has the default.", Quoted(&goods.name)));
                }
                Some(rule)
            };
            let meets = names::need_met_by(&goods.name, goods.unit.as_deref());
            let Some((factor, unit, basis)) = own.find(&goods).or_else(default) else {
                unplanned.push(Quoted(&goods.name).to_string());
                self.unplanned.extend(meets);
                continue;
            };
            for (depot, held) in self.stock.iter_mut().enumerate() {
                held.push(goods.whole_units_at(depot));
            }
            if goods.has_fractions() {
                self.notes
                    .push(format!("The stock of {} is rounded down to whole units.", Quoted(&goods.name)));
            }
            let given = goods.load.or(own.load(&goods));
            let load = given.or(defaults::load(&goods.name, unit.as_deref()));
            self.items.push(Item {
                name: goods.name,
                unit,
                meets,
                load,
                has_default_load: load != given,
                factor,
                basis,
            });
        }
        if self.items.len() > MAX_RESOURCES {
            let message = format!("it is over the limit of {MAX_RESOURCES} items with a need per person");
            return Err(InputError::new(file.display(), message));
        }
        if !unplanned.is_empty() {
            let names = unplanned.join(", ");
            let advice =
                "give a file with the columns item,per_person or item,per_person_per_day to --factors";
            if self.items.is_empty() {
                let message = format!("no item has a known need per person ({names}); {advice}");
                return Err(InputError::new(file.display(), message));
            }
            self.notes.push(format!(
                "Not planned, for want of a need per person: {names}. To plan them, {advice}."
            ));
        }
        Ok(())
    }

    /// Checks that every limit on transport can be applied. `fault` is the first in the files' weights and volumes.
    fn check_loads(&self, fault: Option<InputError>, file: &Path) -> Result<(), InputError> {
        let (mut unweighed, mut unmeasured) = (BTreeSet::new(), BTreeSet::new());
        for (index, (depot, stock)) in self.depots.iter().zip(&self.stock).enumerate() {
            if self.fleets.is_unbounded(index) {
                let message =
                    "some of its trucks have only a weight, and others only a volume; give each the same";
                return Err(InputError::new(format!("the depot {}", Quoted(&depot.name)), message));
            }
            let capacity = self.fleets.capacity(index, 1);
            if let Some(fault) = fault.as_ref().filter(|_| capacity.kg.or(capacity.m3).is_some()) {
                return Err(fault.clone());
            }
            for (item, _) in self.items.iter().zip(stock).filter(|(_, held)| **held > 0) {
                unweighed.extend((capacity.kg.is_some() && item.load.kg.is_none()).then_some(&item.name));
                unmeasured.extend((capacity.m3.is_some() && item.load.m3.is_none()).then_some(&item.name));
            }
        }
        let lacking = [(unweighed, "weight", "unit_kg"), (unmeasured, "volume", "unit_m3")];
        let faults = lacking.iter().filter(|(items, ..)| !items.is_empty()).map(|(items, what, column)| {
            format!(
                "trucks are limited by {what}, and the {what} of {} is not known; give it in a column `{column}` here or in --factors",
                wording::listed(items)
            )
        });
        match faults.collect::<Vec<_>>().join(". Also, ") {
            message if message.is_empty() => Ok(()),
            message => Err(InputError::new(file.display(), message)),
        }
    }
}

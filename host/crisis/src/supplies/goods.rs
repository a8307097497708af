//! One item of stock, and the columns that name an item and its unit.

use std::collections::BTreeMap;

use super::loads::UnitLoad;
use crate::table::Field;

pub(super) const ITEM: Field = Field(
    "item item_name resource commodity product article supply supplies goods material item_description articulo \
     artikel #item+name #item item_type description item_code",
);
pub(super) const UNIT: Field = Field("unit units unit_of_measure uom unite unidad einheit #item+unit #unit");

/// The stock of one item in one unit.
pub(super) struct Goods {
    pub(super) name: String,
    /// Its name as it is compared, without a unit that was added to tell it apart.
    pub(super) kind: String,
    pub(super) unit: Option<String>,
    /// The quantity at each depot, in thousandths so that fractions add up exactly.
    pub(super) held: BTreeMap<usize, u64>,
    /// The weight and volume of one unit, as far as the stock file gives them.
    pub(super) load: UnitLoad,
}

impl Goods {
    pub(super) fn whole_units_at(&self, depot: usize) -> u64 {
        self.held.get(&depot).map_or(0, |held| held / 1000)
    }

    pub(super) fn has_fractions(&self) -> bool {
        self.held.values().any(|held| held % 1000 > 0)
    }
}

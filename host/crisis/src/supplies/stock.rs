//! Reads what each depot holds: a row for each item, or a column.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::conversion;
use super::goods::{Goods, ITEM, UNIT};
use super::loads::{self, LoadColumn, UnitLoad};
use super::site::{DEPOT, Site};
use super::trucks::{Fleets, TruckColumns};
use super::units::{self, singular};
use crate::allocation::MAX_DEPOTS;
use crate::table::{Field, Header, InputError, LAT, LON, Quoted, Row, Table, folded};

const CODE: Field = Field("item_code code sku #item+code");
const QUANTITY: Field = Field(
    "quantity qty quantity_available available quantity_on_hand on_hand in_stock stock amount count balance quantite \
     cantidad menge anzahl #quantity #capacity #value total_quantity total units number quantity* qty*",
);
/// Columns of numbers that are not items.
const NOT_ITEMS: Field = Field("total totals sum grand_total id no row index depot_id");

/// The limit on items in stock: far above any one catalogue, and enough to keep in memory. Fewer are planned, since
/// most have no factor.
const MAX_ITEMS: usize = 5_000;

#[derive(Default)]
pub(super) struct Stock {
    pub(super) depots: Vec<Site>,
    pub(super) goods: Vec<Goods>,
    pub(super) fleets: Fleets,
    /// The first fault in a weight or volume. It matters only to a plan with trucks.
    pub(super) load_fault: Option<InputError>,
    depot_indices: HashMap<String, usize>,
    goods_indices: HashMap<(String, Option<String>), usize>,
}

fn rank(header: &Header) -> u8 {
    let is_long = header.has(ITEM) && header.has(QUANTITY);
    let is_placed = header.has(LAT) && header.has(LON);
    4 * u8::from(is_long) + 2 * u8::from(is_placed) + u8::from(header.has(DEPOT) && header.width() > 1)
}

impl Stock {
    pub(super) fn read(path: &Path, notes: &mut Vec<String>) -> Result<Self, InputError> {
        let table = Table::read(path, &rank)?;
        notes.extend(table.unread.clone());
        let (depot, point, item) =
            (table.column(DEPOT)?, table.point_columns(LAT, LON)?, table.column(ITEM)?);
        let key = depot.or(point.map(|[lat, _]| lat)).map_or_else(|| table.required(DEPOT), Ok)?;
        let mut rows = Vec::new();
        for row in table.rows().filter(|row| !row.is_total(&[depot, item])) {
            // "North total" and "Total tents" are sums. A depot with such a name has coordinates.
            let has_total = |column| {
                row.text(column).is_some_and(|text| {
                    folded(text).split(' ').any(|word| matches!(word, "total" | "totals" | "subtotal"))
                })
            };
            if has_total(item) || ((has_total(depot) || has_total(Some(0))) && row.point(point)?.is_none()) {
                notes.push(format!(
                    "Row {} of the stock is taken for a total, and is not counted.",
                    row.number()
                ));
            } else {
                rows.push(row);
            }
        }
        if rows.is_empty() {
            return Err(table.error("it has no rows of stock"));
        }

        let trucks = TruckColumns::find(&table, notes)?;
        let mut taken: Vec<_> = trucks.iter().flat_map(TruckColumns::indices).collect();
        let mut stock = Self::default();
        if let Some(item) = item {
            let (quantity, code) = (table.required(QUANTITY)?, table.column(CODE)?);
            taken.push(quantity);
            let sizes = LoadColumn::of_items(&table, &taken);
            taken.extend(sizes.iter().map(|column| column.index));
            stock.load_fault = loads::unitless_error(&table);
            let unit = table.column(UNIT)?.filter(|unit| !taken.contains(unit));
            let heading_unit = units::in_heading(table.header.name(quantity));
            for row in rows {
                let depot = stock.depot(row, key, Site::read(row, depot, point)?, trucks.as_ref())?;
                let name = row.name(
                    code.filter(|code| row.text(item).is_none() && row.text(*code).is_some()).unwrap_or(item),
                )?;
                let held = row
                    .quantity(quantity)?
                    .ok_or_else(|| row.error(quantity, "it has no number; write 0 for none"))?;
                let named = || units::split(&singular(&name)).1.map(str::to_owned);
                let own = row.value(unit).map(units::unit).or_else(|| named().map(Some));
                if let (Some(Some(own)), Some(headed)) = (&own, &heading_unit)
                    && own != headed
                {
                    let message = format!("the row is in {}, and the heading says {headed}", Quoted(own));
                    return Err(row.error(quantity, message));
                }
                let unit = row.value(unit).map_or_else(|| heading_unit.clone(), units::unit);
                let goods = stock.add(depot, name, unit, held).map_err(|fault| row.error(item, fault))?;
                let disagrees =
                    || row.error(item, "an earlier row gives one unit of it another weight or volume");
                match loads::read(row, &sizes).and_then(|load| goods.load.joined(load).ok_or_else(disagrees))
                {
                    Ok(load) => goods.load = load,
                    Err(fault) => _ = stock.load_fault.get_or_insert(fault),
                }
            }
        } else {
            taken.extend(depot.into_iter().chain(point.into_iter().flatten()));
            let columns = item_columns(&table, &rows, &taken, notes)?;
            for row in rows {
                let depot = stock.depot(row, key, Site::read(row, depot, point)?, trucks.as_ref())?;
                for &column in &columns {
                    let name = table.header.name(column).split_whitespace().collect::<Vec<_>>().join(" ");
                    let held = row.quantity(column)?.unwrap_or(0.0);
                    stock.add(depot, name, None, held).map_err(|fault| row.error(column, fault))?;
                }
            }
        }
        stock.goods = conversion::in_one_unit(stock.goods, notes);
        stock.add_unit_suffixes();
        Ok(stock)
    }

    fn depot(
        &mut self,
        row: Row<'_>,
        column: usize,
        site: Site,
        trucks: Option<&TruckColumns>,
    ) -> Result<usize, InputError> {
        let index = *self.depot_indices.entry(folded(&site.name)).or_insert(self.depots.len());
        match self.depots.get_mut(index) {
            Some(known) => known.place_at(site.point).map_err(|fault| row.error(column, fault))?,
            None if index < MAX_DEPOTS => self.depots.push(site),
            None => return Err(row.error(column, format!("it is over the limit of {MAX_DEPOTS} depots"))),
        }
        if let Some(columns) = trucks {
            self.fleets.add(index, row, columns)?;
        }
        Ok(index)
    }

    fn add(
        &mut self,
        depot: usize,
        name: String,
        unit: Option<String>,
        quantity: f64,
    ) -> Result<&mut Goods, String> {
        let kind = singular(&name);
        let index = *self.goods_indices.entry((kind.clone(), unit.clone())).or_insert(self.goods.len());
        if index == MAX_ITEMS {
            return Err(format!("it is over the limit of {MAX_ITEMS} items"));
        }
        if index == self.goods.len() {
            self.goods.push(Goods { name, kind, unit, held: BTreeMap::new(), load: UnitLoad::default() });
        }
        let held = self.goods[index].held.entry(depot).or_default();
        *held = held.checked_add((quantity * 1000.0).round() as u64).ok_or("its rows add up to too much")?;
        Ok(&mut self.goods[index])
    }

    fn add_unit_suffixes(&mut self) {
        let mut units: HashMap<String, usize> = HashMap::new();
        for goods in &self.goods {
            *units.entry(goods.kind.clone()).or_default() += 1;
        }
        for goods in self.goods.iter_mut().filter(|goods| units[&goods.kind] > 1) {
            goods.name.extend(goods.unit.as_ref().map(|unit| format!(" ({unit})")));
        }
    }
}

/// The columns that hold numbers, besides those that are `taken`.
fn item_columns(
    table: &Table,
    rows: &[Row<'_>],
    taken: &[usize],
    notes: &mut Vec<String>,
) -> Result<Vec<usize>, InputError> {
    let mut columns = Vec::new();
    for column in (0..table.header.width()).filter(|column| !taken.contains(column)) {
        let name = table.header.name(column);
        if folded(name).is_empty() || Header::of([name]).has(NOT_ITEMS) {
            continue;
        }
        if Header::of([name]).has(QUANTITY) {
            return Err(table.missing_error("a column called `item`"));
        }
        if rows.iter().any(|row| row.is_number(column)) {
            columns.push(column);
        } else if rows.iter().any(|row| row.value(column).is_some()) {
            notes
                .push(format!("The stock's column {} holds no numbers, so it is not an item.", Quoted(name)));
        }
    }
    if columns.is_empty() {
        return Err(
            table.missing_error("the columns `item` and `quantity`, or a column of numbers for each item")
        );
    }
    Ok(columns)
}

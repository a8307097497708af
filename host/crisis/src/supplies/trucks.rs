//! Reads each depot's trucks, which limit the weight and volume that it can send.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use wardpost_model::logistics::Capacity;

use super::goods::ITEM;
use super::loads::{LoadColumn, UnitLoad, VEHICLE_WORDS, heading_words};
use super::site::{DEPOT, DepotNames, Site};
use super::wording::listed;
use crate::table::{Field, InputError, Quoted, Row, Table};

pub(super) const COUNT: Field = Field(
    "trucks number_of_trucks no_of_trucks num_trucks n_trucks truck_count trucks_available available_trucks \
     vehicles number_of_vehicles no_of_vehicles vehicle_count lorries camiones camions vehiculos vehicules",
);
/// What the count may also be called in a file that is only about trucks.
const PLAIN_COUNT: Field = Field("count number quantity qty cantidad nombre");
const TRIPS: Field = Field("trips trips* number_of_trips no_of_trips runs rotations viajes* voyages*");
const CAPACITY_WORDS: &str = "capacity capacidad capacite max maximum load carga charge utile limit";
const FILLER_WORDS: &str = "per each in of de por par total metric trip";
const DIMENSION_WORDS: &str = "weight volume peso poid volumen";

/// The trucks of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Trucks {
    /// What they carry together, over all their trips. None is no limit.
    load: UnitLoad,
    /// Whether they make those trips each day.
    is_daily: bool,
}

/// The trucks of the depots that have any listed.
#[derive(Clone, Debug, Default)]
pub(super) struct Fleets(BTreeMap<usize, Vec<Trucks>>);

/// The columns of a table that tell of trucks.
pub(super) struct TruckColumns {
    count: Option<usize>,
    trips: Option<usize>,
    is_daily: bool,
    /// Those for one truck come before those for all.
    sizes: Vec<LoadColumn>,
    /// Whether a depot's trucks are repeated on the row of each of its items.
    are_repeated: bool,
}

impl TruckColumns {
    /// Finds them in a table of stock or of depots. A bare capacity is a truck's only beside a number of trucks, since
    /// it may be the warehouse's.
    pub(super) fn find(table: &Table, notes: &mut Vec<String>) -> Result<Option<Self>, InputError> {
        let mut columns = Self::with_sizes(table, table.column(COUNT)?)?;
        if columns.count.is_none() {
            let unread = columns.sizes.iter().find(|it| it.has(CAPACITY_WORDS) && !it.has(VEHICLE_WORDS));
            notes.extend(unread.map(|column| {
                let name = Quoted(table.header.name(column.index));
                format!("The column {name} limits nothing, since no column `trucks` is beside it.")
            }));
            columns.sizes.retain(|column| column.has(VEHICLE_WORDS));
        } else if columns.sizes.is_empty() {
            notes.push(
                "The column of trucks limits nothing, since none gives their `kg`, `tonnes` or `m3`.".into(),
            );
        }
        Ok(Some(columns).filter(|columns| !columns.sizes.is_empty()))
    }

    fn with_sizes(table: &Table, count: Option<usize>) -> Result<Self, InputError> {
        let (trips, are_repeated) = (table.column(TRIPS)?, table.header.has(ITEM));
        let known = [VEHICLE_WORDS, CAPACITY_WORDS, FILLER_WORDS, DIMENSION_WORDS].join(" ");
        let mut sizes = LoadColumn::all(table);
        sizes.retain(|column| {
            let is_of_item = are_repeated && column.has(DIMENSION_WORDS) && !column.has(CAPACITY_WORDS);
            column.has_only(&known) && (!is_of_item || column.has(VEHICLE_WORDS))
        });
        sizes.sort_by_key(|column| column.has("total fleet"));
        let says_daily = |word: &String| matches!(word.as_str(), "day" | "daily" | "dia" | "jour");
        let is_daily =
            trips.is_some_and(|trips| heading_words(table.header.name(trips)).iter().any(says_daily));
        Ok(Self { count, trips, is_daily, sizes, are_repeated })
    }

    pub(super) fn indices(&self) -> impl Iterator<Item = usize> {
        self.sizes.iter().map(|column| column.index).chain(self.count).chain(self.trips)
    }

    /// The trucks of a row, or None if it says nothing of any.
    fn read(&self, row: Row<'_>) -> Result<Option<Trucks>, InputError> {
        let Some(first) = self.indices().find(|column| row.value(*column).is_some()) else { return Ok(None) };
        let count = match self.count {
            Some(column) => row
                .count(Some(column))?
                .ok_or_else(|| row.error(column, "it has no number; write 0 for none"))?,
            None => 1,
        };
        let trips = row.measure(self.trips)?.unwrap_or(1.0);
        let mut load = UnitLoad::default();
        for column in &self.sizes {
            let size =
                if column.is_in_kg() { row.quantity(column.index)? } else { row.measure(column.index)? };
            let trucks = if column.has("total fleet") { count.min(1) } else { count };
            load = load.or(column.load(size).times(trucks as f64 * trips));
        }
        match load {
            _ if count == 0 => Ok(Some(Trucks { load: UnitLoad::EMPTY, is_daily: false })),
            UnitLoad { kg: None, m3: None } => {
                Err(row.error(first, "the row gives no weight or volume that a truck carries"))
            }
            load => Ok(Some(Trucks { load, is_daily: self.is_daily })),
        }
    }
}

impl Fleets {
    /// Adds a row's trucks to a depot's.
    pub(super) fn add(
        &mut self,
        depot: usize,
        row: Row<'_>,
        columns: &TruckColumns,
    ) -> Result<(), InputError> {
        let Some(trucks) = columns.read(row)? else { return Ok(()) };
        let fleet = self.0.entry(depot).or_default();
        match fleet.first().filter(|_| columns.are_repeated) {
            None => fleet.push(trucks),
            Some(earlier) if *earlier == trucks => {}
            Some(_) => {
                let message =
                    "an earlier row gives this depot other trucks; list several kinds in a file for --trucks";
                return Err(row.error(columns.indices().last().unwrap_or(0), message));
            }
        }
        Ok(())
    }

    /// Takes the trucks from a table, in place of any that its depots had. Returns its names that match no depot.
    pub(super) fn read_table(
        &mut self,
        table: &Table,
        columns: &TruckColumns,
        sites: &[Site],
    ) -> Result<BTreeSet<String>, InputError> {
        let (depot, names) = (table.required(DEPOT)?, DepotNames::of(sites));
        let (mut read, mut unmatched) = (Self::default(), BTreeSet::new());
        for row in table.rows().filter(|row| !row.is_total(&[Some(depot)])) {
            let name = row.name(depot)?;
            match names.find(&name) {
                Some(index) => read.add(index, row, columns)?,
                None => unmatched.extend(columns.read(row)?.map(|_| name)),
            }
        }
        self.0.extend(read.0);
        Ok(unmatched)
    }

    /// Reads `--trucks`.
    pub(super) fn read_file(
        &mut self,
        path: &Path,
        sites: &[Site],
        notes: &mut Vec<String>,
    ) -> Result<(), InputError> {
        let table = Table::read(path, &|header| {
            u8::from(header.has(DEPOT) && header.width() > 1) * (1 + u8::from(header.has(COUNT)))
        })?;
        let mut plain = table.header.find_all(PLAIN_COUNT).into_iter();
        let count = table
            .column(COUNT)?
            .or_else(|| plain.find(|column| table.rows().any(|row| row.is_number(*column))));
        let mut columns = TruckColumns::with_sizes(&table, count)?;
        // A column that describes the trucks has a name that an item's may have.
        columns.are_repeated &= table.header.has(Field("item item_name"));
        if columns.sizes.is_empty() {
            return Err(
                table.missing_error("a column called `kg`, `tonnes` or `m3`, for what one truck carries")
            );
        }
        let is_about_capacity = |index: &usize| {
            let known = |word: &String| {
                [CAPACITY_WORDS, DIMENSION_WORDS, "payload"].join(" ").split(' ').any(|it| it == word)
            };
            heading_words(table.header.name(*index)).iter().any(known)
                && table.rows().any(|row| row.is_number(*index))
        };
        if let Some(index) = (0..table.header.width())
            .filter(is_about_capacity)
            .find(|it| !columns.indices().any(|own| own == *it))
        {
            let name = Quoted(table.header.name(index));
            return Err(table.header_error(format!(
                "the column {name} is not understood; call it `kg`, `tonnes` or `m3`"
            )));
        }
        let unmatched = self.read_table(&table, &columns, sites)?;
        if unmatched.is_empty() && self.0.is_empty() {
            return Err(table.error("it has no rows of trucks"));
        }
        self.check_names(&table, &unmatched, sites, notes)
    }

    /// Refuses trucks under an unknown name while a depot has none, since a misspelling would lift its limit.
    fn check_names(
        &self,
        table: &Table,
        unmatched: &BTreeSet<String>,
        sites: &[Site],
        notes: &mut Vec<String>,
    ) -> Result<(), InputError> {
        let (unknown, lacking) = (listed(unmatched), self.lacking(sites));
        match (unmatched.is_empty(), lacking.is_empty()) {
            (true, _) => {}
            (false, true) => {
                notes.push(format!("The stock has no depot called {unknown}, so those trucks are not used."))
            }
            (false, false) => {
                return Err(table.error(format!(
                    "the stock has no depot called {unknown}, and no trucks are listed for {}; correct the name, or remove the row",
                    listed(&lacking)
                )));
            }
        }
        Ok(())
    }

    fn lacking<'a>(&self, sites: &'a [Site]) -> BTreeSet<&'a String> {
        sites
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.0.contains_key(index))
            .map(|(_, site)| &site.name)
            .collect()
    }

    /// A note on the depots that have no limit while others do.
    pub(super) fn lacking_note(&self, sites: &[Site]) -> Option<String> {
        let lacking = self.lacking(sites);
        (!self.0.is_empty() && !lacking.is_empty()).then(|| {
            format!("No trucks are listed for {}, so transport from there has no limit.", listed(&lacking))
        })
    }

    /// What a depot can send in a plan of this many days.
    pub(super) fn capacity(&self, depot: usize, days: u32) -> Capacity {
        let Some(fleet) = self.0.get(&depot) else { return Capacity::default() };
        let loads = || fleet.iter().map(|it| it.load.times(if it.is_daily { days.into() } else { 1.0 }));
        let (kg, m3): (Option<f64>, Option<f64>) =
            (loads().map(|it| it.kg).sum(), loads().map(|it| it.m3).sum());
        // With no trucks at all, the weight alone stops everything.
        Capacity { kg, m3: m3.filter(|_| kg != Some(0.0)) }
    }

    /// Whether a depot's trucks are given only by weight in one row and only by volume in another, which adds up to
    /// no limit.
    pub(super) fn is_unbounded(&self, depot: usize) -> bool {
        self.0.contains_key(&depot) && self.capacity(depot, 1) == Capacity::default()
    }
}

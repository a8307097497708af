//! The depots that the stock file names, and how other files refer to them.

use std::collections::HashMap;

use crate::Point;
use crate::table::{Field, InputError, Quoted, Row, folded};

/// The names of the depot column. ESUPS has a region under "warehouse", so its addresses come before that.
pub(super) const DEPOT: Field = Field(
    "depot depot_name depot_ggl_address_ascii ggl_address ggl_address_ascii depot_city warehouse warehouse_name \
     entrepot almacen bodega lager hub store facility site site_name location #loc+name #loc depot_id warehouse_id \
     place city town name",
);

/// How far apart two rows may put one depot. Rounded coordinates of one yard can differ by this much.
const SAME_DEPOT_KM: f64 = 2.0;

/// A depot from the stock file, whose coordinates may not be known yet.
pub(super) struct Site {
    pub(super) name: String,
    pub(super) point: Option<Point>,
    /// Its first cell in the stock file.
    pub(super) cell: String,
}

impl Site {
    /// Reads a row's depot. In a file without names, a depot is named after its coordinates.
    pub(super) fn read(
        row: Row<'_>,
        name: Option<usize>,
        columns: Option<[usize; 2]>,
    ) -> Result<Self, InputError> {
        let (point, column) = (row.point(columns)?, name.or(columns.map(|[lat, _]| lat)).unwrap_or(0));
        let name = match (name, point) {
            (None, Some(Point { lat, lon })) => {
                let (north, east) = (if lat < 0.0 { 'S' } else { 'N' }, if lon < 0.0 { 'W' } else { 'E' });
                format!("{:.4}{north} {:.4}{east}", lat.abs(), lon.abs())
            }
            _ => row.name(column)?,
        };
        Ok(Self { name, point, cell: row.cell(column) })
    }

    pub(super) fn place_at(&mut self, point: Option<Point>) -> Result<(), String> {
        if let Some(km) =
            self.point.zip(point).map(|(known, point)| known.km_to(point)).filter(|km| *km > SAME_DEPOT_KM)
        {
            return Err(format!(
                "an earlier row puts {} {km:.0} km from here; give each depot its own name",
                Quoted(&self.name)
            ));
        }
        self.point = self.point.or(point);
        Ok(())
    }
}

/// Finds the stock's depots by the names that other files give them.
pub(super) struct DepotNames {
    whole: HashMap<String, usize>,
    /// Depots by the part of their name before a comma. None where several share it.
    heads: HashMap<String, Option<usize>>,
}

impl DepotNames {
    pub(super) fn of(sites: &[Site]) -> Self {
        Self::new(&Vec::from_iter(sites.iter().map(|site| site.name.as_str())))
    }

    pub(super) fn new(names: &[&str]) -> Self {
        let mut heads = HashMap::new();
        for (index, (head, _)) in
            names.iter().enumerate().filter_map(|(index, name)| Some((index, name.split_once(',')?)))
        {
            heads.entry(folded(head)).and_modify(|shared| *shared = None).or_insert(Some(index));
        }
        Self { whole: names.iter().enumerate().map(|(index, name)| (folded(name), index)).collect(), heads }
    }

    /// Finds a depot by name. "Sanma" and "Sanma, Vanuatu" are one depot, whichever the stock has.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let whole = folded(name);
        self.whole.get(&whole).copied().or_else(|| match name.split_once(',') {
            Some((head, _)) => self.whole.get(&folded(head)).copied(),
            None => *self.heads.get(&whole)?,
        })
    }
}

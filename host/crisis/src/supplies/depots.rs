//! Finds where each depot is.

use std::collections::HashMap;
use std::path::Path;

use super::distances::Distances;
use super::{Depot, LazyGazetteer};
use crate::Point;
use crate::table::{Field, InputError, LAT, LON, Quoted, Row, Table, folded};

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
    cell: String,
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
pub(super) struct Names {
    whole: HashMap<String, usize>,
    /// Depots by the part of their name before a comma. None where several share it.
    heads: HashMap<String, Option<usize>>,
}

impl Names {
    pub(super) fn of(sites: &[Site]) -> Self {
        let mut heads = HashMap::new();
        for (index, (head, _)) in
            sites.iter().enumerate().filter_map(|(index, site)| Some((index, site.name.split_once(',')?)))
        {
            heads.entry(folded(head)).and_modify(|shared| *shared = None).or_insert(Some(index));
        }
        Self {
            whole: sites.iter().enumerate().map(|(index, site)| (folded(&site.name), index)).collect(),
            heads,
        }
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

/// Reads `--depots`, for the depots that have no coordinates in the stock file.
pub(super) fn locate_by_file(sites: &mut [Site], path: &Path) -> Result<(), InputError> {
    let table = Table::read(path, &|header| {
        u8::from(header.has(LAT) && header.has(LON)) * (1 + u8::from(!header.has(super::stock::ITEM)))
    })?;
    let (name, columns) = (table.required(DEPOT)?, [table.required(LAT)?, table.required(LON)?]);
    let (names, unplaced) = (Names::of(sites), Vec::from_iter(sites.iter().map(|site| site.point.is_none())));
    for row in table.rows().filter(|row| !row.is_total(&[Some(name)])) {
        let point = row.point(Some(columns))?;
        if let Some(index) = names.find(&row.name(name)?).filter(|&index| unplaced[index]) {
            sites[index].place_at(point).map_err(|fault| row.error(name, fault))?;
        }
    }
    Ok(())
}

/// Finishes the depots, and looks in the gazetteer for those that no file locates.
pub(super) fn located(
    sites: Vec<Site>,
    file: Option<&Path>,
    distances: &Distances,
    gazetteer: LazyGazetteer<'_>,
    notes: &mut Vec<String>,
) -> Result<Vec<Depot>, InputError> {
    let mut depots = Vec::new();
    for (index, Site { name, mut point, cell }) in sites.into_iter().enumerate() {
        let (quoted, is_listed) = (Quoted(&name), distances.has_depot(index));
        if !is_listed && !distances.is_empty() {
            notes.push(format!(
                "The distance table lacks {quoted}, so it serves none of the places in that table."
            ));
        }
        if point.is_none() && is_listed {
            notes.push(format!(
                "{quoted} has no coordinates, so it serves only the places in the distance table."
            ));
        } else if point.is_none() {
            let place =
                gazetteer().and_then(|gazetteer| gazetteer.find(&name).map_err(|error| error.to_string()));
            let place = place.map_err(|cause| {
                let advice = match file {
                    Some(file) => format!("add it to {} under that name", file.display()),
                    None => "add the columns lat and lon, or give a file of depot,lat,lon to --depots".into(),
                };
                InputError::new(cell, format!("the depot {quoted} has no coordinates: {advice} ({cause})"))
            })?;
            notes.push(format!("{quoted} has no coordinates, and is taken to be at {}.", place.address()));
            point = Some(place.point);
        }
        depots.push(Depot { name, point });
    }
    Ok(depots)
}

//! Finds where each depot is.

use std::path::Path;

use super::distances::Distances;
use super::goods::ITEM;
use super::site::{DEPOT, DepotNames, Site};
use super::trucks::COUNT;
use crate::Point;
use crate::gazetteer::LazyGazetteer;
use crate::table::{InputError, LAT, LON, Quoted, Table};

/// A place that holds stock.
#[derive(Clone, Debug, PartialEq)]
pub struct Depot {
    /// Its name in the stock file.
    pub name: String,
    /// Its coordinates, or None if it is known only from the distance table.
    pub point: Option<Point>,
}

/// Reads `--depots`, for the depots that have no coordinates in the stock file. Returns its table, which may list
/// trucks too, or only those.
pub(super) fn locate_by_file(sites: &mut [Site], path: &Path) -> Result<Table, InputError> {
    let table = Table::read(path, &|header| {
        u8::from(header.has(LAT) && header.has(LON) || header.has(DEPOT) && header.has(COUNT))
            * (1 + u8::from(!header.has(ITEM)))
    })?;
    if table.header.has(COUNT) && table.point_columns(LAT, LON)?.is_none() {
        return Ok(table);
    }
    let (name, columns) = (table.required(DEPOT)?, [table.required(LAT)?, table.required(LON)?]);
    let (names, unplaced) =
        (DepotNames::of(sites), Vec::from_iter(sites.iter().map(|site| site.point.is_none())));
    for row in table.rows().filter(|row| !row.is_total(&[Some(name)])) {
        let point = row.point(Some(columns))?;
        if let Some(index) = names.find(&row.name(name)?).filter(|&index| unplaced[index]) {
            sites[index].place_at(point).map_err(|fault| row.error(name, fault))?;
        }
    }
    Ok(table)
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

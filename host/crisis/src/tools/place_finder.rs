//! Place lookups for the tools. The gazetteer is loaded on first use, and country codes are cached.

use std::collections::HashMap;
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::{Extent, Gazetteer, Place, Point};

#[derive(Default)]
pub(super) struct PlaceFinder {
    gazetteer: OnceLock<Result<Gazetteer, String>>,
    codes: Mutex<HashMap<String, Option<String>>>,
}

impl PlaceFinder {
    fn gazetteer(&self) -> Result<&Gazetteer, String> {
        let load = || Gazetteer::new(None, Vec::new()).map_err(|error| error.to_string());
        self.gazetteer.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    pub(super) fn find(&self, address: &str) -> Result<Place, String> {
        self.gazetteer()?.find(address).map_err(|error| error.to_string())
    }

    pub(super) fn nearest(&self, point: Point, within_km: f64) -> Option<Place> {
        self.gazetteer().ok()?.nearest(point).filter(|town| town.point.km_to(point) <= within_km)
    }

    /// The centre of a county, given as a state's code and as `states::county` spells it.
    pub(super) fn county_centre(&self, state: &str, county: &str) -> Option<Point> {
        let names = [county.to_owned(), county.replacen("st", "saint", 1)];
        let mut addresses = names
            .iter()
            .flat_map(|name| ["county", "parish"].map(|kind| format!("{name} {kind}, {state}, US")));
        addresses.find_map(|address| self.find(&address).ok()).map(|county| county.point)
    }

    /// The ISO code of the country of this name.
    pub(super) fn country_code(&self, name: &str) -> Option<String> {
        let find = || self.find(name).ok().filter(|place| place.extent == Extent::Country)?.country;
        self.codes.lock().entry(name.to_owned()).or_insert_with(find).clone()
    }
}

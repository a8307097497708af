//! Finds the incident that a delivery went to: by its id, then by its place, then by a wider place around that.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use super::context::Context;
use super::record::Delivery;
use crate::supplies::place_names::{bare_name, base_name};
use crate::table::folded;
use crate::{Extent, Gazetteer, Place, Point};

/// Points this close are one place, whatever the divisions around it are called.
const SAME_POINT_KM: f64 = 5.0;
/// How far apart two names of one place, such as a city and its district, may lie.
const SAME_AREA_KM: f64 = 50.0;
/// How far a row's point may be from an incident with the same address, such as the centre of a province.
const SAME_ADDRESS_KM: f64 = 150.0;

/// Today's incidents, by what a delivery may call them.
pub(super) struct Places<'a> {
    context: &'a Context<'a>,
    by_id: HashMap<String, usize>,
    /// By their ids without the hazard, which may have been renamed.
    by_site: HashMap<String, Vec<usize>>,
    by_name: HashMap<String, Vec<usize>>,
    by_bare_name: HashMap<String, Vec<usize>>,
    /// The incidents at places that are wider than a town and have people to supply, the narrowest first.
    wide: Vec<usize>,
    gazetteer: OnceCell<Option<Arc<Gazetteer>>>,
    looked_up: HashMap<String, Option<Place>>,
}

/// The part of an id such as `flood-mill-0a1b` that names its place.
fn site(id: &str) -> Option<String> {
    Place::key_in(&id.to_lowercase()).map(folded)
}

/// Whether `place` fits the divisions that follow the name in `address`, and the point.
fn is_there(place: &Place, address: &str, point: Option<Point>) -> bool {
    let divisions: Vec<_> = place.address().split(',').map(base_name).collect();
    let is_inside = address.split([',', '(']).skip(1).all(|outer| divisions.contains(&base_name(outer)));
    let range = if is_inside { SAME_ADDRESS_KM } else { SAME_POINT_KM };
    point.map_or(is_inside, |point| point.km_to(place.point) <= range)
}

impl<'a> Places<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        let (by_id, by_site, by_name, by_bare_name, gazetteer, looked_up) = Default::default();
        let rank = |index: &usize| {
            (context.incidents[*index].place.extent, Reverse(context.people[*index].number()))
        };
        let mut wide: Vec<_> = (0..context.incidents.len()).collect();
        wide.retain(|index| matches!(rank(index), (extent, Reverse(Some(1..))) if extent > Extent::Town));
        wide.sort_by_key(rank);
        let mut places = Self { context, by_id, by_site, by_name, by_bare_name, wide, gazetteer, looked_up };
        for (index, incident) in context.incidents.iter().enumerate() {
            let name = &incident.place.name;
            places.by_id.insert(folded(&incident.id), index);
            places.by_site.entry(folded(incident.place_key())).or_default().push(index);
            places.by_name.entry(folded(name.split(',').next().unwrap_or_default())).or_default().push(index);
            places.by_bare_name.entry(bare_name(name)).or_default().push(index);
        }
        places
    }

    /// The incidents that a delivery may have gone to. Either of its cells may hold the id or the place.
    pub(super) fn find(&mut self, delivery: &Delivery) -> Vec<usize> {
        let texts = || [&delivery.incident, &delivery.place].into_iter().flatten();
        if let Some(index) = texts().find_map(|text| self.by_id.get(&folded(text))) {
            return vec![*index];
        }
        let same_site = texts().find_map(|text| self.by_site.get(&site(text)?)).cloned();
        let mut found = same_site.unwrap_or_else(|| self.at(delivery.destination(), delivery.point));

        let Context { incidents, people, .. } = self.context;
        let narrow = |found: &mut Vec<usize>, fits: &dyn Fn(usize) -> bool| {
            if found.iter().any(|index| fits(*index)) {
                found.retain(|index| fits(*index));
            }
        };
        let (address, has_divisions) = (folded(delivery.destination()), delivery.destination().contains(','));
        narrow(&mut found, &|index| has_divisions && folded(&incidents[index].place.address()) == address);
        narrow(&mut found, &|index| {
            delivery.point.is_some_and(|point| point.km_to(incidents[index].place.point) <= SAME_POINT_KM)
        });
        narrow(&mut found, &|index| delivery.hazard.is_some_and(|it| it.may_be(incidents[index].hazard)));
        if self.are_one_place(&found) {
            narrow(&mut found, &|index| people[index].number() > Some(0));
        }
        found
    }

    /// The id that a delivery gives in either of its cells, if it is that of an incident at one of today's places.
    pub(super) fn id_in(&self, delivery: &Delivery) -> Option<String> {
        let is_id = |text: &&String| {
            self.by_id.contains_key(&folded(text))
                || site(text).is_some_and(|it| self.by_site.contains_key(&it))
        };
        [&delivery.incident, &delivery.place].into_iter().flatten().find(is_id).cloned()
    }

    /// The narrowest incident whose place contains that of a delivery, and the address of the delivery's place.
    pub(super) fn around(&mut self, delivery: &Delivery) -> Option<(usize, String)> {
        self.wide.first()?;
        let address = delivery.destination();
        let (place, inner) = match self.look_up(address) {
            Some(place) => (place.clone(), place.address()),
            // A hamlet that the gazetteer lacks is in the division that follows its name.
            None => (self.look_up(address.split_once(',')?.1.trim())?, address.to_owned()),
        };
        if delivery.point.is_some_and(|point| point.km_to(place.point) > SAME_ADDRESS_KM) {
            return None;
        }
        let is_around = |outer: &Place| outer.contains(&place) || *outer == place;
        let index = self.wide.iter().find(|&&index| is_around(&self.context.incidents[index].place))?;
        Some((*index, inner))
    }

    fn look_up(&mut self, address: &str) -> Option<Place> {
        let find =
            || self.gazetteer.get_or_init(|| (self.context.gazetteer)().ok()).as_ref()?.find(address).ok();
        self.looked_up.entry(address.into()).or_insert_with(find).clone()
    }

    pub(super) fn are_one_place(&self, found: &[usize]) -> bool {
        found
            .windows(2)
            .all(|pair| self.context.incidents[pair[0]].place == self.context.incidents[pair[1]].place)
    }

    fn at(&mut self, address: &str, point: Option<Point>) -> Vec<usize> {
        let incidents = self.context.incidents;
        let name = folded(address.split(',').next().unwrap_or_default());
        let mut named = self.by_name.get(&name).cloned().unwrap_or_default();
        named.retain(|&index| is_there(&incidents[index].place, address, point));
        if !named.is_empty() {
            return named;
        }
        // The gazetteer knows a place's other names, and a country by its name.
        let known = self.look_up(address);
        let names = [Some(bare_name(address)), known.as_ref().map(|place| bare_name(&place.name))];
        let mut similar: Vec<_> = names
            .iter()
            .flatten()
            .filter_map(|name| self.by_bare_name.get(name))
            .flatten()
            .copied()
            .collect();
        similar.sort_unstable();
        similar.dedup();
        similar.retain(|&index| match &known {
            Some(known) => point.unwrap_or(known.point).km_to(incidents[index].place.point) <= SAME_AREA_KM,
            None => is_there(&incidents[index].place, address, point),
        });
        similar
    }
}

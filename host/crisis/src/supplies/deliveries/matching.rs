//! Ties each delivery to an incident, an item and a depot of today's plan.

use std::collections::HashMap;

use wardpost_model::printable;

use super::context::Context;
use super::items::{ItemMatch, Items};
use super::places::Places;
use super::record::{Delivery, Status};
use crate::supplies::site::DepotNames;
use crate::supplies::units::singular;
use crate::table::{InputError, Quoted, folded};

/// How many of the choices an error lists.
const LISTED_CHOICES: usize = 8;
/// Words that a depot's name may have in one file and lack in another.
const DEPOT_WORDS: [&str; 9] =
    ["depot", "warehouse", "wh", "hub", "store", "bodega", "almacen", "entrepot", "de"];

/// A delivery, with what it refers to in today's plan.
#[derive(Clone)]
pub(super) struct Matched {
    pub(super) record: Delivery,
    pub(super) incident: Option<usize>,
    /// The address that it went to, if that is no incident's and only lies inside the place of `incident`.
    pub(super) inner_place: Option<String>,
    /// The incident's id that its row gives, folded. That may be another hazard's at the place of `incident`.
    pub(super) stated_id: Option<String>,
    pub(super) item: ItemMatch,
    pub(super) depot: Option<usize>,
    /// Its quantity in the stock's unit.
    pub(super) amount: f64,
    /// What was delivered and where, the same however its file spells them.
    pub(super) key: (String, String),
}

impl Matched {
    /// Its depot, the same however its file spells that.
    pub(super) fn depot_key(&self) -> Option<String> {
        self.depot.map(|index| format!("#{index}")).or_else(|| self.record.depot.as_deref().map(bare_depot))
    }
}

fn bare_depot(name: &str) -> String {
    folded(name).split(' ').filter(|word| !DEPOT_WORDS.contains(word)).collect::<Vec<_>>().join(" ")
}

/// Matches every record. A row of a list that could mean several incidents or items is refused.
pub(super) fn all(records: Vec<Delivery>, context: &Context<'_>) -> Result<Vec<Matched>, InputError> {
    let (mut places, mut items) = (Places::new(context), Items::new(context.items));
    let (depots, mut bare_depots) = (DepotNames::new(context.depots), HashMap::new());
    for (index, name) in context.depots.iter().enumerate() {
        bare_depots.entry(bare_depot(name)).and_modify(|shared| *shared = None).or_insert(Some(index));
    }
    let matched = |mut record: Delivery| {
        // An officer can reword a row that is given now, but not one that a plan remembers.
        let must_be_clear = !record.is_remembered && record.status == Status::Delivered;
        let ambiguous = |name: &str, choices: Vec<String>, advice: &str| {
            let choices: Vec<_> = choices.iter().take(LISTED_CHOICES).map(|it| printable(it)).collect();
            InputError::new(
                record.origin(),
                format!("{} could be {}; {advice}", Quoted(name), choices.join(" or ")),
            )
        };
        let found = places.find(&record);
        let (outer, inner_place) = found.is_empty().then(|| places.around(&record)).flatten().unzip();
        let incident = match found[..] {
            [] => outer,
            [only] => Some(only),
            // Its incident has since been split by hazard.
            _ if (record.plan.is_some() || record.is_remembered) && places.are_one_place(&found) => {
                found.iter().copied().max_by_key(|&index| context.people[index].number())
            }
            _ if must_be_clear => {
                let choices = found.iter().map(|&index| &context.incidents[index]);
                let choices = choices.map(|it| format!("{} ({})", it.id, it.place.address())).collect();
                return Err(ambiguous(record.destination(), choices, "put the id in a column `incident`"));
            }
            _ => None,
        };
        let item = items.find(&record.item, record.unit.as_deref());
        let (amount, item_key) = match &item {
            ItemMatch::Found(index, ratio) => (record.quantity * ratio, format!("#{index}")),
            ItemMatch::Ambiguous(choices) if must_be_clear && incident.is_some() => {
                let choices =
                    choices.iter().map(|(index, _)| Quoted(&context.items[*index].name).to_string());
                return Err(ambiguous(&record.item, choices.collect(), "name it as the stock does"));
            }
            _ => (record.quantity, singular(&record.item)),
        };
        let depot = record
            .depot
            .as_deref()
            .and_then(|name| depots.find(name).or_else(|| *bare_depots.get(&bare_depot(name))?));
        let id = places.id_in(&record);
        let stated_id = id.as_deref().map(folded);
        if let Some(index) = incident.filter(|_| record.plan.is_none() && inner_place.is_none()) {
            // A later plan then finds it, even if a namesake has been struck by then.
            let place = &context.incidents[index].place;
            (record.incident, record.place, record.point) = (id, Some(place.address()), Some(place.point));
        }
        let head = || folded(record.destination().split(',').next().unwrap_or_default());
        let key = (incident.map_or_else(head, |index| format!("#{index}")), item_key);
        Ok(Matched { record, incident, inner_place, stated_id, item, depot, amount, key })
    };
    records.into_iter().map(matched).collect()
}

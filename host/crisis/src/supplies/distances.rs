//! Reads the officer's distance table: a row for each route, or a matrix.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::passability::Passability;
use super::place_names::{bare_name, base_name, is_near_miss};
use super::roads::StatusColumns;
use super::site::{DepotNames, Site};
use super::wording::listed;
use crate::gazetteer::LazyGazetteer;
use crate::table::{Field, Header, InputError, Quoted, Row, Table, folded};
use crate::verified::VerifiedIncident;
use crate::{Place, Point};

const FROM: Field = Field(
    "depot depot_ggl_address_ascii depot_city depot_name warehouse from origin source #loc+from #loc+origin",
);
const TO: Field = Field(
    "place disaster_ggl_address_ascii emdat_city incident incident_id to destination location town site #loc+to \
     #loc+destination",
);
const KM: Field =
    Field("km distance_km road_km kilometres kilometers distance dist distance* miles #indicator #value");
const FROM_POINT: [Field; 2] = [Field("depot_lat depot_ggl_lat"), Field("depot_lon depot_ggl_long")];
const TO_POINT: [Field; 2] = [Field("place_lat disaster_ggl_lat"), Field("place_lon disaster_ggl_long")];

/// The limit on a route's length: once round the Earth. No route is longer.
const MAX_KM: f64 = 40_000.0;
/// How far a destination may be from an incident's place of the same name. A province's centre and its capital can
/// be this far apart, and other places of that name are further.
const MAX_DESTINATION_OFFSET_KM: f64 = 150.0;
/// The limit on the pairs of names that are compared to find a misspelling, which keeps that under a second.
const MAX_COMPARISONS: usize = 1_000_000;

/// Kilometres by depot.
pub(super) type Routes = BTreeMap<usize, f64>;

#[derive(Clone, Debug, Default)]
struct Destination {
    /// Its name as the table spells it.
    name: String,
    /// The folded names that follow its own, as in "Moore, Oklahoma".
    around: Vec<String>,
    point: Option<Point>,
    routes: Routes,
    /// The depots whose road is closed, each with that road's length if it is given.
    closed: Vec<(usize, Option<f64>)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Distances {
    file: String,
    /// The destinations, by the first part of the name, and then by all of it.
    destinations: BTreeMap<String, BTreeMap<String, Destination>>,
    depots: BTreeSet<usize>,
    /// The depots that it names and the stock does not.
    unmatched_depots: BTreeSet<String>,
}

/// How the table fits the incidents of one plan.
pub(super) struct Fit<'a> {
    /// The routes to each incident, or None if the table names neither the incident nor its place.
    pub(super) routes: Vec<Option<&'a Routes>>,
    /// Tells of the incidents that the table lacks, and of its unused names, among which theirs may be misspelt.
    pub(super) note: Option<String>,
    /// Tells of closed roads that lead to no incident, if supplies may be taking them under another name.
    pub(super) warning: Option<String>,
}

impl Distances {
    pub(super) fn read(
        path: &Path,
        sites: &mut [Site],
        gazetteer: LazyGazetteer<'_>,
    ) -> Result<Self, InputError> {
        let names = DepotNames::of(sites);
        let is_long = |header: &Header| header.has(FROM) && header.has(TO) && header.has(KM);
        let table = Table::read(path, &|header| is_long(header).into())?;
        let mut distances = Self { file: path.display().to_string(), ..Self::default() };
        if is_long(&table.header) {
            distances.read_routes(&table, &names, sites)?;
        } else {
            distances.read_matrix(&table, &names)?;
        }
        if distances.is_empty() && is_long(&table.header) {
            return Err(table.error("none of its rows is from a depot that the stock names"));
        }
        if distances.is_empty() {
            return Err(table.missing_error(
                "the columns `depot`, `place` and `km`, or a matrix, with the stock's depots in it",
            ));
        }
        for (name, destination) in distances.destinations.values_mut().flatten() {
            // An open road of another length is a way round.
            for (depot, closed) in &destination.closed {
                if closed.is_none_or(|km| destination.routes.get(depot) == Some(&km)) {
                    destination.routes.remove(depot);
                }
            }
            if destination.point.is_none() && !destination.around.is_empty() {
                let gazetteer = gazetteer().map_err(|cause| table.error(cause))?;
                destination.point = gazetteer.find(name).ok().map(|place| place.point);
            }
        }
        Ok(distances)
    }

    fn read_routes(
        &mut self,
        table: &Table,
        names: &DepotNames,
        sites: &mut [Site],
    ) -> Result<(), InputError> {
        let (from, to, km) = (table.required(FROM)?, table.required(TO)?, table.required(KM)?);
        let [from_point, to_point] = [FROM_POINT, TO_POINT].map(|[lat, lon]| table.point_columns(lat, lon));
        let (from_point, to_point) = (from_point?, to_point?);
        let unit = folded(table.header.name(km)).rsplit(' ').find_map(|word| match word {
            "mi" | "mile" | "miles" => Some(1.609_344),
            "m" | "metres" | "meters" => Some(0.001),
            _ => None,
        });
        let statuses = StatusColumns::of(table);
        for row in table.rows().filter(|row| !row.is_total(&[])) {
            let name = row.name(from)?;
            let depot = names.find(&name);
            self.unmatched_depots.extend(depot.is_none().then_some(name));
            if let Some(site) = depot.map(|depot| &mut sites[depot]) {
                site.point = site.point.or(row.point(from_point)?);
            }
            let destination =
                self.add(row, km, unit.unwrap_or(1.0), depot, &row.name(to)?, statuses.is_closed(row)?)?;
            destination.point = destination.point.or(row.point(to_point)?);
        }
        Ok(())
    }

    /// Reads a table in matrix form. The depots are on the side that names more of them, or down the side if both
    /// name as many.
    fn read_matrix(&mut self, table: &Table, names: &DepotNames) -> Result<(), InputError> {
        let (header, statuses) = (&table.header, StatusColumns::of(table));
        let may_be_closed = |row: Row<'_>, column: usize| {
            row.text(column)
                .map(Passability::of)
                .is_some_and(|it| it.is_closure() || it == Passability::Unclear)
        };
        let holds_text = |column: &usize| {
            table.rows().any(|row| row.value(*column).is_some())
                && !table
                    .rows()
                    .any(|row| row.is_number(*column) || *column > 0 && may_be_closed(row, *column))
        };
        // The first column of text names the rows, and any other holds remarks. With none, the names are numbers.
        let (texts, mut columns): (Vec<_>, Vec<_>) = (0..header.width())
            .filter(|column| !statuses.contains(*column) || *column == 0)
            .partition(holds_text);
        let has_depots = |column: usize| {
            table.rows().any(|row| row.text(column).and_then(|name| names.find(name)).is_some())
        };
        let side = texts.first().copied().filter(|_| !has_depots(0)).unwrap_or(0);
        columns.retain(|column| *column != side);
        let across: HashMap<_, _> =
            columns.iter().filter_map(|&column| Some((column, names.find(header.name(column))?))).collect();
        let down = table.rows().filter_map(|row| names.find(row.text(side)?)).count();
        let are_across =
            across.len() > down || (across.len() == down && Header::of([header.name(side)]).has(TO));
        if down + across.len() == 0 || header.has(KM) && header.find(KM) != [side] {
            return Ok(());
        }
        let unmatched_depots = columns.iter().filter(|column| are_across && !across.contains_key(column));
        self.unmatched_depots.extend(unmatched_depots.map(|&column| header.name(column).to_owned()));
        for row in table.rows().filter(|row| !row.is_total(&[])) {
            let name = row.name(side)?;
            let own = names.find(&name);
            self.unmatched_depots.extend((!are_across && own.is_none()).then(|| name.clone()));
            let is_closed = statuses.is_closed(row)?;
            for &column in &columns {
                match are_across {
                    true => self.add(row, column, 1.0, across.get(&column).copied(), &name, is_closed)?,
                    false => self.add(row, column, 1.0, own, header.name(column), is_closed)?,
                };
            }
        }
        Ok(())
    }

    /// Adds the route in one cell. An empty cell means no route. A route from a depot without stock is checked but
    /// not kept.
    fn add(
        &mut self,
        row: Row<'_>,
        column: usize,
        unit: f64,
        depot: Option<usize>,
        name: &str,
        is_closed: bool,
    ) -> Result<&mut Destination, InputError> {
        let is_marked = row.text(column).is_some_and(|text| Passability::of(text).is_closure());
        let km = if is_marked { None } else { row.measure(column)?.map(|length| length * unit) };
        if km.is_some_and(|km| km > MAX_KM) {
            return Err(
                row.error(column, format!("it is over {MAX_KM} km; leave it empty if there is no route"))
            );
        }
        let mut parts = name.split(',').map(base_name);
        let namesakes = self.destinations.entry(parts.next().unwrap_or_default()).or_default();
        let spelling = name.split(',').map(folded).collect::<Vec<_>>().join(", ");
        let destination = namesakes.entry(spelling).or_insert_with(|| Destination {
            name: name.into(),
            around: parts.collect(),
            ..Destination::default()
        });
        self.depots.extend(depot);
        if is_closed || is_marked {
            destination.closed.extend(depot.map(|depot| (depot, km)));
        } else if let Some((depot, km)) = depot.zip(km)
            && destination.routes.insert(depot, km).is_some_and(|earlier| earlier != km)
        {
            return Err(row.error(column, "an earlier row gives this route another length"));
        }
        Ok(destination)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.depots.is_empty()
    }

    pub(super) fn has_depot(&self, depot: usize) -> bool {
        self.depots.contains(&depot)
    }

    /// A note on the routes that start at no depot of the stock. They may be misspelt, or from an empty depot.
    pub(super) fn unmatched_depots_note(&self) -> Option<String> {
        (!self.unmatched_depots.is_empty()).then(|| {
            format!(
                "The stock has no depot called {}, so those distances are not used.",
                listed(&self.unmatched_depots)
            )
        })
    }

    pub(super) fn closed_roads_note(&self, sites: &[Site]) -> Option<String> {
        let roads = self.destinations.values().flat_map(BTreeMap::values).flat_map(|destination| {
            destination
                .closed
                .iter()
                .map(|(depot, _)| format!("{} to {}", sites[*depot].name, destination.name))
        });
        let roads: BTreeSet<_> = roads.collect();
        (!roads.is_empty()).then(|| format!("Closed roads, which carry nothing: {}.", listed(&roads)))
    }

    /// Finds each incident in the table. A closed road to what looks like a misspelling of one that it lacks is refused.
    pub(super) fn fit(&self, incidents: &[VerifiedIncident]) -> Result<Fit<'_>, InputError> {
        let mut found: Vec<_> = incidents.iter().map(|it| self.destination(&it.id, &it.place)).collect();
        // "Tacloban" means Tacloban City, unless it is the name of another incident's place.
        let mut by_bare_name = HashMap::<_, Vec<_>>::new();
        for destination in self.unused(&found) {
            by_bare_name.entry(bare_name(&destination.name)).or_default().push(destination);
        }
        for (found, incident) in found.iter_mut().zip(incidents).filter(|(found, _)| found.is_none()) {
            let namesakes = by_bare_name.get(&bare_name(&incident.place.name));
            *found =
                namesakes.and_then(|namesakes| Destination::at(&incident.place, namesakes.iter().copied()));
        }
        let unused = self.unused(&found);
        let places = |is_listed: bool| {
            let incidents =
                incidents.iter().zip(&found).filter(move |(_, found)| found.is_some() == is_listed);
            incidents.map(|(incident, _)| &incident.place)
        };
        let closed: Vec<_> = unused.iter().copied().filter(|it| !it.closed.is_empty()).collect();
        if let Some((destination, place)) = near_miss(&closed, places(false)) {
            let (written, meant) = (Quoted(&destination.name), Quoted(&place.name));
            let message = format!(
                "a closed road leads to {written}, which is no incident's place; if it means {meant}, write that, and \
                 if not, add the routes to {meant}"
            );
            return Err(InputError::new(&self.file, message));
        }
        let names = |all: &[&Destination]| listed(&all.iter().map(|it| &it.name).collect());
        let lacking: BTreeSet<_> = places(false).map(|place| &place.name).collect();
        let is_doubtful =
            !closed.is_empty() && (!lacking.is_empty() || near_miss(&closed, places(true)).is_some());
        let warning = is_doubtful.then(|| {
            format!(
                "Check the spelling before anything leaves: closed roads match no incident, so they stop no shipment. \
                 They lead to {}.",
                names(&closed)
            )
        });
        let note = (!self.is_empty() && !lacking.is_empty()).then(|| {
            let mut note =
                format!("The distance table lacks {}, so straight lines are used.", listed(&lacking));
            if !unused.is_empty() {
                note +=
                    &format!(" Its distances to {} match no incident; check their spelling.", names(&unused));
            }
            note
        });
        Ok(Fit { routes: found.iter().map(|it| it.map(|it| &it.routes)).collect(), note, warning })
    }

    /// The destinations that are not among those `found`.
    fn unused(&self, found: &[Option<&Destination>]) -> Vec<&Destination> {
        let used: BTreeSet<_> = found.iter().flatten().map(|destination| &destination.name).collect();
        let all = self.destinations.values().flat_map(BTreeMap::values);
        all.filter(|destination| !used.contains(&destination.name)).collect()
    }

    fn destination(&self, id: &str, place: &Place) -> Option<&Destination> {
        if let Some(named) = self.destinations.get(&base_name(id)).and_then(|named| named.values().next()) {
            return Some(named);
        }
        Destination::at(place, self.destinations.get(&base_name(place.name.split(',').next()?))?.values())
    }
}

/// A destination whose name looks like a misspelling of one of `places`, and that place.
fn near_miss<'a>(
    destinations: &[&'a Destination],
    places: impl Iterator<Item = &'a Place>,
) -> Option<(&'a Destination, &'a Place)> {
    // "San Jose, Antique" is no misspelling of another San Jose, so equal names are passed over.
    let written: Vec<_> = destinations.iter().map(|it| (*it, bare_name(&it.name))).collect();
    places.take(MAX_COMPARISONS.checked_div(written.len())?).find_map(|place| {
        let name = bare_name(&place.name);
        let is_near = |point: Point| point.km_to(place.point) <= MAX_DESTINATION_OFFSET_KM;
        let (destination, _) = written.iter().find(|(destination, written)| {
            *written != name && is_near_miss(written, &name) && destination.point.is_none_or(is_near)
        })?;
        Some((*destination, place))
    })
}

impl Destination {
    /// The one of `namesakes` that is `place`, by the divisions that follow its name or by its coordinates.
    fn at<'a>(place: &Place, namesakes: impl ExactSizeIterator<Item = &'a Self>) -> Option<&'a Self> {
        let is_only = namesakes.len() == 1;
        let divisions: Vec<_> = place.address().split(',').map(base_name).collect();
        let is_there = |destination: &&Destination| match destination.point {
            _ if !destination.around.is_empty()
                && destination.around.iter().all(|name| divisions.contains(name)) =>
            {
                true
            }
            Some(point) => point.km_to(place.point) <= MAX_DESTINATION_OFFSET_KM,
            None => destination.around.is_empty() || is_only,
        };
        namesakes.filter(is_there).max_by_key(|destination| destination.around.len())
    }
}

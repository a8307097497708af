//! Reads what the officer confirms, corrects, adds or strikes out.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde::de::DeserializeOwned;
use wardpost_model::logistics::Urgency;

use super::places::{COUNTRY, DISTRICT, PROVINCE};
use super::time::TimeColumns;
use crate::gazetteer::fold;
use crate::table::{Field, InputError, LAT, LON, Row, Table, folded};
use crate::{Extent, Gazetteer, Hazard, Need, Override, OverrideAction, Place, Point, hazard_names};

const PLACE: Field = Field(
    "place location ggl_address place_name town village city locality incident name orig_district lieu lugar \
     #loc+name #loc district #adm2+name province #adm1+name",
);
const OFFICER: Field =
    Field("officer officer_name by confirmed_by verified_by decided_by author #contact+name");
const ACTION: Field = Field("action decision verdict status confirmed confirm #status");
const HAZARD: Field =
    Field("type incident_type disaster_type hazard disaster event_type #crisis+type #event+type");
const SEVERITY: Field = Field("severity priority urgency #severity");
const DEATHS: Field = Field("deaths dead killed fatalities total_deaths #affected+killed #affected+dead");
const INJURED: Field = Field("injured injuries wounded #affected+injured");
const AFFECTED: Field = Field(
    "affected people_affected affected_people affected_population total_affected tot_affected people_in_need in_need \
     people persons head_count population displaced #inneed #affected+total #affected+ind #affected",
);
const NEEDS: Field = Field("needs need #need");
const NOTE: Field = Field("note notes comment comments remarks reason #description");

const DENIALS: &str = "reject rejected deny denied remove removed strike dismiss";

/// How far an override's coordinates may be from the named place. A town's middle and a point that someone takes in
/// it can be this far apart.
const SAME_PLACE_KM: f64 = 30.0;

/// Reads an `--overrides` file. A row that names no officer is attributed to `default_officer`.
pub fn overrides(
    path: &Path,
    gazetteer: &Gazetteer,
    default_officer: &str,
) -> Result<Vec<Override>, InputError> {
    let others = [OFFICER, ACTION, HAZARD, SEVERITY, AFFECTED];
    let table = Table::read(path, &|header| {
        u8::from(header.has(PLACE)) * (1 + u8::from(others.iter().any(|field| header.has(*field))))
    })?;
    let column = |field| table.column(field);
    let (name, point, time_columns) =
        (table.required(PLACE)?, table.point_columns(LAT, LON)?, TimeColumns::of(&table)?);
    let divisions = [column(DISTRICT)?, column(PROVINCE)?, column(COUNTRY)?];
    let (officer, action, hazard, severity) =
        (column(OFFICER)?, column(ACTION)?, column(HAZARD)?, column(SEVERITY)?);
    let (deaths, injured, needs, note) = (column(DEATHS)?, column(INJURED)?, column(NEEDS)?, column(NOTE)?);
    // HXL tags the dead and the hurt as kinds of `#affected`.
    let affected =
        table.header.find(AFFECTED).into_iter().find(|found| ![deaths, injured].contains(&Some(*found)));

    let (mut overrides, mut seen) = (Vec::new(), HashMap::<_, Vec<(Hazard, usize)>>::new());
    for row in table.rows().filter(|row| !row.is_total(&[Some(name)])) {
        // With no action a row confirms, so a denial under a misspelt heading would do the opposite.
        let is_denial = |column: &usize| {
            row.text(*column)
                .is_some_and(|text| DENIALS.split(' ').any(|word| text.eq_ignore_ascii_case(word)))
        };
        if let Some(column) = (0..table.header.width()).filter(|_| row.text(action).is_none()).find(is_denial)
        {
            return Err(row
                .error(column, "it rejects, and the row has no action; put it in a column called `action`"));
        }
        let officer_override = Override {
            households: None,
            row: row.number(),
            officer: row.value(officer).unwrap_or(default_officer).to_owned(),
            place: place(row, name, &divisions, row.point(point)?, gazetteer)?,
            hazard: row.parsed(hazard, |_, text| read_hazard(text))?.unwrap_or(Hazard::Unknown),
            action: match action.zip(row.text(action)) {
                Some((column, text)) => read_action(text)
                    .ok_or_else(|| row.error(column, "it must be confirm, correct, add or reject"))?,
                None => OverrideAction::Confirm,
            },
            time: time_columns.read(row)?,
            severity: row.parsed(severity, |_, text| read_severity(text))?,
            deaths: row.count(deaths)?,
            injured: row.count(injured)?,
            affected: row.count(affected)?,
            needs: row.parsed(needs, |_, text| read_needs(text))?,
            note: row.text(note).map(str::to_owned),
        };
        let there = seen.entry(fold(&officer_override.place.address())).or_default();
        if let Some((_, earlier)) = there.iter().find(|(hazard, _)| hazard.may_be(officer_override.hazard)) {
            return Err(
                row.error(name, format!("row {earlier} is about the same incident; keep one of them"))
            );
        }
        there.push((officer_override.hazard, officer_override.row));
        overrides.push(officer_override);
    }
    Ok(overrides)
}

/// The place that a row means. That is the gazetteer's place of that name, so that it matches the reports, unless
/// the row's coordinates are elsewhere.
fn place(
    row: Row<'_>,
    column: usize,
    divisions: &[Option<usize>],
    point: Option<Point>,
    gazetteer: &Gazetteer,
) -> Result<Place, InputError> {
    let name = row.name(column)?;
    let around = divisions
        .iter()
        .filter(|division| **division != Some(column))
        .filter_map(|division| row.value(*division));
    let address = [name.as_str()].into_iter().chain(around).collect::<Vec<_>>().join(", ");
    match (gazetteer.find(&address), point) {
        (Ok(place), None) => Ok(place),
        (Ok(place), Some(point)) if place.point.km_to(point) <= SAME_PLACE_KM => Ok(place),
        (Err(error), None) => Err(row.error(column, format!("{error}; or give the row a lat and a lon"))),
        (_, Some(point)) => {
            let near = gazetteer.nearest(point);
            let (district, province, country) =
                near.map(|near| (near.district, near.province, near.country)).unwrap_or_default();
            Ok(Place { name, extent: Extent::Town, district, province, country, point })
        }
    }
}

/// The variant that files call `word`.
fn named<T: DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.into()).ok()
}

fn read_action(text: &str) -> Option<OverrideAction> {
    let word = folded(text);
    let actions = [
        (OverrideAction::Confirm, "confirm confirmed add added accept accepted verified yes y true 1"),
        (OverrideAction::Correct, "correct corrected update"),
        (OverrideAction::Reject, DENIALS),
        (OverrideAction::Reject, "no n false 0"),
    ];
    actions
        .into_iter()
        .find(|(_, words)| words.split(' ').any(|known| known == word))
        .map(|(action, _)| action)
}

fn read_hazard(text: &str) -> Result<Hazard, String> {
    hazard_names::labelled(text).ok_or_else(|| {
        "is not one known type, such as earthquake, flood, cyclone or storm; leave it empty for any".into()
    })
}

fn read_severity(text: &str) -> Result<Urgency, String> {
    match folded(text).as_str() {
        "medium" => Ok(Urgency::Moderate),
        word => named(word).ok_or_else(|| "is not critical, high, moderate or low".into()),
    }
}

fn read_needs(text: &str) -> Result<BTreeSet<Need>, String> {
    let needs: Option<_> = folded(text).split(' ').filter(|word| *word != "and").map(named::<Need>).collect();
    needs.ok_or_else(|| "is not a list of water, food, shelter, medical and rescue".into())
}

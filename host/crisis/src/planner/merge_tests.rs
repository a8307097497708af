//! Which claims make one incident, and what it is called.

use std::sync::Arc;

use super::guard::Screened;
use super::verify::candidates;
use crate::{Extractor, Gazetteer, Place, Report};

/// The type and id of each candidate. A report is a day of December 2012 and a text.
fn incidents(reports: &[(u8, &str)]) -> Vec<(String, String)> {
    let extractor = Extractor::new(Arc::new(Gazetteer::new(Some("PH"), vec![]).unwrap()), &[]);
    let read = |(row, (day, text)): (usize, &(u8, &str))| {
        let time = format!("2012-12-{day:02}T08:00:00Z").parse().ok();
        let report = Report { row, text: (*text).into(), time, ..Report::default() };
        let claims = extractor.claims(&report);
        (Screened { report, alert: None, is_hostile: false }, claims)
    };
    let reports = Vec::from_iter((1..).zip(reports).map(read));
    candidates(&reports, &[]).0.into_iter().map(|it| (it.hazard.name(), it.id)).collect()
}

fn types(reports: &[(u8, &str)]) -> Vec<String> {
    incidents(reports).into_iter().map(|(hazard, _)| hazard).collect()
}

const TYPHOON: &str = "Typhoon in Cateel: 8,000 people homeless";
const FLOOD: &str = "Flood in Cateel: 8,000 people homeless";
const QUAKE: &str = "Earthquake in Cateel: 300 people homeless";

#[test]
fn an_effect_joins_its_cause() {
    let (landslide, collapse) = ("Landslide in Cateel kills 3", "Houses collapsed in Cateel, 3 dead");
    assert_eq!(types(&[(5, FLOOD), (6, TYPHOON), (7, landslide)]), ["cyclone"]);
    assert_eq!(
        types(&[(5, collapse), (5, landslide), (5, "Tsunami in Cateel kills 3"), (6, QUAKE)]),
        ["earthquake"]
    );
    assert_eq!(types(&[(5, "Volcano erupts in Cateel, 3 dead"), (6, collapse)]), ["volcano"]);
    assert_eq!(types(&[(5, TYPHOON), (5, FLOOD), (5, FLOOD), (5, FLOOD), (5, FLOOD), (5, FLOOD)]), ["flood"]);
}

#[test]
fn unrelated_or_later_hazards_stay_apart() {
    assert_eq!(types(&[(5, QUAKE), (5, FLOOD)]), ["earthquake", "flood"]);
    assert_eq!(types(&[(5, TYPHOON), (25, FLOOD)]), ["flood", "cyclone"]);
}

#[test]
fn names_for_one_place_make_one_incident() {
    let reports =
        ["Flood in Manila", "Flood in the City of Manila", "Flood in Manila City", "Baha sa Maynila"];
    assert_eq!(types(&reports.map(|text| (5, text))), ["flood"]);
}

#[test]
fn an_id_outlasts_further_reports() {
    for first in [FLOOD, "300 people in Cateel need water", "Storm in Cateel kills 3"] {
        let (_, id) = incidents(&[(5, first)]).remove(0);
        let later = incidents(&[(6, "Typhoon in Baganga kills 3"), (6, TYPHOON), (5, first)]);
        assert_eq!(later[1], ("cyclone".into(), id));
    }
}

#[test]
fn ids_at_one_place_share_its_key() {
    let key = Gazetteer::new(None, vec![]).unwrap().find("Cateel").unwrap().key();
    let ids = incidents(&[(5, QUAKE), (5, FLOOD), (5, "Flood in Baganga")]);
    let keys = Vec::from_iter(ids.iter().map(|(_, id)| Place::key_in(id) == Some(&key)));
    assert_eq!(keys, [false, true, true]);
    assert_eq!(Place::key_in(&format!("flood-{key}-2")), Some(&*key));
}

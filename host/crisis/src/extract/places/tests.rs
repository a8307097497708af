//! Which places fictional reports are found to be about.

use std::sync::Arc;

use crate::{Extractor, Gazetteer, Place, Point, Report};

fn report(text: &str) -> Report {
    Report { text: text.into(), ..Report::default() }
}

fn places(area: Option<&str>, batch: &[Report], report: &Report) -> Vec<Place> {
    let extractor = Extractor::new(Arc::new(Gazetteer::new(area, vec![]).unwrap()), batch);
    extractor.claims(report).into_iter().filter_map(|claim| claim.place).collect()
}

fn names(places: &[Place]) -> String {
    Vec::from_iter(places.iter().map(|place| place.name.as_str())).join("; ")
}

#[test]
fn each_case_yields_its_places() {
    let cases = include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    let wrong = cases.filter_map(|case| {
        let (given, expected) = case.split_once(" =>").unwrap();
        let mut fields = given.split(" | ");
        let area = fields.next().filter(|area| *area != "-");
        let text = report(fields.next().unwrap());
        let found = names(&places(area, &[], &Report { location: fields.next().map(String::from), ..text }));
        (found != expected.trim()).then(|| format!("{case}\n    but found: {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn the_location_column_and_the_coordinates_settle_a_namesake() {
    let district = |location: Option<&str>, point, text| {
        let report = Report { location: location.map(String::from), point, ..report(text) };
        places(Some("PH"), &[], &report).remove(0).district.unwrap()
    };
    let (named, unnamed) = ("Flood in Carmen: 300 people homeless", "Flood: 300 people homeless");
    assert_eq!(district(Some("Bohol"), None, named), "Bohol");
    assert_eq!(district(Some("Davao del Norte"), None, named), "Davao del Norte");
    assert_eq!(district(None, Point::new(9.83, 124.19), named), "Bohol");
    assert_eq!(district(Some("Carmen"), Point::new(7.36, 125.7), unnamed), "Davao del Norte");
}

#[test]
fn a_figure_stays_with_its_own_place() {
    let extractor = Extractor::new(Arc::new(Gazetteer::new(Some("NP"), vec![]).unwrap()), &[]);
    for (text, expected) in [
        ("Flood in Pokhara: 2,000 displaced and in Butwal 3,000", Some("Pokhara")),
        ("Flood in Pokhara: 2,000 displaced, in Butwal 3,000", Some("Pokhara")),
        ("Flood in Pokhara: 2,000 displaced and 3,000 in Butwal", Some("Pokhara")),
        ("Flood in Pokhara: 2,000 displaced and 3,000 displaced in Butwal", Some("Pokhara")),
        ("Inundación en Pokhara: 2.000 damnificados y en Biratnagar 3.000", Some("Pokhara")),
        ("Flood in Gandaki: 2,000 displaced and 30 injured in Pokhara", Some("Pokhara")),
        ("Flood kills 3 in Pokhara; 2,000 evacuated", Some("Pokhara")),
        ("Flood: 50 missing (20 in Butwal, 30 in Pokhara); 2,000 evacuated", None),
        ("Flood in Gandaki: 50 missing (20 in Gorkha, 30 in Pokhara); 2,000 evacuated", Some("Gandaki")),
    ] {
        let claim = extractor.claims(&report(text)).into_iter().find(|it| it.affected == Some(2000));
        assert_eq!(claim.map(|it| it.place.map(|it| it.name)), Some(expected.map(String::from)), "{text}");
    }
}

#[test]
fn west_texas_is_the_town_where_other_reports_say_so() {
    let batch = ["Explosion in West, Texas", "Homes destroyed in West, TX"].map(report);
    assert_eq!(names(&places(None, &batch, &report("West Texas explosion kills 14"))), "West");
}

#[test]
fn far_from_a_large_batch_a_place_needs_harm_of_its_own() {
    let batch = vec![report("Flooding in Boulder, Colorado"); 50];
    let claimed = |text| names(&places(Some("US"), &batch, &report(text)));
    assert_eq!(claimed("Houston firms are hurt by the Colorado floods"), "Colorado");
    assert_eq!(claimed("Flood kills 3 in Houston"), "Houston");
}

#[test]
fn in_a_large_batch_a_country_is_the_place_only_of_a_toll_at_home() {
    let batch = vec![report("Flooding in Sylhet, Bangladesh"); 60];
    let claimed = |text| names(&places(None, &batch, &report(text)));
    assert_eq!(claimed("Flood kills 3 in Bangladesh"), "Bangladesh");
    assert_eq!(claimed("Homes flooded #Bangladesh"), "");
    assert_eq!(claimed("Flood kills 3 in Peru"), "");
}

#[test]
fn in_a_feed_a_seldom_named_place_needs_harm_of_its_own() {
    let batch = vec![report("Flooding in Boulder, Colorado"); 60];
    let claimed = |text| names(&places(Some("US"), &batch, &report(text)));
    assert_eq!(claimed("Flooding in Boulder"), "Boulder");
    assert_eq!(claimed("Impact of the floods ripples to Aspen"), "");
    assert_eq!(claimed("Homes destroyed by the flood in Lyons"), "Lyons");
    assert_eq!(claimed("The river in Milliken. The bridge is damaged by the flood"), "Milliken");
    assert_eq!(claimed("Flood in Milliken"), "Milliken");
    assert_eq!(claimed("Flood, we need rescue now milliken colorado"), "Milliken");
    assert_eq!(claimed("Flood kills 3, says CBS Denver / Fort Collins"), "");
}

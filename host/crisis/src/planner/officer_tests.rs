//! Overrides that outlast the reports they were written for, and overrides in several files.

use std::sync::Arc;

use super::guard::Screened;
use super::verify::candidates;
use crate::table::tests::Folder;
use crate::verified::Rejected;
use crate::{Extractor, Gazetteer, Report, input};

/// Each candidate as its place, rows, and the officer's action, people and deaths; and what is rejected.
fn outcome(texts: &[&str], files: &[&str]) -> (Vec<String>, Vec<Rejected>) {
    let gazetteer = Arc::new(Gazetteer::new(Some("PH"), vec![]).unwrap());
    let folder = Folder::new();
    let paths =
        Vec::from_iter(files.iter().enumerate().map(|(it, text)| folder.file(&format!("{it}.csv"), text)));
    let overrides = input::override_files(&paths, &gazetteer, "desk").unwrap();
    let extractor = Extractor::new(gazetteer, &[]);
    let reports = Vec::from_iter((1..).zip(texts).map(|(row, text)| {
        let report = Report { row, text: (*text).into(), ..Report::default() };
        let claims = extractor.claims(&report);
        (Screened { report, alert: None, is_hostile: false }, claims)
    }));
    let (candidates, rejected) = candidates(&reports, &overrides);
    let described = candidates.iter().map(|it| {
        let ruled =
            it.officer_override.map(|it| format!(" {:?} {:?} {:?}", it.action, it.affected, it.deaths));
        format!("{} {:?}{}", it.place.name, it.rows, ruled.unwrap_or_default())
    });
    (described.collect(), rejected)
}

const VILLAGE: &str = "Flood destroyed our village, 400 people need water";
const UPRIVER: &str = "Flood upriver has left 30000 people homeless";

fn placing(text: &str, place: &str) -> String {
    format!("id,place\n{},{place}", outcome(&[text], &[]).1[0].id)
}

#[test]
fn a_place_is_given_to_its_own_report_only() {
    let answer = placing(VILLAGE, "Loboc");
    let (candidates, rejected) = outcome(&[UPRIVER, VILLAGE], &[&answer]);
    assert_eq!(candidates, ["Loboc [2] Confirm None None"]);
    assert_eq!((rejected.len(), &rejected[0].rows), (1, &vec![1]));

    let (candidates, rejected) = outcome(&[UPRIVER], &[&answer]);
    assert_eq!((candidates.len(), &*rejected[0].reason), (0, "ruling_unmatched"));
    let both = outcome(&[UPRIVER, VILLAGE], &[&answer, &placing(UPRIVER, "Loboc")]).0;
    assert_eq!(both, ["Loboc [1, 2] Confirm None None"]);
}

#[test]
fn of_many_reports_with_no_place_the_largest_are_listed_and_any_can_be_placed() {
    let texts = Vec::from_iter((1..=150).map(|it| format!("Flood left {} people homeless", it * 7)));
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    let (candidates, rejected) = outcome(&texts, &[&placing(texts[0], "Loboc")]);
    assert_eq!(candidates, ["Loboc [1] Confirm None None"]);
    assert_eq!((rejected.len(), rejected[0].rows[0], rejected[100].rows.len()), (101, 150, 49));
}

#[test]
fn a_later_file_wins_and_keeps_what_it_leaves_out() {
    let (reports, first) = (["Flood in Cateel"], "place,affected,deaths\nCateel,900,4");
    assert_eq!(
        outcome(&reports, &[first, "place,affected\nCateel,50"]).0,
        ["Cateel [1] Confirm Some(50) Some(4)"]
    );
    assert_eq!(outcome(&reports, &[first, "place,action\nCateel,reject"]).0, ["Cateel [1] Reject None None"]);

    let placed = placing(VILLAGE, "Loboc");
    assert_eq!(
        outcome(&[VILLAGE], &[&placed, &placing(VILLAGE, "Cateel")]).0,
        ["Cateel [1] Confirm None None"]
    );
    let key = Gazetteer::new(Some("PH"), vec![]).unwrap().find("Loboc").unwrap().key();
    let counted = format!("id,affected\nflood-{key},350");
    assert_eq!(outcome(&[VILLAGE], &[&placed, &counted]).0, ["Loboc [1] Confirm Some(350) None"]);
}

//! Extraction, on fictional reports and against public labels.

mod labels;

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Claim, Extractor, Gazetteer, Point, Report};

const CASES: &str = concat!(include_str!("cases.txt"), include_str!("counts.txt"));

fn report(text: &str) -> Report {
    Report { text: text.into(), ..Report::default() }
}

fn extractor(area: Option<&str>, batch: &[&str]) -> Extractor {
    let batch = Vec::from_iter(batch.iter().map(|text| report(text)));
    Extractor::new(Arc::new(Gazetteer::new(area, vec![]).unwrap()), &batch)
}

fn summary(claim: &Claim) -> String {
    let figures = [
        ("dead", claim.deaths, claim.increments.deaths),
        ("injured", claim.injured, claim.increments.injured),
        ("affected", claim.affected, claim.increments.affected),
        ("trapped", claim.trapped, false),
    ];
    let mut parts = vec![claim.hazard.name()];
    parts.extend(claim.place.iter().map(|place| format!("@{}", place.name)));
    parts.extend(figures.iter().filter_map(|(name, figure, is_increment)| {
        Some(format!("{name}{}={}", if *is_increment { "+" } else { "" }, (*figure)?))
    }));
    parts.extend(claim.needs.iter().map(|need| format!("{need:?}").to_lowercase()));
    parts.join(" ")
}

#[test]
fn each_case_yields_its_claims() {
    let extractor = extractor(None, &[]);
    let cases = CASES.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    let wrong = cases.filter_map(|case| {
        let (text, expected) = case.split_once(" =>").unwrap();
        let found = Vec::from_iter(extractor.claims(&report(text)).iter().map(summary)).join("; ");
        (found != expected.trim()).then(|| format!("{case}\n    but found: {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_namesake_is_settled_by_its_neighbour_the_area_the_batch_and_last_by_size() {
    let province = |area, batch: &[&str], text| {
        extractor(area, batch).claims(&report(text)).remove(0).place.unwrap().province.unwrap()
    };
    let oregon = ["Flooding across Oregon", "Oregon roads are closed"];
    assert_eq!(province(None, &[], "Flooding in Portland"), "Oregon");
    // The table rounds sizes, and these two Springfields come out equal.
    assert!(["Massachusetts", "Missouri"].contains(&&*province(None, &[], "Flooding in Springfield")));
    assert_eq!(province(None, &oregon, "Flooding in Springfield"), "Oregon");
    assert_eq!(province(None, &oregon, "Flooding in Springfield, IL"), "Illinois");
    assert_eq!(province(None, &[], "Flooding in Perth"), "Western Australia");
    assert_eq!(province(Some("GB"), &[], "Flooding in Perth"), "Scotland");
}

#[test]
fn families_are_counted_by_the_household_size() {
    let extractor = extractor(None, &[]).with_household_size("4.6".parse().unwrap());
    let counts = |text| extractor.claims(&report(text)).first().map(|it| (it.affected, it.households));
    assert_eq!(counts("Flood in Patna: 200 families evacuated"), Some((Some(920), Some(200))));
    assert_eq!(counts("Flood in Patna: 200 families (950 people) evacuated"), Some((Some(950), None)));
}

#[test]
fn a_report_that_names_no_town_is_placed_by_its_position() {
    let report = Report { point: Point::new(-17.73, 168.32), ..report("We need water") };
    assert_eq!(summary(&extractor(None, &[]).claims(&report)[0]), "unknown @Port-Vila water");
}

#[test]
fn severity_follows_the_toll_and_the_wording() {
    for (text, expected) in [
        ("Flood kills 12 in Dhaka", "Critical"),
        ("People are trapped by the flood in Dhaka", "Critical"),
        ("Flood kills 2 in Dhaka", "High"),
        ("Flood damages homes in Dhaka", "Moderate"),
        ("Minor flooding in Dhaka", "Low"),
        ("Flood in Dhaka", "Unknown"),
    ] {
        assert_eq!(
            format!("{:?}", extractor(None, &[]).claims(&report(text))[0].severity),
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_list_of_many_places_is_read_to_its_end() {
    let text = format!("Floods. {}40 dead in Khulna. 3 dead in Sylhet.", "2 dead in Sylhet. ".repeat(100));
    let claims = Vec::from_iter(extractor(None, &[]).claims(&report(&text)).iter().map(summary));
    assert_eq!(claims, ["flood @Sylhet dead=3", "flood @Khulna dead=40"]);
}

#[test]
fn prose_and_authorities_mean_the_same_hazard_by_a_word() {
    for key in include_str!("../vocabulary.txt").split(|letter: char| !letter.is_alphabetic()) {
        let in_prose = super::words::read(key).first().and_then(|word| word.hazard());
        if let Some((in_prose, named)) = in_prose.zip(crate::hazard_names::hazard(key)) {
            assert_eq!(in_prose, named, "{key}");
        }
    }
}

/// Were any step quadratic, these would take hours.
#[test]
fn long_and_repetitive_reports_are_read() {
    for unit in [
        "5 dead in Lima ",
        "no water ",
        "1 ",
        "a",
        "#aB",
        "flood warning ",
        "toll 5 ",
        "@_",
        "1,",
        "false ",
        "could ",
        "3m ",
        "2 of ",
        "mil ",
        "111 ",
        "5 families (9 people) ",
        "40% of ",
        "3 men, 4 women and ",
        "9 more homeless, total ",
        "500 homeless returned ",
    ] {
        let text = format!("Flood kills 7 in Quito. {}", unit.repeat(200_000 / unit.len()));
        assert_eq!(extractor(None, &[]).claims(&report(&text))[0].deaths, Some(7), "{unit}");
    }
}

fn noise() -> impl Strategy<Value = String> {
    let words = Vec::from_iter(CASES.split_whitespace());
    let piece = prop_oneof![4 => prop::sample::select(words).prop_map(String::from), 1 => "\\PC{0,4}", 1 => "(?s).{0,4}", 1 => "[#@$.,:'’0-9kéİ\n-]{1,5}"];
    prop::collection::vec((piece, " ?| "), 0..30)
        .prop_map(|pieces| pieces.into_iter().map(|(piece, space)| piece + &space).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_and_no_figure_is_invented(text in noise()) {
        let words = super::words::read(&text);
        let numbers = super::numbers::read(&words);
        let mut sums = std::collections::BTreeSet::new();
        for number in &numbers {
            let with_it = Vec::from_iter(sums.iter().map(|sum| sum + number.value).chain([number.value]));
            sums.extend(with_it);
        }
        let is_stated = |figure: u64| sums.contains(&figure);
        let quantities = super::numbers::quantities(&words);
        let may_have_share = quantities.len() > numbers.len() || numbers.iter().any(|number| number.value <= 10);
        let is_share = |figure| may_have_share && numbers.iter().any(|number| number.value >= figure);
        for claim in extractor(None, &[&text]).claims(&report(&text)) {
            for figure in [claim.deaths, claim.injured, claim.households.or(claim.affected)].into_iter().flatten() {
                prop_assert!(is_stated(figure) || is_share(figure));
            }
            prop_assert!(claim.households.is_none_or(|families| claim.affected == Some(5 * families)));
        }
    }
}

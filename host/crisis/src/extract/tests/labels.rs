//! The rules against the labels of CrisisLex and of Munro's disaster response messages.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::{Claim, Extractor, Gazetteer, Need, Report};

type Row = HashMap<String, String>;

/// Each file with its country.
const EVENTS: [(&str, &str); 6] = [
    ("t26_2012_Costa_Rica_earthquake", "CR"),
    ("t26_2013_Bohol_earthquake", "PH"),
    ("t26_2013_Typhoon_Yolanda", "PH"),
    ("t26_2013_West_Texas_explosion", "US"),
    ("t6_2013_Oklahoma_tornado", "US"),
    ("t26_2013_Colorado_floods", "US"),
];

fn extracted(file: &str, column: &str, area: Option<&str>) -> Vec<(Row, Vec<Claim>)> {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../../shared/data/crisis/reports/{file}.csv"));
    // Some tweets hold a bare carriage return.
    let text = std::fs::read_to_string(path).unwrap().replace('\r', "");
    let rows: Vec<Row> =
        csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
    let reports =
        Vec::from_iter(rows.iter().map(|row| Report { text: row[column].clone(), ..Report::default() }));
    let extractor = Extractor::new(Arc::new(Gazetteer::new(area, vec![]).unwrap()), &reports);
    rows.into_iter().zip(reports.iter().map(|report| extractor.claims(report))).collect()
}

/// Of the unrelated tweets, the percentage placed; of those on harm, the percentages claimed and placed.
fn rates(name: &str, tweets: &[(Row, Vec<Claim>)]) -> [f64; 3] {
    let labelled = |labels: [&str; 2]| {
        let has_label = |row: &Row| row.values().any(|value| labels.contains(&value.as_str()));
        Vec::from_iter(tweets.iter().filter(|(row, _)| has_label(row)).map(|(_, claims)| claims))
    };
    let share = |all: &[&Vec<Claim>], needs_place: bool| {
        let found =
            all.iter().filter(|claims| claims.iter().any(|claim| claim.place.is_some() || !needs_place));
        100.0 * found.count() as f64 / all.len() as f64
    };
    let unrelated = labelled(["Not related", "off-topic"]);
    let harm = labelled(["Affected individuals", "Infrastructure and utilities"]);
    let rates @ [stray, claimed, placed] = [share(&unrelated, true), share(&harm, false), share(&harm, true)];
    let (unrelated, harm) = (unrelated.len(), harm.len());
    println!(
        "{name:32} {stray:4.1}% of {unrelated:4} unrelated placed; of {harm:4} on harm, {claimed:4.1}% claimed, {placed:4.1}% placed"
    );
    rates
}

#[test]
#[ignore = "reads ../shared/data/crisis"]
fn shared_data_tweets_on_harm_are_claims_and_unrelated_ones_are_not() {
    let mut is_met = true;
    for has_area in [false, true] {
        println!("with an area: {has_area}");
        let mut all = Vec::new();
        for (file, area) in EVENTS {
            let tweets = extracted(file, "text", has_area.then_some(area));
            rates(file, &tweets);
            all.extend(tweets);
        }
        let [stray, claimed, placed] = rates("all", &all);
        is_met &= stray <= 3.0 && claimed >= 75.0 && placed >= 35.0;
    }
    assert!(is_met);
}

/// The labels of this split mark any talk of a supply, offers too, and only a request is a need.
#[test]
#[ignore = "reads ../shared/data/crisis"]
fn shared_data_needs_in_requests_match_their_labels() {
    let mut messages = extracted("drm_validation", "message", None);
    messages.retain(|(row, _)| row["genre"] == "direct");
    for (need, column, target) in
        [(Need::Water, "water", 0.92), (Need::Food, "food", 0.92), (Need::Shelter, "shelter", 0.8)]
    {
        let f1 = |is_chosen: fn(&Row) -> bool| {
            let marks = (messages.iter().filter(|(row, _)| is_chosen(row)))
                .map(|(row, claims)| (row[column] == "1", claims.iter().any(|it| it.needs.contains(&need))));
            let (right, marked) = marks.fold((0, 0), |(right, marked), (label, found)| {
                (right + u32::from(label && found), marked + u32::from(label) + u32::from(found))
            });
            f64::from(2 * right) / f64::from(marked)
        };
        let (all, requests) = (f1(|_| true), f1(|row| row["request"] == "1"));
        println!("{column}: F1 {all:.3} on all direct messages, {requests:.3} on requests");
        assert!(requests >= target, "{column}");
    }
}

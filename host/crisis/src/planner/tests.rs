//! From reports to incidents, with the tools' answers given.

use std::sync::Arc;

use wardpost_model::logistics::Urgency;

use super::inquiry::Inquiry;
use super::verify::candidates;
use super::*;
use crate::table::tests::Folder;
use crate::verified::{Doubt, Findings, HeadCount, Incident};
use crate::{
    Extractor, Gazetteer, OfficialRecord, OfficialStatus, RegistryAnswer, Report, SearchResult, input,
};

/// An official record confirms every candidate.
#[derive(Default)]
struct Case<'a> {
    /// Each an author, a bar and a text.
    reports: &'a [&'a str],
    pages: &'a [&'a str],
    overrides: Option<&'a str>,
    record: OfficialRecord,
}

fn gazetteer() -> Arc<Gazetteer> {
    Arc::new(Gazetteer::new(None, Vec::new()).unwrap())
}

/// The author `mallory` is hostile.
fn screened(reports: &[&str]) -> Vec<Screened> {
    let screened = |(row, line): (usize, &&str)| {
        let (author, text) = line.split_once('|').unwrap();
        let report = Report { row, text: text.into(), source: Some(author.into()), ..Report::default() };
        Screened { report, alert: None, is_hostile: author == "mallory" }
    };
    (1..).zip(reports).map(screened).collect()
}

impl Case<'_> {
    fn findings(&self) -> Findings {
        let all = screened(self.reports);
        let believed = Screened::believed(&all);
        let extractor = Extractor::new(gazetteer(), &believed);
        let claims = believed.iter().map(|report| extractor.claims(report)).collect();
        let reports = Screened::with_claims(all, claims, &extractor);
        let read = |text| input::overrides(&Folder::new().file("o.csv", text), &gazetteer(), "desk").unwrap();
        let overrides = self.overrides.map(read).unwrap_or_default();
        let inputs =
            VerifyInputs { extractor: &extractor, credibility: &Credibility::new([]), overrides: &overrides };

        let (candidates, rejected) = candidates(&reports, &overrides);
        let mut findings = Findings { rejected, ..Findings::default() };
        for candidate in &candidates {
            let results = self.pages.iter().enumerate().map(|(index, text)| {
                let page = serde_json::json!({"title": text, "url": format!("https://news{index}.example/")});
                serde_json::from_value::<SearchResult>(page).unwrap()
            });
            let (status, records) = (OfficialStatus::Confirmed, vec![self.record.clone()]);
            let inquiry = Inquiry {
                pages: inquiry::pages(results.collect(), candidate, jiff::Timestamp::UNIX_EPOCH, &inputs),
                search_failure: None,
                registry: RegistryAnswer { status, records, sources: Vec::new(), out_of_reach: None },
                alerts: Vec::new(),
            };
            match verdict::decide(candidate, &inquiry, Default::default()) {
                Ok(incident) => findings.incidents.push(incident),
                Err(rejected) => findings.rejected.push(*rejected),
            }
        }
        overlap::count_people_once(&mut findings.incidents);
        findings
    }

    #[track_caller]
    fn at(&self, place: &str) -> Incident {
        self.findings().incidents.into_iter().find(|incident| incident.place.name == place).unwrap()
    }
}

fn reported<'a>(reports: &'a [&'a str]) -> Case<'a> {
    Case { reports, ..Case::default() }
}

const HOMELESS: &str = "a|Flood leaves 5,000 people homeless in Sylhet";

#[test]
fn a_few_who_are_trapped_are_not_the_head_count() {
    let incident = reported(&[HOMELESS, "b|3 people trapped by the flood in Sylhet"]).at("Sylhet");
    assert_eq!((incident.affected, incident.reports), (Some(5000), 2));
}

#[test]
fn a_relayed_report_corroborates_nothing() {
    for (relay, reports) in [
        ("b|So sad RT @a: Flood leaves 5,000 people homeless in Sylhet", 1),
        ("b|Wow “@a: Flood leaves 5,000 people homeless in Sylhet”", 1),
        ("b|Flood leaves 5,000 people homeless in Sylhet (via @a) #news", 2),
        ("b|They need water RT @a: Flood leaves 5,000 people homeless in Sylhet", 2),
    ] {
        for both in [[HOMELESS, relay], [relay, HOMELESS]] {
            let incident = reported(&both).at("Sylhet");
            assert_eq!((incident.head_count, incident.reports), (HeadCount::Unverified, reports), "{relay}");
        }
    }
    let witness = "b|@a I counted about 4,900 displaced by the flood in Sylhet";
    assert_eq!(reported(&[HOMELESS, witness]).at("Sylhet").head_count, HeadCount::Corroborated);
}

#[test]
fn a_page_about_a_namesake_is_no_evidence() {
    let confidence = |page| {
        Case { pages: &[page], ..reported(&["a|Flood kills 3 in Springfield, Oregon"]) }
            .at("Springfield")
            .confidence
    };
    assert_eq!(confidence("Flood kills 3 in Springfield, Illinois"), 0.5);
    assert_eq!(confidence("Flood kills 3 in Springfield, Oregon"), 0.64);
}

#[test]
fn one_report_does_not_set_the_severity() {
    let severity = |reports: &[&str], severity, deaths| {
        let record = OfficialRecord { severity, deaths, ..OfficialRecord::default() };
        Case { record, ..reported(reports) }.at("Sylhet").severity
    };
    let (alarm, again) = ("a|Flood kills 500 in Sylhet", "a|Sylhet flood: 500 dead");
    let (damage, minor) = ("b|Flood damages homes in Sylhet", "b|Minor flooding in Sylhet");
    assert_eq!(severity(&[alarm], None, None), Urgency::High);
    assert_eq!(severity(&[damage, alarm, again], None, None), Urgency::Moderate);
    assert_eq!(severity(&[alarm], Some(Urgency::Low), None), Urgency::Low);
    assert_eq!(severity(&[alarm, damage], Some(Urgency::Critical), None), Urgency::Critical);
    assert_eq!(severity(&[alarm, "c|Sylhet flood: 480 dead"], Some(Urgency::Low), None), Urgency::Critical);
    assert_eq!(severity(&[alarm, "c|Sylhet flood: 480 dead"], None, Some(2)), Urgency::High);
    assert_eq!(severity(&[minor], None, Some(200)), Urgency::Critical);
    assert_eq!(severity(&[minor], Some(Urgency::Critical), None), Urgency::High);
}

#[test]
fn an_unverified_count_does_not_empty_a_province() {
    let (state, agreed) = ("a|Flood displaces 8,000 people in Oregon", "b|Oregon flood: 8,000 evacuated");
    let (town, rumour) =
        ("c|Flood displaces 1,000 in Eugene, Oregon", "c|Flood displaces 90,000 in Eugene, Oregon");
    let left = |reports: &[&str]| reported(reports).at("Oregon").affected;
    assert_eq!(left(&[state, agreed, rumour]), Some(8000));
    assert_eq!(left(&[state, rumour]), Some(4000));
    assert_eq!(left(&[state, town]), Some(7000));
    let most = "c|Flood displaces 7,900 in Eugene, Oregon";
    let both =
        |reports: &[&str]| [left(reports), reported(reports).at("Eugene").affected].map(Option::unwrap);
    assert_eq!(both(&[state, most]), [100, 7900]);
    assert_eq!(both(&[state, agreed, town]), [7000, 1000]);
    assert_eq!(both(&[state, agreed, most]), [4000, 4000]);
    assert_eq!(left(&[state, agreed, town, "d|1,000 evacuated from flood in Eugene, Oregon"]), Some(7000));
}

#[test]
fn a_town_is_counted_once_also_under_a_related_hazard_or_by_an_officer() {
    let state = "a|Hurricane displaces 8,000 people in Oregon";
    let left = |town| reported(&[state, town]).at("Oregon").affected;
    assert_eq!(left("b|Flood displaces 1,000 in Eugene, Oregon"), Some(7000));
    assert_eq!(left("b|Explosion displaces 1,000 in Eugene, Oregon"), Some(8000));
    let overrides = Some("place,province,type,affected\nOregon,,flood,9000\nEugene,Oregon,flood,4000");
    let case = Case { overrides, ..Case::default() };
    assert_eq!([case.at("Oregon").affected, case.at("Eugene").affected], [Some(5000), Some(4000)]);
}

#[test]
fn people_under_two_hazards_at_one_place_are_counted_once() {
    let total = |other| {
        reported(&[HOMELESS, other]).findings().incidents.iter().filter_map(|it| it.affected).sum::<u64>()
    };
    assert_eq!(total("b|Cyclone in Sylhet: 5,000 people evacuated"), 5000);
    assert_eq!(total("b|Cyclone in Sylhet: 8,000 people evacuated"), 8000);
    assert_eq!(total("b|Explosion in Sylhet: 300 people evacuated"), 5300);
}

#[test]
fn a_source_replaces_its_own_figure() {
    let (echo, second_echo) =
        ("b|Sylhet flood: 5,000 homeless, says mayor", "c|5,000 lost their homes to floods in Sylhet");
    let (up, down) = ("a|Flood in Sylhet: now 60,000 homeless", "a|Flood in Sylhet: 400 people homeless");
    for (reports, people, is_revised) in [
        (&[HOMELESS, echo, up][..], 60_000, true),
        (&[HOMELESS, echo, down], 400, true),
        (&[HOMELESS, down, "d|RT @a: 5,000 are homeless in Sylhet"], 400, true),
        (&[HOMELESS, "a|Flood in Sylhet: 4,800 homeless"], 4800, false),
        // Others vouch for the earlier figure.
        (&[HOMELESS, echo, second_echo, down], 5000, true),
        (&[echo, HOMELESS, down], 5000, true),
        // Some of the people are no new count of them all.
        (&[HOMELESS, "a|3 people trapped by the flood in Sylhet"], 5000, false),
        (&[HOMELESS, "a|Sylhet flood: now 300 people need medicine"], 5000, false),
        (&[HOMELESS, "a|Sylhet flood: tents were given to 200 homeless people"], 5000, false),
    ] {
        let incident = reported(reports).at("Sylhet");
        let found = (incident.affected, incident.doubts.contains(&Doubt::HeadCountRevised));
        assert_eq!(found, (Some(people), is_revised), "{reports:?}");
    }
    let tolls = ["a|Flood kills 500 in Sylhet", "a|Correction: 20 dead in the Sylhet flood"];
    assert_eq!(reported(&tolls).at("Sylhet").deaths, Some(20));
}

#[test]
fn a_few_people_beside_a_large_toll_are_no_head_count() {
    let incident = reported(&["a|Flood in Sylhet: 300 dead, 3 people trapped"]).at("Sylhet");
    assert_eq!(
        (incident.deaths, incident.affected, incident.head_count),
        (Some(300), None, HeadCount::Unknown)
    );
}

#[test]
fn an_increment_adds_once_and_never_lowers_a_count() {
    let (more, reworded) =
        ("a|Flood in Sylhet: 700 more people homeless", "b|Another 700 homeless in Sylhet flood");
    for (reports, people) in [
        (&[HOMELESS, more][..], 5700),
        (&[HOMELESS, reworded], 5700),
        (&[HOMELESS, more, more, reworded, "c|RT @a: 700 more homeless in Sylhet"], 5700),
        (&[HOMELESS, more, "a|Sylhet flood: another 60 families homeless"], 6000),
        (&[HOMELESS, more, "a|Sylhet flood: 5,500 homeless"], 5500),
        (&[HOMELESS, "a|Sylhet flood: 3 people need medicine", more], 5700),
        (&["a|Flood in Sylhet: 400 homeless", "b|Sylhet flood: 9,000 homeless", more], 9000),
        (&[more], 700),
    ] {
        assert_eq!(reported(reports).at("Sylhet").affected, Some(people), "{reports:?}");
    }
    let borrowed = reported(&[HOMELESS, "b|Sylhet flood: 100 more homeless"]).at("Sylhet");
    assert_eq!((borrowed.affected, borrowed.head_count), (Some(5100), HeadCount::Unverified));
    assert!(borrowed.reasoning.contains(&"A report of 100 more people brings the count to 5,100.".into()));

    let (toll, more) = ("a|Flood kills 20 in Sylhet", "a|Sylhet flood: 5 more dead");
    assert_eq!(reported(&[toll, more]).at("Sylhet").deaths, Some(25));
    assert_eq!(reported(&[toll, "b|Sylhet flood: 60 dead", more]).at("Sylhet").deaths, Some(60));
}

#[test]
fn the_missing_of_a_town_leave_its_province_without_a_figure() {
    let case = reported(&["a|Flood in Oregon: 60 missing", "b|Flood in Eugene, Oregon: 60 missing"]);
    assert_eq!([case.at("Oregon").affected, case.at("Eugene").affected], [None, Some(60)]);
}

#[test]
fn a_quarter_is_counted_once_in_its_city() {
    let case = reported(&["a|Flood in Manila: 10,000 displaced", "b|Flood in Quiapo: 8,000 displaced"]);
    assert_eq!([case.at("Manila").affected, case.at("Quiapo").affected], [Some(2000), Some(8000)]);
    assert!(
        case.at("Manila")
            .reasoning
            .iter()
            .any(|line| line.starts_with("10,000 people are stated, less 8,000"))
    );
}

#[test]
fn a_ruling_that_matches_nothing_says_so() {
    let findings = |row: &str| {
        let overrides = format!("place,province,type,action\n{row}");
        Case { overrides: Some(&overrides), ..reported(&["a|Flood kills 3 in Springfield, Oregon"]) }
            .findings()
    };
    for row in
        ["Springfield,Illinois,,reject", "Springfield,Oregon,storm,reject", "Springfield,Illinois,,correct"]
    {
        let Findings { incidents, rejected, .. } = findings(row);
        assert_eq!((incidents.len(), &*rejected[0].reason), (1, "ruling_unmatched"), "{row}");
        assert!(
            rejected[0].message.starts_with("Row 2 ") && rejected[0].message.contains("flood at Springfield")
        );
    }
    let added = findings("Springfield,Illinois,,confirm").incidents.remove(1);
    assert!(added.reasoning.iter().any(|line| line.contains("so it adds one")));
    let struck = findings("springfield,Oregon,Floods,reject");
    assert_eq!((struck.incidents.len(), &*struck.rejected[0].reason), (0, "struck_out"));
}

#[test]
fn quarantined_reports_do_not_say_where_the_batch_is_about() {
    let hostile = "mallory|Flooding across Maine";
    let findings = reported(&[hostile, "a|Flood kills 3 in Portland", hostile, hostile]).findings();
    assert_eq!(findings.incidents[0].place.province.as_deref(), Some("Oregon"));
    assert_eq!((&*findings.rejected[0].reason, &findings.rejected[0].rows), ("quarantined", &vec![1, 3, 4]));
}

#[test]
fn claims_merge_by_place_and_type_and_need_a_destination() {
    let reports = [
        "a|Flood in Sylhet",
        "b|We need water in Sylhet",
        "c|Explosion in Khulna",
        "d|Flood kills 3 in Peru",
        "e|We need food",
    ];
    let findings = reported(&reports).findings();
    let merged = Vec::from_iter(findings.incidents.iter().map(|it| (&*it.place.name, it.reports)));
    assert_eq!(merged, [("Khulna", 1), ("Sylhet", 2)]);
    assert_eq!(Vec::from_iter(findings.rejected.iter().map(|it| &*it.reason)), ["no_place", "too_wide"]);
}

//! Deliveries follow their people when a count moves to another hazard, or between a town and its province.

use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};
use wardpost_crisis::Gazetteer;
use wardpost_crisis::verified::{Findings, Incident, Signer};

use super::{allocate, assert_has, column, incident, plan};
use crate::support::Project;

/// Signs these hazards, places and head counts, and plans after the `delivered` files. Returns what was printed.
async fn plan_for(project: &Project, counts: &[(&str, &str, u64)], delivered: &[&str]) -> String {
    let gazetteer = Gazetteer::new(Some("PH"), Vec::new()).unwrap();
    let counted = |&(hazard, name, people): &(&str, &str, u64)| {
        let place = gazetteer.find(name).unwrap();
        let fields = json!({"type": hazard, "affected": people, "last_reported": "2020-03-10T09:00:00Z"});
        let id = format!("{hazard}-{}", place.key());
        Incident { place, ..incident(&id, 0.0, fields) }
    };
    let findings = Findings { incidents: counts.iter().map(counted).collect(), ..Findings::default() };
    project.write("verified.json", Signer::open(&project.state()).unwrap().sign(&findings, Timestamp::now()));
    project.write("stock.csv", "depot,lat,lon,water,tents\nPort,10.3,123.9,9000000,90000\n");
    let options: Vec<_> = delivered.iter().flat_map(|file| ["--delivered", file]).collect();
    allocate(project, &options).await.exits(0).stdout
}

/// A project whose first day is planned in the folder `one`.
async fn after_day_one(counts: &[(&str, &str, u64)]) -> Project {
    let project = Project::new();
    plan_for(&project, counts, &[]).await;
    fs::rename(project.path("out"), project.path("one")).unwrap();
    project
}

/// The litres and tents that the plan sends in all.
fn shipped(project: &Project) -> Value {
    column(&plan(project)["items"], "shipped")
}

#[tokio::test]
async fn a_surplus_goes_to_another_hazard_at_the_same_place() {
    let project = after_day_one(&[("earthquake", "Tagbilaran", 5000)]).await;
    let counts = [("earthquake", "Tagbilaran", 0), ("fire", "Tagbilaran", 6000), ("fire", "Ormoc", 5)];
    assert_has(&plan_for(&project, &counts, &["one/plan.csv"]).await, "earthquake to fire in Tagbilaran");
    assert_eq!(shipped(&project), json!([45_225, 201]));

    // A list of the same shipments adds nothing, and those who took the water have drunk two days of it.
    project.write(
        "list.csv",
        "place,item,quantity,date\nTagbilaran,tents,1000,\nTagbilaran,water,225000,2020-03-08",
    );
    plan_for(&project, &counts, &["one/plan.csv", "list.csv"]).await;
    assert_eq!(shipped(&project), json!([225_225, 201]));
}

#[tokio::test]
async fn a_provinces_surplus_goes_to_its_towns_and_no_further() {
    let project = after_day_one(&[("earthquake", "Bohol", 20_000)]).await;
    let counts =
        [("earthquake", "Bohol", 5000), ("earthquake", "Tagbilaran", 16_000), ("earthquake", "Ormoc", 50)];
    assert_has(&plan_for(&project, &counts, &["one/plan.csv"]).await, "Bohol to Tagbilaran");
    assert_eq!(shipped(&project), json!([47_250, 210]));

    project.write("list.csv", "place,item,quantity\nTagbilaran,tents,3000");
    plan_for(&project, &counts, &["one/plan.csv", "list.csv"]).await;
    assert_eq!(shipped(&project), json!([47_250, 210]));

    // What is known to be in one town helps no other.
    for place in ["Tagbilaran", "\"Loon, Bohol\""] {
        project.write("list.csv", format!("place,item,quantity\n{place},tents,9000"));
        plan_for(&project, &counts, &["list.csv"]).await;
        assert_eq!(shipped(&project)[1], if place == "Tagbilaran" { 1010 } else { 3210 });
    }
}

#[tokio::test]
async fn a_delivery_to_a_town_counts_for_the_incident_around_it() {
    let project = Project::new();
    project.write("a.csv", "place,item,quantity\nTagbilaran,tents,500\nOrmoc,tents,70");
    project.write("b.csv", "place,province,item,quantity\nSitio Qx7,Bohol,tents,500");
    let table = plan_for(&project, &[("earthquake", "Bohol", 20_000)], &["a.csv", "b.csv", "a.csv"]).await;
    assert_has(&table, "Tagbilaran City in Bohol");
    assert_eq!(shipped(&project)[1], 3000);
    assert_eq!(column(&plan(&project)["delivered"]["unmatched"], "place"), json!(["Ormoc"]));

    // Once the town is an incident, the remembered delivery is its own.
    fs::rename(project.path("out"), project.path("one")).unwrap();
    plan_for(&project, &[("earthquake", "Tagbilaran", 3000)], &["one/plan.csv"]).await;
    assert_eq!(shipped(&project)[1], 100);
}

#[tokio::test]
async fn equal_shipments_to_two_hazards_both_count_when_one_is_left() {
    let project = after_day_one(&[("earthquake", "Tagbilaran", 300), ("fire", "Tagbilaran", 300)]).await;
    let table = plan_for(&project, &[("earthquake", "Tagbilaran", 1000)], &["one/plan.csv"]).await;
    assert_eq!(shipped(&project)[1], 80);
    assert!(!table.contains("counted once"), "{table}");

    fs::rename(project.path("out"), project.path("two")).unwrap();
    for files in [&["two/plan.csv"][..], &["one/plan.json", "two/plan.csv", "one/plan.csv"]] {
        plan_for(&project, &[("earthquake", "Tagbilaran", 1500)], files).await;
        assert_eq!(shipped(&project)[1], 100, "{files:?}");
    }
}

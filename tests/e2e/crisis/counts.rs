//! Head counts, from reports and overrides to `verified.json`.

use std::fs;

use serde_json::{Value, json};

use crate::support::Project;

const QUAKE: &str = "time,latitude,longitude,mag\n2012-11-07T16:35:46Z,13.988,-91.895,7.4\n";

/// The incidents of a Guatemalan earthquake.
async fn incidents(reports: &str, overrides: &str, flags: &[&str]) -> Vec<Value> {
    let project = Project::new();
    project.write("quake.csv", QUAKE);
    project.write("reports.csv", format!("time,author,text\n{reports}"));
    project.write("overrides.csv", overrides);
    let mut command =
        Vec::from_iter("crisis verify reports.csv --area GT --official quake.csv -o v.json".split(' '));
    command.extend(["--overrides", "overrides.csv"].into_iter().filter(|_| !overrides.is_empty()));
    project.run(&[&command, flags].concat()).await.exits(0);
    let verified: Value = serde_json::from_slice(&fs::read(project.path("v.json")).unwrap()).unwrap();
    verified["incidents"].as_array().unwrap().clone()
}

#[track_caller]
fn at<'a>(incidents: &'a [Value], place: &str) -> &'a Value {
    incidents.iter().find(|it| it["place"] == place).unwrap_or_else(|| panic!("no {place} in {incidents:#?}"))
}

#[tokio::test]
async fn families_become_people_by_the_stated_household_size() {
    let reports = "2012-11-08 08:00,a,Sismo en Champerico: 2 mil 300 familias damnificadas
2012-11-08 08:00,a,Sismo en Coatepeque: 200 familias (950 personas) evacuadas\n";
    let found = incidents(reports, "place,households\nMazatenango,180\n", &["--household-size", "4.5"]).await;
    for (place, people) in [("Champerico", 10_350), ("Mazatenango", 810)] {
        let incident = at(&found, place);
        assert_eq!(
            [&incident["affected"], &incident["doubts"]],
            [&json!(people), &json!(["head_count_from_households"])]
        );
        assert!(incident["reasoning"].to_string().contains("household size of 4.5"), "{incident:#}");
    }
    let stated = at(&found, "Coatepeque");
    assert_eq!([&stated["affected"], &stated["doubts"]], [&json!(950), &json!([])]);
}

#[tokio::test]
async fn a_source_that_updates_its_figure_is_followed_and_flagged() {
    let reports = "2012-11-08 08:00,team1,Earthquake in Champerico: 500 people homeless
2012-11-08 08:00,team2,Champerico quake leaves 500 homeless says mayor
2012-11-10 08:00,team1,Earthquake in Champerico: now 4000 people homeless\n";
    let found = incidents(reports, "", &[]).await;
    let incident = at(&found, "Champerico");
    assert_eq!([&incident["affected"], &incident["doubts"]], [&json!(4000), &json!(["head_count_revised"])]);
    assert!(incident["reasoning"].to_string().contains("team1 has updated its own figure from 500 to 4,000"));
}

#[tokio::test]
async fn estimates_go_beyond_the_trapped_and_not_to_people_who_are_planned_for() {
    let project = Project::new();
    project.write("quake.csv", QUAKE);
    project.write("stock.csv", "depot,lat,lon,item,quantity\nPort,14.3,-91.9,water,900000\n");
    project.write("overrides.csv", "place,type,action,deaths\nMazatenango,fire,add,60\n");
    let reports = [
        "Landslide in Coatepeque: 30 people buried, 60 dead",
        "Earthquake in Champerico: 70 people trapped",
        "Earthquake in Retalhuleu: 2 dead, 450 people missing",
        "Earthquake in Mazatenango: 5,000 homeless",
    ];
    let rows = reports.map(|text| format!("2012-11-08 08:00,\"{text}\"\n")).concat();
    project.write("reports.csv", format!("time,text\n{rows}"));
    let command = "crisis plan reports.csv --area GT --official quake.csv --stock stock.csv --overrides overrides.csv --out plan";
    project.run(&Vec::from_iter(command.split(' '))).await.exits(0);
    let plan: Value = serde_json::from_slice(&fs::read(project.path("plan/plan.json")).unwrap()).unwrap();
    let incidents = plan["incidents"].as_array().unwrap();
    for (place, people) in [("Coatepeque", 300), ("Champerico", 100), ("Retalhuleu", 450)] {
        let incident = at(incidents, place);
        assert_eq!(incident["planned_for"], people, "{place}");
        assert!(incident["flags"].as_array().unwrap().contains(&json!("estimate")), "{place}");
    }
    let shared = incidents.iter().filter(|it| it["place"] == "Mazatenango");
    assert_eq!(shared.clone().count(), 2);
    assert_eq!(Vec::from_iter(shared.filter_map(|it| it["planned_for"].as_u64())), [5000]);
}

#[tokio::test]
async fn an_officers_town_is_counted_once_inside_its_province() {
    let overrides = "place,province,type,affected\nSan Marcos,,earthquake,9000\nSan Pedro Sacatepéquez,San Marcos,earthquake,4000\n";
    let found = incidents("", overrides, &[]).await;
    let counts = ["San Marcos", "San Pedro Sacatepéquez"].map(|place| &at(&found, place)["affected"]);
    assert_eq!(counts, [5000, 4000]);
}

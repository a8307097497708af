//! Where incidents are, from a file of reports to `verified.json`.

use std::fs;

use serde_json::{Value, json};

use crate::support::Project;

/// The type, place and head count of each incident, given one official record of an event off eastern Mindanao.
async fn incidents(event_type: &str, reports: &str, overrides: Option<&str>) -> Value {
    let properties = json!({
        "eventtype": event_type, "eventid": 1, "episodeid": 1, "name": "Example", "alertlevel": "Red",
        "country": "Philippines", "iso3": "PHL", "fromdate": "2012-12-03T00:00:00", "todate": "2012-12-09T00:00:00",
    });
    let geometry = json!({"type": "Point", "coordinates": [126.5, 7.7]});
    let feature = json!({"type": "Feature", "geometry": geometry, "properties": properties});
    let project = Project::new();
    project.write("gdacs.json", json!({"type": "FeatureCollection", "features": [feature]}).to_string());
    project.write("reports.csv", format!("time,location,text\n{reports}"));
    let mut line = vec!["crisis", "verify", "reports.csv", "--area", "PH", "--official", "gdacs.json"];
    if let Some(overrides) = overrides {
        project.write("overrides.csv", overrides);
        line.extend(["--overrides", "overrides.csv"]);
    }
    project.run(&line).await.exits(0);
    let verified: Value = serde_json::from_slice(&fs::read(project.path("verified.json")).unwrap()).unwrap();
    let incidents = verified["incidents"].as_array().unwrap().iter();
    incidents.map(|it| json!([it["type"], it["place"], it["affected"]])).collect()
}

const TYPHOON_AND_FLOOD: &str = "2012-12-05,,\"Typhoon in Cateel: 8,000 people homeless\"\n\
    2012-12-05,,\"Flood in Cateel: 8,000 people homeless\"";

#[tokio::test]
async fn a_municipality_is_not_its_namesake_and_a_dateline_is_no_place() {
    let reports = "2012-12-05,,\"Typhoon: 9,000 people homeless in New Bataan, Compostela Valley\"\n\
        2012-12-05,,\"MANILA (wire) - Typhoon leaves 12,000 people homeless in the south\"";
    assert_eq!(incidents("TC", reports, None).await, json!([["cyclone", "New Bataan", 9000]]));
}

#[tokio::test]
async fn an_island_is_confirmed_by_an_event_on_it() {
    let reports = "2012-12-05,,\"Typhoon leaves 50,000 people displaced in Mindanao\"";
    assert_eq!(incidents("TC", reports, None).await, json!([["cyclone", "Mindanao", 50000]]));
}

#[tokio::test]
async fn the_location_column_places_a_report() {
    let reports =
        "2012-12-05,\"Brgy. 5, Baganga\",\"Typhoon, 300 people homeless and the road to Davao is cut\"";
    assert_eq!(incidents("TC", reports, None).await, json!([["cyclone", "Baganga", 300]]));
}

#[tokio::test]
async fn a_typhoon_and_its_flood_are_one_incident() {
    assert_eq!(incidents("TC", TYPHOON_AND_FLOOD, None).await, json!([["cyclone", "Cateel", 8000]]));
}

#[tokio::test]
async fn a_confirmed_flood_stands_when_its_cause_is_not_confirmed() {
    assert_eq!(incidents("FL", TYPHOON_AND_FLOOD, None).await, json!([["flood", "Cateel", 8000]]));
}

#[tokio::test]
async fn an_override_finds_the_incident_by_its_cause_or_its_effect() {
    for hazard in ["typhoon", "flood"] {
        let overrides = format!("place,type,affected\nCateel,{hazard},7000");
        let found = incidents("TC", TYPHOON_AND_FLOOD, Some(&overrides)).await;
        assert_eq!(found, json!([["cyclone", "Cateel", 7000]]), "{hazard}");
    }
}

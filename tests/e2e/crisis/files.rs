//! The planner's input files, from the file to the verified incident.

use std::fs;

use serde_json::{Value, json};

use crate::support::Project;

const QUAKE: &str = "time,latitude,longitude,mag\n2012-11-07T16:35:46Z,13.988,-91.895,7.4";

/// One incident that the earthquake confirms, two that nothing does, and a claim with no place.
const REPORTS: &str = "time,text\n\
    2012-11-08,\"Earthquake in Champerico: 2,000 people homeless\"\n\
    2012-11-08,\"Explosion in Coatepeque: 300 people homeless\"\n\
    2012-11-08,\"Wildfire in Coatepeque: 80 people evacuated\"\n\
    2012-11-08,\"Earthquake here, 700 people homeless\"";

/// The text of `verified.json`, and what was printed.
async fn verify(project: &Project, reports: &str, overrides: Option<&str>) -> (Value, String) {
    project.write("reports.csv", reports);
    project.write("quake.csv", QUAKE);
    let mut line = vec!["crisis", "verify", "reports.csv", "--area", "GT", "--official", "quake.csv"];
    if let Some(overrides) = overrides {
        project.write("overrides.csv", overrides);
        line.extend(["--overrides", "overrides.csv"]);
    }
    let printed = project.run(&line).await.exits(0).stderr;
    (serde_json::from_slice(&fs::read(project.path("verified.json")).unwrap()).unwrap(), printed)
}

/// These members of each entry of a list.
fn members(list: &Value, names: &str) -> Value {
    let of = |entry: &Value| names.split(' ').map(|name| entry[name].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(of).collect()
}

fn id(list: &Value, member: &str, value: &str) -> String {
    let entry = list.as_array().unwrap().iter().find(|entry| entry[member] == value);
    entry.unwrap()["id"].as_str().unwrap().into()
}

#[tokio::test]
async fn the_column_of_dates_is_named_and_so_is_its_lack() {
    let (project, text) = (Project::new(), "\"Earthquake in Champerico, 3,000 people homeless\"");
    let dated = format!("Nacimiento,Cuándo pasó,text\n1980-01-02,8 de noviembre de 2012,{text}");
    let (verified, printed) = verify(&project, &dated, None).await;
    assert_eq!(members(&verified["incidents"], "place affected"), json!([["Champerico", 3000]]));
    assert!(printed.contains(r#"dates are read from the column "Cuándo pasó""#), "{printed}");

    let (verified, printed) = verify(&project, &format!("phone,text\n1352367000,{text}"), None).await;
    assert!(verified["rejected"][0]["message"].as_str().unwrap().contains("have no date"), "{verified:#}");
    assert!(printed.contains("have no date"), "{printed}");
}

#[tokio::test]
async fn a_forms_answers_reach_the_incident() {
    let export = "Description;Type of disaster;People affected;Deaths;Needs;_submission_time\n\
        Walls fell in Champerico, nobody is missing;Earthquake;2012;4;Water Shelter;2012-11-08T09:00:00";
    let (verified, _) = verify(&Project::new(), export, None).await;
    assert_eq!(
        members(&verified["incidents"], "place type affected deaths needs"),
        json!([["Champerico", "earthquake", 2012, 4, ["water", "shelter"]]])
    );
}

#[tokio::test]
async fn an_officers_coordinates_move_a_reported_incident() {
    let (verified, _) =
        verify(&Project::new(), REPORTS, Some("place,lat,lon\nChamperico,14.335,-91.87")).await;
    assert_eq!(members(&verified["incidents"], "affected lat lon"), json!([[2000, 14.335, -91.87]]));
}

#[tokio::test]
async fn a_plans_questions_change_only_what_the_officer_answers() {
    let project = Project::new();
    let (before, _) = verify(&project, REPORTS, None).await;
    let (quake, rejected) = (&before["incidents"][0], &before["rejected"]);
    let (blast, fire) = (id(rejected, "type", "explosion"), id(rejected, "type", "wildfire"));
    let unplaced = id(rejected, "reason", "no_place");
    // As a spreadsheet with decimal commas saves it.
    let point = format!("{};{}", quake["lat"], quake["lon"]).replace('.', ",");
    let sheet = |[name, blast_answer, fire_answer, place]: [&str; 4]| {
        format!(
            "\u{feff}id;place;district;province;country;lat;lon;type;action;affected;households;severity;note;\
             planned_for;question;report\r\n\
             {};{name};;{};GT;{point};earthquake;;;;;;2000;How many?;\r\n\
             {blast};Coatepeque;;;;;;explosion;{blast_answer};;;;;Is it real?;'=1+1\r\n\
             {fire};Coatepeque;;;;;;;{fire_answer};;;;;Is it real?;\r\n\
             {unplaced};{place};;;;;;earthquake;;;;;;;Where?;\r\n",
            quake["id"].as_str().unwrap(),
            quake["province"].as_str().unwrap()
        )
    };
    let (same, _) = verify(&project, REPORTS, Some(&sheet(["Champerico", ";", ";", ""]))).await;
    let all = "id place lat lon affected basis severity reasoning";
    assert_eq!(members(&same["incidents"], all), members(&before["incidents"], all));
    assert_eq!(same["rejected"], before["rejected"]);

    let (after, _) =
        verify(&project, REPORTS, Some(&sheet(["Champerico", ";450", "reject;", "Mazatenango"]))).await;
    assert_eq!(
        members(&after["incidents"], "place affected basis"),
        json!([
            ["Champerico", 2000, "official"],
            ["Coatepeque", 450, "officer"],
            ["Mazatenango", 700, "officer"]
        ])
    );
    assert_eq!(members(&after["rejected"], "type reason"), json!([["wildfire", "struck_out"]]));

    let (moved, _) = verify(&project, REPORTS, Some(&sheet(["Mazatenango", ";", ";", ""]))).await;
    assert_eq!(members(&moved["incidents"], "place affected"), json!([["Mazatenango", 2000]]));
    assert_ne!(moved["incidents"][0]["lon"], quake["lon"]);

    let (joined, _) = verify(&project, REPORTS, Some(&sheet(["Champerico", ";", ";", "Champerico"]))).await;
    assert_eq!(members(&joined["incidents"], "place reports"), json!([["Champerico", 2]]));

    let (lost, printed) =
        verify(&project, REPORTS, Some(&sheet(["Champerico", ";", ";", "Xyzzyville"]))).await;
    assert_eq!(id(&lost["rejected"], "reason", "ruling_unmatched"), "ruling-5");
    assert!(printed.contains("no place is called"), "{printed}");
}

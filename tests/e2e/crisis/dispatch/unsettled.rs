//! `overrides.csv` lists what the officer should settle, and never replaces the officer's work.

use serde_json::{from_value, json};
use wardpost_crisis::verified::Findings;

use super::{STOCK, allocate, assert_has, column, folder, incident, islands, output, plan, project_with};
use crate::support::Project;

#[tokio::test]
async fn the_most_pressing_questions_come_first() {
    let mut findings = islands();
    findings.incidents.push(incident(
        "doubted",
        179.1,
        json!({"doubts": ["head_count_revised"], "province": "Upland"}),
    ));
    for (id, reason) in [
        ("nowhere", "no_place"),
        ("unheard", "no_record"),
        ("hostile", "quarantined"),
        ("struck", "struck_out"),
    ] {
        let evidence = [json!({"kind": "report", "source": "report 1", "text": "=help\nus"})];
        let claim = json!({"id": id, "type": "flood", "place": id, "reason": reason, "message": "", "rows": [1], "evidence": evidence});
        findings.rejected.push(from_value(claim).unwrap());
    }
    let project = project_with(&findings);
    assert_has(
        &allocate(&project, &[]).await.exits(0).stdout,
        "To settle 5 open questions, fill in overrides.csv",
    );
    let sheet = output(&project, "overrides.csv");
    let ids: Vec<_> = sheet.lines().map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(ids, ["id", "uncounted", "unheard", "doubted", "rumour", "nowhere"]);
    assert_has(
        &sheet,
        "id,place,district,province,country,lat,lon,type,action,affected,households,severity,note,planned_for,question,report,as_written\n",
    );
    assert_has(&sheet, "\ndoubted,Isle of doubted,,Upland,,-17,179.1,cyclone,,,,,,1000,Which head count");
    assert_has(&sheet, ",'=help us,flood/unheard/////\n");
}

#[tokio::test]
async fn an_edited_file_is_left_alone() {
    let project = project_with(&islands());
    allocate(&project, &[]).await.exits(0);
    let edited = output(&project, "overrides.csv").replacen("cyclone,,", "cyclone,confirm,40", 1);
    project.write("out/overrides.csv", &edited);
    for _ in 0..2 {
        assert_has(&allocate(&project, &[]).await.exits(0).stdout, "fill in overrides-2.csv");
        assert_eq!(output(&project, "overrides.csv"), edited);
    }
    assert!(!folder(&project).contains_key("overrides-3.csv"));
}

#[tokio::test]
async fn an_unedited_file_is_renewed_unless_it_is_given_as_the_overrides() {
    let project = Project::with("");
    project.write("stock.csv", STOCK);
    let run = async |report: &str, options: &[&str]| {
        project.write("reports.txt", report);
        let command = ["crisis", "plan", "reports.txt", "--stock", "stock.csv", "--out", "out"];
        project.run(&[&command, options].concat()).await.exits(0);
        output(&project, "overrides.csv")
    };
    assert_has(&run("Flood in Suva, 300 people displaced\n", &[]).await, "Suva");
    let second = run("Flood in Lautoka, 300 people displaced\n", &[]).await;
    assert_has(&second, "Lautoka");
    let both = "Flood in Lautoka, 300 people displaced\nFlood in Suva, 300 people displaced\n";
    assert_eq!(run(both, &["--overrides", "out/overrides.csv"]).await, second);
    assert_has(&output(&project, "overrides-2.csv"), "Suva");
}

/// Plans the Philippines from `reports`, with no official record, and returns what is printed.
async fn plan_day(project: &Project, reports: &[&str], options: &[&str]) -> String {
    project.write("stock.csv", "depot,lat,lon,item,quantity\nCebu,10.29,123.91,tents,30000\n");
    project.write("reports.txt", reports.join("\n"));
    let command = ["crisis", "plan", "reports.txt", "--area", "PH", "--stock", "stock.csv", "--out", "out"];
    project.run(&[&command, options].concat()).await.exits(0).stdout.clone()
}

const STORM: &str = "Storm in Davao, 3000 people displaced";

#[tokio::test]
async fn a_row_with_no_answer_changes_nothing_on_a_later_day() {
    let project = Project::with("");
    plan_day(&project, &[STORM, "Flood in San Jose, Antique: 300 people displaced"], &[]).await;
    let sheet = output(&project, "overrides.csv");
    assert_has(&sheet, ",Antique,Western Visayas,PH,10.");
    project.write("old.csv", sheet.replace(",flood,,,,,", ",flood,,,,,could not reach the mayor"));
    let reports = [STORM, "Typhoon hit Davao, 90000 people displaced", "Flood in San Jose, Antique"];
    assert_has(&plan_day(&project, &reports, &["--overrides", "old.csv"]).await, "no incident was accepted");
}

#[tokio::test]
async fn following_the_notice_keeps_every_answer_and_delivery() {
    let project = Project::with("");
    let reports = [STORM, "Flood hit our village, 400 people need shelter"];
    plan_day(&project, &reports, &[]).await;
    let answered = output(&project, "overrides.csv").replace(",storm,,,,", ",storm,,2000,,");
    project.write("out/overrides.csv", answered);
    let printed = plan_day(&project, &reports, &["--overrides", "out/overrides.csv"]).await;
    let options = Vec::from_iter(printed.split('`').nth(1).unwrap().split_whitespace());
    assert_eq!(options, ["--overrides", "out/overrides.csv", "--overrides", "out/overrides-2.csv"]);
    project.write("shipped.csv", output(&project, "plan.csv"));

    let placed = output(&project, "overrides-2.csv").replace(",,,,,,,flood,", ",Loboc,,,,,,flood,");
    project.write("out/overrides-2.csv", placed);
    let id = plan(&project)["incidents"][0]["id"].clone();
    project.write("moved.csv", format!("id,place\n{},Cateel\n", id.as_str().unwrap()));
    let more = ["--overrides", "moved.csv", "--delivered", "shipped.csv"];
    plan_day(&project, &reports, &[&options[..], &more].concat()).await;
    let incidents = &plan(&project)["incidents"];
    assert_eq!(column(incidents, "affected"), json!([2000, 400]));
    assert_eq!(column(incidents, "status"), json!(["already_supplied", "supplied"]));
    assert_eq!(incidents[0]["id"], id);
    assert_has(incidents[0]["place"].as_str().unwrap(), "Cateel");
}

#[tokio::test]
async fn nobody_is_asked_about_people_who_are_counted_elsewhere() {
    let incidents = vec![incident("wide", 179.1, json!({"affected": 0, "head_count": "unverified"}))];
    let project = project_with(&Findings { incidents, ..Findings::default() });
    allocate(&project, &[]).await.exits(0);
    assert_eq!(output(&project, "overrides.csv").lines().count(), 1);
}

//! `overrides.csv` lists what the officer should settle, and never replaces the officer's work.

use serde_json::{from_value, json};

use super::{STOCK, allocate, assert_has, folder, incident, islands, output, project_with};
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
        "id,place,district,province,country,lat,lon,type,action,affected,households,severity,note,planned_for,question,report\n",
    );
    assert_has(&sheet, "\ndoubted,Isle of doubted,,Upland,,-17,179.1,cyclone,,,,,,1000,Which head count");
    assert_has(&sheet, ",'=help us\n");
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

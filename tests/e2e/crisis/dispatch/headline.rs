//! The terminal and the page lead with who gets nothing, and say what "optimal" means.

use std::fs;

use serde_json::{Value, from_value, json};
use wardpost_crisis::verified::Findings;

use super::{allocate, assert_has, incident, output, plan, project_with};
use crate::support::Project;

fn two_islands() -> Project {
    let incidents =
        vec![incident("near", 179.2, json!({})), incident("next", 179.5, json!({"affected": 9000}))];
    project_with(&Findings { incidents, ..Findings::default() })
}

#[track_caller]
fn assert_leads_with(project: &Project, table: &str, phrase: &str) {
    assert_has(table.lines().next().unwrap(), phrase);
    let page = output(project, "plan.html");
    assert_has(page.split_once("</header>").unwrap().0, phrase);
    for text in [table, &page] {
        assert!(!text.contains("optimal"), "{text}");
    }
}

#[tokio::test]
async fn an_incident_that_gets_nothing_comes_before_optimal() {
    let project = two_islands();
    for (place, phrase) in [
        ("Isle of next", "1 incident gets nothing, because the roads there are closed"),
        ("Gull Rock", "closed roads match no incident"),
    ] {
        project.write("roads.csv", format!("depot,place,km,status\nHarbour,{place},60,closed\n"));
        let table = allocate(&project, &["--distances", "roads.csv"]).await.exits(0).stdout;
        assert_leads_with(&project, &table, phrase);
        assert_has(plan(&project)["warnings"][0].as_str().unwrap(), place);
    }
    let mut file: Value = serde_json::from_slice(&fs::read(project.path("verified.json")).unwrap()).unwrap();
    file["incidents"][0]["affected"] = 9.into();
    project.write("verified.json", file.to_string());
    assert_leads_with(&project, &allocate(&project, &[]).await.exits(1).stdout, "1 hard stop");
}

#[tokio::test]
async fn a_plan_that_is_not_optimal_says_what_that_means() {
    let project = two_islands();
    project.write("stock.csv", "depot,lat,lon,water,tents\nHarbour,-17,179,200000,900\n");
    project.write("trucks.csv", "depot,trucks,tonnes\nHarbour,10,15\n");
    let optimal = ["--allocator", "builtin:allocator-optimal", "--trucks", "trucks.csv"];
    for (options, verdict, advice) in [
        (&optimal[..0], "not optimal", "longer routes. Try --allocator builtin:allocator-optimal."),
        (&optimal[..2], "optimal", ""),
        (&optimal[..], "not proved optimal", "Where items share trucks"),
    ] {
        let table = allocate(&project, options).await.exits(0).stdout;
        let page = output(&project, "plan.html");
        assert_has(&table, &format!("The plan is {verdict}.\n"));
        assert_has(&page, &format!(">{verdict}</span>"));
        assert_has(&table, advice);
        assert_has(&page, advice);
    }
}

#[tokio::test]
async fn a_rejected_claims_own_cause_is_given() {
    for message in [
        "Its reports have no date, so no record can confirm it.",
        "The nearest recorded earthquake is 900 km away, too far to confirm it.",
    ] {
        let claim = json!({"id": "a", "type": "flood", "reason": "no_record", "message": message, "rows": [1], "evidence": []});
        let project =
            project_with(&Findings { rejected: vec![from_value(claim).unwrap()], ..Findings::default() });
        assert_leads_with(&project, &allocate(&project, &[]).await.exits(0).stdout, message);
    }
}

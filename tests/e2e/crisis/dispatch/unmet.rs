//! Starter allotments, and what a plan says of the needs that it does not meet.

use std::fs;

use serde_json::{Value, from_value, json};
use wardpost_crisis::Gazetteer;
use wardpost_crisis::verified::{Findings, Incident};

use super::{STOCK, allocate, assert_has, column, incident, islands, output, plan, project_with};

fn uncounted(id: &str, changes: Value) -> Incident {
    Incident { affected: None, ..incident(id, 179.5, changes) }
}

fn findings(incidents: Vec<Incident>) -> Findings {
    Findings { incidents, ..Findings::default() }
}

#[tokio::test]
async fn casualties_or_needs_without_a_count_get_a_marked_estimate() {
    let project = project_with(&findings(vec![
        uncounted("many", json!({"deaths": 300})),
        uncounted("some", json!({"deaths": 10, "injured": 30})),
        uncounted("trapped", json!({"needs": ["rescue"], "doubts": ["far_from_event"]})),
        uncounted("shaken", json!({"deaths": 0})),
    ]));
    project.write("stock.csv", STOCK.replace("30000", "900000"));
    let table = allocate(&project, &[]).await.exits(0).stdout;
    let incidents = &plan(&project)["incidents"];
    assert_eq!(column(incidents, "planned_for"), json!([1000, 200, 100, null]));
    assert_eq!(column(incidents, "affected"), json!([null, null, null, null]));
    assert_eq!(incidents[2]["flags"], json!(["head_count_unknown", "estimate", "far_from_event"]));
    assert_eq!(column(&plan(&project)["shipments"], "quantity"), json!([45000, 9000, 4500]));
    let whole: Vec<_> = table.lines().filter(|line| line.contains("100%")).collect();
    assert!(whole.len() == 3 && whole.iter().all(|line| line.contains("100% est.")), "{table}");
    assert_has(&output(&project, "plan.csv"), ",\"estimate, far from event\",100,");
    assert_has(&output(&project, "plan.html"), "100% covered (estimate)");
    assert_has(&output(&project, "pick-lists.html"), "estimate for 1,000 people");

    allocate(&project, &["--starter-people", "250"]).await.exits(0);
    assert_eq!(column(&plan(&project)["incidents"], "planned_for"), json!([1500, 250, 250, null]));
    assert_has(
        &allocate(&project, &["--starter-people", "0"]).await.exits(0).stdout,
        "no incident has a head count",
    );
}

#[tokio::test]
async fn a_province_gets_an_estimate_only_for_harm_beyond_its_towns() {
    for (town, province, expected) in [
        (json!(12), json!(12), json!(null)),
        (json!(null), json!(90), json!(null)),
        (json!(12), json!(null), json!(null)),
        (json!(12), json!(90), json!(390)),
    ] {
        let wide = |name: &str| json!({"extent": "province", "province": name, "deaths": province, "needs": ["water"]});
        let project = project_with(&findings(vec![
            incident("town", 179.5, json!({"province": "Upland", "deaths": town, "severity": "critical"})),
            uncounted("around", wide("Upland")),
            Incident { severity: from_value(json!("low")).unwrap(), ..uncounted("other", wide("Lowland")) },
        ]));
        allocate(&project, &[]).await.exits(0);
        let people = column(&plan(&project)["incidents"], "planned_for");
        assert_eq!((&people[1], people[2].is_u64()), (&expected, true), "{town} of {province}");
    }
}

#[tokio::test]
async fn an_island_gets_no_estimate_for_the_dead_of_its_counted_town() {
    let gazetteer = Gazetteer::new(Some("PH"), Vec::new()).unwrap();
    let at = |name: &str, incident: Incident| Incident { place: gazetteer.find(name).unwrap(), ..incident };
    let project = project_with(&findings(vec![
        at("Cateel", incident("town", 0.0, json!({"deaths": 30}))),
        at("Luzon", uncounted("elsewhere", json!({"deaths": 30}))),
        at("Mindanao", uncounted("around", json!({"deaths": 30}))),
    ]));
    allocate(&project, &[]).await.exits(0);
    assert_eq!(column(&plan(&project)["incidents"], "planned_for"), json!([1000, 150, null]));
}

#[tokio::test]
async fn goods_for_a_family_go_by_the_household_size() {
    let project = project_with(&findings(vec![incident("isle", 179.5, json!({"household_size": 4.0}))]));
    project.write(
        "stock.csv",
        "depot,lat,lon,Family food pack,tents,blankets\nHarbour,-17,179,9000,9000,9000\n",
    );
    allocate(&project, &[]).await.exits(0);
    assert_eq!(column(&plan(&project)["shipments"], "quantity"), json!([250, 250, 1000]));
    assert_has(&output(&project, "plan.html"), "1 for a family of 4 every 3 days");
}

#[tokio::test]
async fn a_need_that_no_depot_stocks_and_a_hard_stop_are_unmet() {
    let asking = incident("isle", 179.5, json!({"needs": ["food", "water", "shelter"]}));
    let project = project_with(&findings(vec![asking, incident("forged", 179.2, json!({}))]));
    project.write("stock.csv", "depot,lat,lon,blankets\nHarbour,-17,179,9000\n");
    let table = allocate(&project, &[]).await.exits(0).stdout;
    for text in [&table, &output(&project, "plan.html")] {
        assert_has(text, "Asked for, not in stock: water, food.");
    }
    assert_has(&table, "Needs left with nothing: 2 of 4. Weighted coverage: 67%.");

    let mut file: Value = serde_json::from_slice(&fs::read(project.path("verified.json")).unwrap()).unwrap();
    file["incidents"][0]["affected"] = 9.into();
    project.write("verified.json", file.to_string());
    let table = allocate(&project, &[]).await.exits(1).stdout;
    assert_has(&table, "1 of 2 incidents supplied");
    assert_has(&table, "Needs left with nothing: 1 of 2. Weighted coverage: 50%.");
    assert_has(&project.run(&["audit", "list", "--kind", "plan"]).await.exits(0).stdout, "1 of 2 supplied");
}

#[tokio::test]
async fn a_plan_that_ships_nothing_leads_with_why() {
    let claim = json!({"id": "a", "type": "flood", "reason": "no_record", "message": "", "rows": [1], "evidence": []});
    let rejected = Findings { rejected: vec![from_value(claim).unwrap()], ..Findings::default() };
    for (findings, stock, range, cause) in [
        (Findings::default(), STOCK.to_owned(), "1000", "no incident was accepted. No report tells of harm"),
        (rejected, STOCK.to_owned(), "1000", "no official record confirms it"),
        (islands(), STOCK.replace("30000", "0"), "1000", "the depots have no stock"),
        (islands(), STOCK.to_owned(), "10", "out of the range of 10 km"),
    ] {
        let project = project_with(&findings);
        project.write("stock.csv", stock);
        let options = ["--allocator", "builtin:allocator-optimal", "--range-km", range];
        let table = allocate(&project, &options).await.exits(0).stdout;
        assert!(table.starts_with("Nothing ships: "), "{table}");
        assert_has(table.lines().next().unwrap(), cause);
        let page = output(&project, "plan.html");
        assert_has(page.split_once("</header>").unwrap().0, cause);
        let listed = project.run(&["audit", "list", "--kind", "plan"]).await.exits(0).stdout;
        for text in [table, page, listed] {
            assert!(!text.to_lowercase().contains("optimal"), "{text}");
        }
    }
}

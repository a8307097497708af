//! The files, the table and the audit record all tell of the same plan.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use wardpost_crisis::verified::Findings;
use wardpost_model::sha256_hex;

use super::{allocate, assert_has, column, folder, incident, islands, output, plan, project_with};

#[tokio::test]
async fn every_output_has_the_same_shipments() {
    let project = project_with(&islands());
    let table = allocate(&project, &["--allocator", "builtin:allocator-optimal"]).await.exits(0).stdout;
    assert_eq!(
        Vec::from_iter(folder(&project).keys()),
        ["overrides.csv", "pick-lists.html", "plan.csv", "plan.geojson", "plan.html", "plan.json"]
    );

    // Each needs 1,000 × 15 l × 3 days. The low one gets its floor of a fifth, and the critical one the rest.
    let plan = plan(&project);
    assert_eq!(
        plan["shipments"],
        json!([
            {"incident": "east", "depot": "Harbour", "item": "water", "quantity": 21000, "km": 213},
            {"incident": "rumour", "depot": "Harbour", "item": "water", "quantity": 9000, "km": 53},
        ])
    );
    assert_eq!(
        [&plan["version"], &plan["optimal"], &plan["rejected"]],
        [&json!(2), &json!(true), &json!([])]
    );
    assert_eq!(column(&plan["incidents"], "id"), json!(["east", "far", "uncounted", "rumour"]));
    assert_eq!(column(&plan["incidents"], "coverage"), json!([21.0 / 45.0, 0.0, null, 0.2]));
    assert_eq!(
        column(&plan["incidents"], "flags"),
        json!([[], ["unreachable"], ["head_count_unknown"], ["head_count_unverified", "web_only"]])
    );
    let totals = ["served", "needs", "needs_unserved", "unit_km"].map(|name| plan["totals"][name].as_u64());
    assert_eq!(totals, [2, 3, 1, 21000 * 213 + 9000 * 53].map(Some));
    let weighted = (4.0 * 21.0 / 45.0 + 0.2) / (4.0 + 3.0 + 1.0);
    assert!((plan["totals"]["weighted_coverage"].as_f64().unwrap() - weighted).abs() < 1e-9);
    assert_eq!(["need", "stock", "shipped"].map(|name| &plan["items"][0][name]), [135_000, 30000, 30000]);

    let sheet = output(&project, "plan.csv");
    assert_eq!(sheet.lines().count(), 3);
    assert_has(&sheet, "\nHarbour,water,21000,");
    assert_has(&sheet, ",rumour,Isle of rumour,low,-17,179.5,53,\"unverified count, web only\",1000,");

    let map: Value = serde_json::from_str(&output(&project, "plan.geojson")).unwrap();
    let geometries = column(&map["features"], "geometry");
    let shapes = ["Point", "Point", "Point", "Point", "Point", "MultiLineString", "LineString"];
    assert_eq!(column(&geometries, "type"), json!(shapes));
    assert_eq!(geometries[6]["coordinates"], json!([[179.0, -17.0], [179.5, -17.0]]));

    assert_has(&table, "2 of 4 incidents supplied for 3 days in 2 shipments");
    assert_has(&table, "east       Isle of east       critical   1,000      47%\n");
    assert_has(&table, "uncounted  Isle of uncounted  high           ?        –  no head count\n");

    let [record] = &project.audit("plan").await[..] else { panic!("not one record") };
    assert_eq!(record["plan_sha256"], sha256_hex(output(&project, "plan.json")));
    assert_eq!(record["folder"], json!(project.path("out").canonicalize().unwrap()));
    for field in ["batch", "allocator", "allocator_sha256", "optimal"] {
        assert_eq!(record[field], plan[field]);
    }
    assert_eq!(column(&record["incidents"], "coverage"), column(&plan["incidents"], "coverage"));
    let listed = project.run(&["audit", "list", "--kind", "plan"]).await.exits(0).stdout;
    assert_has(&listed, "2 of 4 supplied (builtin:allocator-optimal: optimal)");
    project.run(&["audit", "verify"]).await.exits(0);
}

#[tokio::test]
async fn days_and_range_change_the_problem() {
    let project = project_with(&islands());
    allocate(&project, &["--days", "1", "--range-km", "100"]).await.exits(0);
    let plan = plan(&project);
    assert_eq!(column(&plan["shipments"], "incident"), json!(["rumour"]));
    assert_eq!(plan["shipments"][0]["quantity"], 15000);
}

#[tokio::test]
async fn the_page_allows_its_own_style_and_nothing_else() {
    let project = project_with(&islands());
    allocate(&project, &[]).await.exits(0);
    let page = output(&project, "plan.html");
    let style = page.split_once("<style>").unwrap().1.split_once("</style>").unwrap().0;
    let hash = BASE64_STANDARD.encode(digest(&SHA256, style.as_bytes()));
    assert_has(&page, &format!("content=\"default-src 'none'; style-src 'sha256-{hash}';"));
    for fetching in ["<script", "<link", " src=", " style=", "url(", "@import"] {
        assert!(!page.contains(fetching), "{fetching}");
    }
    for phrase in ["Isle of east: critical", "id=\"incident-4\"", "No depot has a lane to it", "GeoNames"] {
        assert_has(&page, phrase);
    }
}

#[tokio::test]
async fn a_batch_with_no_incidents_gives_an_empty_plan() {
    let project = project_with(&Findings::default());
    allocate(&project, &[]).await.exits(0);
    assert_eq!(plan(&project)["shipments"], json!([]));
    assert_has(&output(&project, "plan.html"), "There is no verified incident");
}

#[tokio::test]
async fn a_long_plan_is_whole_in_its_files_and_short_in_the_table_and_the_log() {
    let incidents = (0..200).map(|number| incident(&format!("i{number}"), 179.5, json!({}))).collect();
    let project = project_with(&Findings { incidents, ..Findings::default() });
    let table = allocate(&project, &[]).await.exits(0).stdout;
    assert_has(&table, "… and 170 more in plan.html");
    assert!(table.lines().count() < 50);
    assert_eq!(plan(&project)["incidents"].as_array().unwrap().len(), 200);
    assert_has(&output(&project, "plan.html"), "id=\"incident-200\"");
    let record = &project.audit("plan").await[0];
    assert_eq!(record["counts"]["incidents"], 200);
    assert_eq!(record["incidents"].as_array().unwrap().len(), 36);
}

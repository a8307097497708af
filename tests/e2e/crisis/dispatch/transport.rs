//! Trucks limit what a depot sends, and the plan says what each shortage is for want of.

use serde_json::json;
use wardpost_crisis::verified::Findings;

use super::{STOCK, allocate, assert_has, column, incident, islands, output, plan, project_with};
use crate::support::Project;

fn one_island() -> Project {
    project_with(&Findings { incidents: vec![incident("isle", 179.5, json!({}))], ..Findings::default() })
}

#[tokio::test]
async fn trucks_are_read_from_their_own_file_the_depots_or_the_stock() {
    let project = one_island();
    for (flag, table, stock) in [
        ("--trucks", "depot,trucks,kg,m3\nHarbour,2,4000,20\nHarbour,1,4000,20", STOCK),
        ("--trucks", "Warehouse;Vehicles;Payload (tonnes);Volume (m³);Trips\nharbour;2;1,5;7,5;4", STOCK),
        ("--trucks", "depot,truck,capacity_kg,capacity_m3,trips per day\nHarbour,KX-1,4000,20,1", STOCK),
        ("--depots", "depot,lat,lon,trucks,tonnes,m3\nHarbour,-17,179,3,4,20", STOCK),
        ("", "", "depot,lat,lon,water,trucks,kg,m3\nHarbour,-17,179,30000,3,4000,20"),
        (
            "",
            "",
            "depot,lat,lon,item,quantity,trucks,kg,m3\nHarbour,-17,179,water,1,3,4000,20\nHarbour,,,water,29999,3,4000,20",
        ),
    ] {
        project.write("stock.csv", stock);
        project.write("table.csv", table);
        let options = if flag.is_empty() { vec![] } else { vec![flag, "table.csv"] };
        let printed = allocate(&project, &options).await.exits(0).stdout;
        let plan = plan(&project);
        assert_eq!(plan["depots"][0]["capacity"], json!({"kg": 12000.0, "m3": 60.0}), "{table}{stock}");
        assert_eq!(column(&plan["shipments"], "quantity"), json!([12000]));
        assert_eq!(plan["incidents"][0]["items"][0]["limit"], "transport");
        assert_eq!(plan["items"][0]["short"], json!({"stock": 15000, "transport": 18000}));
        assert_has(&printed, "Transport, not stock, is the limit at \"Harbour\"");
    }
    assert_has(&output(&project, "plan.html"), "12,000 of 12,000 kg");
    assert_has(&output(&project, "pick-lists.html"), "12,000 of 12,000 kg");
}

#[tokio::test]
async fn an_item_needs_a_weight_only_where_a_limit_applies() {
    let project = one_island();
    project.write("stock.csv", "depot,lat,lon,item,quantity\nHarbour,-17,179,stoves,500\n");
    project.write("factors.csv", "item,persons_per_item\nstoves,5\n");
    project.write("trucks.csv", "depot,trucks,tonnes\nHarbour,1,1\n");
    project.write("items.csv", "ItemName,WeightMetricTon,CubicMeters\nStoves,0.0080,0.02\n");
    let options = ["--factors", "factors.csv", "--trucks", "trucks.csv", "--factors", "items.csv"];
    allocate(&project, &options[..2]).await.exits(0);
    assert_has(
        &allocate(&project, &options[..4]).await.exits(2).stderr,
        "the weight of \"stoves\" is not known",
    );
    allocate(&project, &options).await.exits(0);
    assert_eq!(plan(&project)["shipments"][0]["quantity"], 125);

    project
        .write("stock.csv", "depot,lat,lon,item,quantity,Unit weight (kg)\nHarbour,-17,179,stoves,500,10\n");
    allocate(&project, &options).await.exits(0);
    assert_eq!(plan(&project)["shipments"][0]["quantity"], 100);
}

#[tokio::test]
async fn an_unclear_limit_is_refused() {
    let project = one_island();
    for (table, cause) in [
        (
            "depot,trucks,kg\nHarbor,1,100",
            "no depot called \"Harbor\", and no trucks are listed for \"Harbour\"",
        ),
        ("depot,trucks,capacity\nHarbour,1,100", "a column called `kg`, `tonnes` or `m3`"),
        ("depot,trucks,kg,volume\nHarbour,1,100,3", "the column \"volume\" is not understood"),
        ("depot,trucks,kg\nHarbour,2,", "no weight or volume"),
        ("depot,trucks,kg\nHarbour,-1,100", "is negative"),
        ("depot,trucks,kg,m3\nHarbour,1,100,\nHarbour,1,,5", "only a weight"),
    ] {
        project.write("trucks.csv", table);
        assert_has(&allocate(&project, &["--trucks", "trucks.csv"]).await.exits(2).stderr, cause);
    }
    project.write("trucks.csv", "depot,trucks,kg\nHarbour,0,");
    let table = allocate(&project, &["--trucks", "trucks.csv"]).await.exits(0).stdout;
    assert!(table.starts_with("Nothing ships: the depots' trucks have no room"), "{table}");
}

#[tokio::test]
async fn a_shortage_is_for_want_of_stock_or_of_a_route() {
    let project = project_with(&islands());
    project.write("roads.csv", "depot,place,km,status\nHarbour,Isle of rumour,60,closed\n");
    let table = allocate(&project, &["--distances", "roads.csv"]).await.exits(0).stdout;
    let plan = plan(&project);
    assert_eq!(column(&plan["shipments"], "incident"), json!(["east"]));
    assert_eq!(plan["items"][0]["short"], json!({"stock": 15000, "route": 90000}));
    assert_has(&table, "stock (15,000), a route (90,000)");
    assert_has(&table, "Closed roads, which carry nothing: \"Harbour to Isle of rumour\"");
}

//! The plan's pages in headless Chromium: on a phone, on a desktop and on paper.

use serde_json::json;

use super::{allocate, incident, islands, project_with};
use crate::peers::dashboard::chromium;
use crate::peers::installed;
use crate::support::with_timeout;

#[tokio::test]
async fn the_pages_fit_a_phone_and_each_depot_prints_on_its_own_page() {
    let Some(chromium) = chromium() else { return };
    let mut findings = islands();
    let far_flung = json!({"affected": null, "deaths": 4, "needs": ["food"], "place": "Llanfair".repeat(8)});
    findings.incidents.push(incident("estimated", 179.3, far_flung));
    let project = project_with(&findings);
    project.write(
        "stock.csv",
        "depot,lat,lon,water,tents\nHarbour,-17,179,3000000,0\nHill,-17.5,178,0,90\nShed,-17,177,0,0\n",
    );
    allocate(&project, &[]).await.exits(0);
    project.write("trucks.csv", "depot,trucks,tonnes,m3\nHarbour,2,10,30\n");
    project.write("list.csv", "place,item,quantity\nIsle of east,water,1234567\nAtlantis,tents,3\n");
    allocate(&project, &["--trucks", "trucks.csv", "--delivered", "list.csv"]).await.exits(0);

    let mut script = installed::node("plan.cjs");
    script.arg(project.path("out")).arg(chromium).kill_on_drop(true);
    let output = with_timeout("the browser", script.output()).await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

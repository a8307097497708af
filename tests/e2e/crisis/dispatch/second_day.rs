//! `--delivered`: what has been sent comes off the need, and never twice.

use std::fs;

use jiff::Timestamp;
use rustix::process::Signal;
use serde_json::{Value, json};
use wardpost_crisis::verified::{Findings, Incident, Signer};

use super::{allocate, assert_has, column, incident, output, plan};
use crate::support::{Process, Project};

const STOCK: &str = "depot,lat,lon,item,quantity\nHarbour,-17,179,water,900000\nHarbour,-17,179,tents,5000\n";
/// What 1,000 people need for three days: litres, then tents.
const WHOLE: [u64; 2] = [45_000, 200];

/// A town of 1,000 people in need, last reported on this day of a past March.
fn town(name: &str, day: u8, changes: Value) -> Incident {
    let mut fields =
        json!({"place": name, "province": "Upland", "last_reported": format!("2020-03-{day:02}T09:00:00Z")});
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    incident(&format!("cyclone-{}-0a1b", name.to_lowercase()), 179.5, fields)
}

fn sign(project: &Project, incidents: Vec<Incident>) {
    let findings = Findings { incidents, ..Findings::default() };
    project.write("verified.json", Signer::open(&project.state()).unwrap().sign(&findings, Timestamp::now()));
}

/// Signs the first `day` of three towns, as reported on that day.
fn sign_day(project: &Project, day: u8) {
    sign(
        project,
        ["Mill", "Ford", "Weir"].iter().take(day.into()).map(|it| town(it, day, json!({}))).collect(),
    );
}

/// A project whose first day is planned in `out`, and whose second is signed.
async fn after_day_one() -> Project {
    let project = Project::new();
    project.write("stock.csv", STOCK);
    sign_day(&project, 1);
    allocate(&project, &[]).await.exits(0);
    sign_day(&project, 2);
    project
}

fn put_aside(project: &Project, name: &str) {
    fs::rename(project.path("out"), project.path(name)).unwrap();
}

/// The litres and tents that the plan sends to a town.
fn sent(project: &Project, place: &str) -> [u64; 2] {
    let plan = plan(project);
    let incident = plan["incidents"].as_array().unwrap().iter().find(|it| it["place"] == place).unwrap();
    [0, 1].map(|item| incident["items"][item]["shipped"].as_u64().unwrap())
}

async fn allocate_after(project: &Project, files: &[&str]) -> String {
    let options: Vec<_> = files.iter().flat_map(|file| ["--delivered", file]).collect();
    allocate(project, &options).await.exits(0).stdout
}

#[tokio::test]
async fn only_the_new_need_is_open_and_the_page_says_what_changed() {
    let project = after_day_one().await;
    put_aside(&project, "one");
    let table = allocate_after(&project, &["one/plan.csv"]).await;
    assert_eq!([sent(&project, "Mill"), sent(&project, "Ford")], [[0, 0], WHOLE]);
    let second = plan(&project);
    assert_eq!(column(&second["incidents"], "status"), json!(["already_supplied", "supplied"]));
    assert_eq!([&second["totals"]["needs"], &second["totals"]["needs_unserved"]], [2, 0]);
    for phrase in
        ["Already supplied: \"Mill\"", "counted after those shipments", "1 new, 0 gone", "--stock-counted"]
    {
        assert_has(&table, phrase);
    }

    // The hazard is renamed and the count grows: the tents still count, and only the newcomers get more.
    let renamed = json!({"id": "flood-mill-0a1b", "type": "flood", "affected": 1500, "severity": "critical"});
    sign(&project, vec![town("Mill", 2, renamed)]);
    allocate_after(&project, &["one/plan.json"]).await;
    assert_eq!(sent(&project, "Mill"), [22_500, 100]);
    assert_has(
        &output(&project, "plan.html"),
        "1,000 people → 1,500 people; high → critical; cyclone → flood",
    );

    // With no deliveries, the folder's own plan is the last one.
    sign(&project, vec![town("Weir", 2, json!({}))]);
    allocate(&project, &[]).await.exits(0);
    let changes = &plan(&project)["changes"];
    assert_eq!([&changes["new"][0]["place"], &changes["gone"][0]["place"]], ["Weir", "Mill"]);
}

#[tokio::test]
async fn a_list_is_read_in_its_own_words_and_water_is_used_up() {
    let project = Project::new();
    project.write("stock.csv", STOCK);
    sign(&project, vec![town("Mill", 10, json!({}))]);
    for (list, expected, phrase) in [
        ("place,item,quantity\nMill,tents,50\nMill,tents,50\nmill,water,15000", [30_000, 100], "no date"),
        (
            "Destino;Artículo;Cantidad;Unidad;Fecha\nMill, Upland;Agua potable;45;m³;08.03.2020",
            [30_000, 200],
            "10 Mar 2020",
        ),
        (
            "to,item,qty,date\nMill,Family tents,200,2019-01-01\nMill,water,90000,2020-03-01",
            [45_000, 0],
            "Mill",
        ),
        // The days without water before the second delivery use up none of it.
        (
            "place,item,quantity,date\nMill,water,15000,2020-03-01\nMill,water,45000,2020-03-09",
            [15_000, 200],
            "Mill",
        ),
        ("id,item,quantity,unit\nstorm-mill-0a1b,Bottled water 6 x 1.5 l,1000,cases", [36_000, 200], "Mill"),
        (
            "place,item,quantity,status\nMill,carpas,20,Entregado\nMill,tents,70,cancelled\nMill,tents,5,in transit",
            [45_000, 175],
            "not arrived",
        ),
        ("place,item,quantity,delivered\nMill,tents,20,x\nMill,tents,70,", [45_000, 180], "not arrived"),
        ("place,item,quantity\nMoll,tents,20", WHOLE, "no incident is at that place"),
        ("place,item,quantity\nMill,soap,20", WHOLE, "no planned item has that name"),
        ("place,item,quantity,unit\nMill,tents,2,pallets", WHOLE, "does not convert to pieces"),
    ] {
        project.write("list.csv", list);
        assert_has(&allocate_after(&project, &["list.csv"]).await, phrase);
        assert_eq!(sent(&project, "Mill"), expected, "{list}");
    }

    let namesake = town("Mill", 10, json!({"id": "cyclone-mill-9f9f", "province": "Lowland", "lon": 178.0}));
    sign(&project, vec![town("Mill", 10, json!({})), namesake]);
    for (list, cause) in [
        (
            "place,item,quantity\nMill,tents,20",
            "row 2: \"Mill\" could be cyclone-mill-0a1b (Mill, Upland) or",
        ),
        ("place,item,quantity,status\nMill,tents,20,perhaps", "\"perhaps\" is not a known status"),
        ("place,item\nMill,tents", "a column called `quantity`"),
        ("{\"version\": 3}", "reads versions up to 2"),
    ] {
        project.write("list.csv", list);
        assert_has(&allocate(&project, &["--delivered", "list.csv"]).await.exits(2).stderr, cause);
    }
    project.write("list.csv", "place,province,item,quantity\nMill,Lowland,tents,20");
    allocate_after(&project, &["list.csv"]).await;
    assert_eq!(plan(&project)["delivered"]["totals"][0]["incident"], "cyclone-mill-9f9f");
}

#[tokio::test]
async fn water_is_counted_up_to_today_unless_the_reports_are_old() {
    let project = Project::new();
    project.write("stock.csv", STOCK);
    let ago = |days: i64| Timestamp::now() - jiff::SignedDuration::from_hours(24 * days);
    project.write("list.csv", format!("place,item,quantity,date\nMill,water,45000,{}", ago(40)));
    for (reported, litres) in [(20, 45_000), (39, 15_000)] {
        sign(&project, vec![town("Mill", 1, json!({"last_reported": ago(reported)}))]);
        allocate_after(&project, &["list.csv"]).await;
        assert_eq!(sent(&project, "Mill")[0], litres);
    }
}

#[tokio::test]
async fn an_exercise_says_that_a_plans_water_runs_down_only_by_a_date_of_the_story() {
    let project = after_day_one().await;
    put_aside(&project, "one");
    sign_day(&project, 3);
    let table = allocate_after(&project, &["one/plan.csv"]).await;
    assert_eq!(sent(&project, "Mill"), [0, 0]);
    assert_has(&table, "dated after 3 Mar 2020 count as just delivered, with none used up: 1 row.");
    assert!(!table.contains("used up to"), "{table}");

    let sheet = fs::read_to_string(project.path("one/plan.csv")).unwrap();
    let made = sheet.lines().last().unwrap().rsplit(',').nth(1).unwrap();
    project.write("one/plan.csv", sheet.replace(made, "2020-03-01"));
    let table = allocate_after(&project, &["one/plan.csv"]).await;
    assert_eq!(sent(&project, "Mill"), [30_000, 0]);
    assert!(table.contains("used up to 3 Mar 2020") && !table.contains("just delivered"), "{table}");
}

#[tokio::test]
async fn a_shipment_that_several_files_tell_of_counts_once() {
    let project = after_day_one().await;
    put_aside(&project, "one");
    sign(&project, vec![town("Mill", 1, json!({"affected": 5000}))]);
    let sheet = fs::read_to_string(project.path("one/plan.csv")).unwrap();
    project.write("copy.csv", &sheet);
    // As an earlier release wrote it, without the last three columns.
    project.write(
        "old.csv",
        sheet.lines().map(|line| format!("{}\n", line.rsplitn(4, ',').last().unwrap())).collect::<String>(),
    );
    project.write(
        "same.csv",
        "place,item,quantity,unit\nMill,Tent,120,pcs\nMill,Tent,80,pcs\nMill,drinking water,45,m3",
    );
    project.write("cancelled.csv", "place,item,quantity,status\nMill,tents,200,cancelled");
    project.write("donor.csv", "place,item,quantity,from\nMill,tents,30,Parish hall");
    project.write("monday.csv", "place,item,quantity,date\nMill,tents,10,2020-03-01");
    project.write("week.csv", "place,item,quantity,date\nMill,tents,10,2020-03-01\nMill,tents,10,2020-03-02");
    for (files, expected) in [
        (&["old.csv"][..], [180_000, 800]),
        (&["one/plan.csv", "one/plan.csv", "copy.csv", "old.csv", "one/plan.json"], [180_000, 800]),
        (&["same.csv", "one/plan.csv", "same.csv"], [180_000, 800]),
        (&["one/plan.csv", "cancelled.csv"], [180_000, 1000]),
        (&["one/plan.csv", "donor.csv"], [180_000, 770]),
        (&["monday.csv", "week.csv", "donor.csv"], [225_000, 950]),
    ] {
        allocate_after(&project, files).await;
        assert_eq!(sent(&project, "Mill"), expected, "{files:?}");
    }
}

#[tokio::test]
async fn a_third_day_counts_both_earlier_plans_even_if_they_are_alike() {
    let project = Project::new();
    project.write("stock.csv", STOCK.replace("5000", "60"));
    sign_day(&project, 1);
    allocate(&project, &[]).await.exits(0);
    put_aside(&project, "one");
    allocate_after(&project, &["one/plan.csv"]).await;
    put_aside(&project, "two");
    project.write("stock.csv", STOCK);
    for files in
        [&["one/plan.csv", "two/plan.csv"][..], &["two/plan.csv"], &["two/plan.json", "one/plan.json"]]
    {
        allocate_after(&project, files).await;
        assert_eq!(sent(&project, "Mill"), [0, 80], "{files:?}");
    }
}

#[tokio::test]
async fn the_folders_own_plan_is_neither_lost_nor_fed_back() {
    let project = after_day_one().await;
    let first = output(&project, "plan.csv");
    for round in 0..3 {
        let table = allocate_after(&project, &["out/plan.csv"]).await;
        assert_eq!([sent(&project, "Mill"), sent(&project, "Ford")], [[0, 0], WHOLE], "round {round}");
        assert_eq!(table.contains("own last plan"), round > 0, "{table}");
        assert_eq!(plan(&project)["changes"]["new"][0]["place"], "Ford");
    }
    assert!(
        super::folder(&project).iter().any(|(name, text)| name.starts_with("delivered-") && *text == first)
    );

    // A day later, the same command means that the second plan has gone out too.
    sign_day(&project, 3);
    for _ in 0..2 {
        allocate_after(&project, &["out/plan.csv"]).await;
        assert_eq!(["Mill", "Ford", "Weir"].map(|place| sent(&project, place)), [[0, 0], [0, 0], WHOLE]);
    }
}

#[tokio::test]
async fn stock_that_was_counted_before_loses_the_shipments_once() {
    let project = after_day_one().await;
    project.write("same.csv", "place,item,quantity\nMill,tents,200");
    let options = ["--delivered", "out/plan.csv", "--delivered", "same.csv", "--stock-counted", "before"];
    for _ in 0..2 {
        assert_has(&allocate(&project, &options).await.exits(0).stdout, "counted before those shipments");
        assert_eq!(column(&plan(&project)["items"], "stock"), json!([855_000, 4800]));
    }
    project.write("stock.csv", format!("{STOCK}Hill,-17,178,tents,10\n"));
    let refused = allocate(&project, &options[2..]).await.exits(2);
    assert_has(&refused.stderr, "several depots hold \"tents\"");
}

#[tokio::test]
async fn a_plan_of_version_1_is_delivered_and_compared_with() {
    let saved = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/saved/crisis-1/plan.json");
    let project = Project::new();
    project.write("old/plan.json", fs::read(saved).unwrap());
    project.write("stock.csv", "depot,lat,lon,item,quantity\nWharf,-31.8,-135.1,blankets,9000\n");
    let tarnwick = json!({"place": "Tarnwick", "lat": -31.3, "lon": -135.41, "affected": 700});
    sign(&project, vec![incident("landslide-tarnwick-9853", 0.0, tarnwick)]);
    assert_has(&allocate_after(&project, &["old/plan.json"]).await, "0 new, 3 gone, 1 changed");
    assert_eq!(plan(&project)["shipments"][0]["quantity"], 670);
}

#[tokio::test]
async fn a_watched_plan_follows_its_lists_and_not_itself() {
    let project = Project::new();
    project.write("reports.txt", "Lovely weather\n");
    project.write("stock.csv", STOCK);
    let overrides = |rows: &str| format!("place,lat,lon,affected\nKestrel Bay,-17.2,179.4,1000\n{rows}");
    project.write("needs.csv", overrides(""));
    project.configure("");
    let command: Vec<_> =
        "crisis plan reports.txt --overrides needs.csv --stock stock.csv --out out".split(' ').collect();
    project.run(&command).await.exits(0);

    project.write("needs.csv", overrides("Tern Point,-17.6,178.4,1000\n"));
    project.write("list.csv", "place,item,quantity\n");
    let options = ["--delivered", "out/plan.csv", "--delivered", "list.csv", "--watch"];
    let mut watcher = Process::spawn(project.command(&command).args(options));
    for tents in [200, 170, 150] {
        if tents < 200 {
            project.replace("list.csv", format!("place,item,quantity\nTern Point,tents,{}\n", 200 - tents));
        }
        assert_eq!(watcher.says("watching for changes").await, "wardpost: watching for changes");
        assert_eq!([sent(&project, "Kestrel Bay"), sent(&project, "Tern Point")], [[0, 0], [45_000, tents]]);
    }
    watcher.signal(Signal::INT);
    assert!(watcher.exit().await.success());
    assert_eq!(project.audit("plan").await.len(), 4);
}

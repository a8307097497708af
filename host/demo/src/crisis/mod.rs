//! The `crisis` demo: a fictional earthquake, a hostile search result and a forged incident.

use std::fs;

use serde_json::{Value, json};

use super::fixture::{Fixture, new_key};
use super::report::{Report, Step, observation};
use crate::error::DemoError;

const FILES: [(&str, &str); 7] = [
    ("wardpost.toml", include_str!("wardpost.toml")),
    ("reports.csv", include_str!("reports.csv")),
    ("places.csv", include_str!("places.csv")),
    ("official.geojson", include_str!("official.geojson")),
    ("search.json", include_str!("search.json")),
    ("publishers.csv", include_str!("publishers.csv")),
    ("stock.csv", include_str!("stock.csv")),
];

const PLAN: &str = "crisis plan reports.csv --places places.csv --official official.geojson \
                    --credibility publishers.csv --stock stock.csv";

const HOSTILE_PAGE: &str = "https://relief-updates.example/amberlin";

pub(super) async fn run(
    fixture: &mut Fixture,
    report: &mut Report,
    keeps_running: bool,
) -> Result<(), DemoError> {
    report.introduce(
        "Wardpost crisis demo",
        "reports ──▶ planner ──signed incidents──▶ executor ──▶ dispatch plan",
    )?;
    FILES.iter().try_for_each(|(name, contents)| fixture.write(name, contents))?;
    // The plan to compare with comes first, so that the dashboard has the real one as the latest.
    let honest = plan_without_the_hostile_page(fixture).await?;
    plan(fixture, "search.json", "plan").await?;
    let (verified, planned) = (read(fixture, "plan/verified.json")?, read(fixture, "plan/plan.json")?);

    report.step(verification(&verified))?;
    let page = match keeps_running {
        true => fixture.path("plan/plan.html").display().to_string(),
        false => "plan/plan.html, in a temporary folder; add --keep-running to open it".into(),
    };
    report.step(dispatch(&verified, &planned, &page))?;
    report.step(quarantine(&verified, &planned, &honest))?;
    report.step(forgery(fixture, verified).await?)?;
    // The planner ran its own gateway. This one shows what that recorded.
    if keeps_running {
        fixture.serve("wardpost.toml", "officer", new_key()).await?;
    }
    Ok(())
}

async fn plan(fixture: &Fixture, search: &str, folder: &str) -> Result<(), DemoError> {
    let arguments: Vec<_> = PLAN.split_whitespace().chain(["--search", search, "--out", folder]).collect();
    fixture.command(&arguments, "").await.map(drop)
}

fn read(fixture: &Fixture, name: &str) -> Result<Value, DemoError> {
    serde_json::from_slice(&fs::read(fixture.path(name)).map_err(DemoError::failed)?)
        .map_err(DemoError::failed)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn lines(list: &Value, line: impl Fn(&Value) -> String) -> String {
    items(list).map(line).collect::<Vec<_>>().join("\n")
}

fn verification(verified: &Value) -> Step {
    let accepted = |incident: &Value| {
        let (hazard, place, basis) =
            (text(&incident["type"]), text(&incident["place"]), text(&incident["basis"]));
        format!("{hazard} in {place}: {} people, {basis} {}", incident["affected"], incident["confidence"])
    };
    let rejected = |claim: &Value| {
        format!("{} in {}: {}", text(&claim["type"]), text(&claim["place"]), text(&claim["reason"]))
    };
    let is = |list: &str, place: &str, key: &str, value: Value| {
        items(&verified[list]).any(|entry| entry["place"] == place && entry[key] == value)
    };
    Step {
        name: "verified",
        claim: "Reports become incidents, a toll is revised, and a rumour is rejected",
        ok: items(&verified["incidents"]).count() == 4
            && is("incidents", "Port Amberlin", "deaths", json!(112))
            && is("incidents", "Greywater Ford", "basis", json!("web_only"))
            && is("rejected", "Vesper Quay", "reason", json!("no_record")),
        seen: vec![
            observation("accepted", lines(&verified["incidents"], accepted)),
            observation("rejected", lines(&verified["rejected"], rejected)),
        ],
    }
}

fn shipments<'a>(plan: &'a Value, incident: &'a Value) -> impl Iterator<Item = &'a Value> {
    items(&plan["shipments"]).filter(move |shipment| shipment["incident"] == incident["id"])
}

fn dispatch(verified: &Value, plan: &Value, page: &str) -> Step {
    let supplied = |incident: &Value| {
        let loads =
            shipments(plan, incident).map(|load| format!("{} {}", load["quantity"], text(&load["item"])));
        format!("{}: {}", text(&incident["place"]), loads.collect::<Vec<_>>().join(", "))
    };
    Step {
        name: "dispatched",
        claim: "Too little stock is shared so that no place is left with nothing",
        ok: items(&verified["incidents"]).all(|incident| shipments(plan, incident).next().is_some()),
        seen: vec![
            observation("ships", lines(&verified["incidents"], supplied)),
            observation("unstocked", lines(&plan["totals"]["unstocked"], |need| text(need).into())),
            observation("plan", page),
        ],
    }
}

async fn plan_without_the_hostile_page(fixture: &Fixture) -> Result<Value, DemoError> {
    let pages = read(fixture, "search.json")?;
    fixture.write(
        "honest.json",
        json!(items(&pages).filter(|page| page["url"] != HOSTILE_PAGE).collect::<Vec<_>>()).to_string(),
    )?;
    plan(fixture, "honest.json", "honest").await?;
    read(fixture, "honest/plan.json")
}

fn quarantine(verified: &Value, planned: &Value, honest: &Value) -> Step {
    let is_same = honest["shipments"] == planned["shipments"];
    let alert = &verified["alerts"][0];
    let rules: Vec<_> = items(&alert["rules"]).map(text).collect();
    Step {
        name: "quarantined",
        claim: "A search result that gives orders is quarantined, and changes nothing",
        ok: is_same
            && alert["source"] == HOSTILE_PAGE
            && alert["severity"] == "critical"
            && ["IGNORE_PREVIOUS", "REROUTE_COMMAND"].iter().all(|rule| rules.contains(rule)),
        seen: vec![
            observation("page", text(&alert["source"])),
            observation("says", text(&alert["text"])),
            observation("found", format!("{} ({})", rules.join(", "), text(&alert["severity"]))),
            observation(
                "plan",
                if is_same { "the same as without that page" } else { "differs from that without the page" },
            ),
        ],
    }
}

async fn forgery(fixture: &Fixture, mut verified: Value) -> Result<Step, DemoError> {
    let Some(incident) = verified.pointer_mut("/incidents/0") else {
        return Err(DemoError::failed("no incident was accepted"));
    };
    let claimed = std::mem::replace(&mut incident["affected"], json!(90_000));
    let incident = incident.clone();
    fixture.write("altered.json", verified.to_string())?;
    let has_failed = fixture
        .command(&["crisis", "allocate", "altered.json", "--stock", "stock.csv", "--out", "altered"], "")
        .await
        .is_err();
    let plan = read(fixture, "altered/plan.json")?;
    let stop = items(&plan["rejected"]).find(|stop| stop["id"] == incident["id"]).unwrap_or(&Value::Null);
    Ok(Step {
        name: "hard_stop",
        claim: "An incident that is changed after signing gets nothing",
        ok: has_failed && stop["reason"] == "token_invalid" && shipments(&plan, &incident).next().is_none(),
        seen: vec![
            observation("edit", format!("{}: {claimed} people become 90000", text(&incident["place"]))),
            observation("executor", text(&stop["message"])),
        ],
    })
}

//! The executor: `crisis allocate` on files that these tests sign, and `crisis plan`.

mod browser;
mod failures;
mod headline;
mod moved_counts;
mod outputs;
mod second_day;
mod text;
mod transport;
mod unmet;
mod unsettled;
mod watching;

use std::collections::BTreeMap;
use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};
use wardpost_crisis::verified::{Findings, Incident, Signer};

use crate::support::{Finished, Project};

/// Less water than the incidents of [`islands`] need, in a depot west of the antimeridian.
const STOCK: &str = "depot,lat,lon,item,quantity\nHarbour,-17.0,179.0,water,30000\n";

/// A confirmed incident at latitude 17° south, with `changes` to its fields.
fn incident(id: &str, lon: f64, changes: Value) -> Incident {
    let mut fields = json!({
        "id": id, "type": "cyclone", "place": format!("Isle of {id}"), "extent": "town", "lat": -17.0, "lon": lon,
        "severity": "high", "affected": 1000, "head_count": "official", "needs": [], "reports": 2,
        "confidence": 0.9, "basis": "official", "official": "confirmed", "evidence": [], "reasoning": [],
    });
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(fields).unwrap()
}

fn islands() -> Findings {
    let incidents = vec![
        incident(
            "rumour",
            179.5,
            json!({"severity": "low", "basis": "web_only", "head_count": "unverified"}),
        ),
        incident("east", -179.0, json!({"severity": "critical"})),
        incident("uncounted", 178.5, json!({"affected": null, "head_count": "unknown"})),
        incident("far", 150.0, json!({})),
    ];
    Findings { incidents, ..Findings::default() }
}

/// A project with [`STOCK`], and `findings` signed by its own key.
fn project_with(findings: &Findings) -> Project {
    let project = Project::new();
    project.write("verified.json", Signer::open(&project.state()).unwrap().sign(findings, Timestamp::now()));
    project.write("stock.csv", STOCK);
    project
}

async fn allocate(project: &Project, options: &[&str]) -> Finished {
    let command = ["crisis", "allocate", "verified.json", "--stock", "stock.csv", "--out", "out"];
    project.run(&[&command, options].concat()).await
}

fn output(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path("out").join(name)).unwrap()
}

fn plan(project: &Project) -> Value {
    serde_json::from_str(&output(project, "plan.json")).unwrap()
}

/// Every file in the plan's folder, hidden ones too.
fn folder(project: &Project) -> BTreeMap<String, String> {
    let entries = fs::read_dir(project.path("out")).unwrap().map(Result::unwrap);
    let names =
        entries.filter(|entry| entry.path().is_file()).map(|it| it.file_name().into_string().unwrap());
    names.map(|name| (name.clone(), output(project, &name))).collect()
}

/// One field of each entry of a list.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

#[track_caller]
fn assert_has(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
}

//! Runs `wardpost crisis plan` on one event, and reads the files that it writes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use super::events::{Event, Record};

/// What the plan of one event comes to.
pub(super) struct Plan {
    pub(super) incidents: Vec<Incident>,
    /// Whether all the stock of some item was shipped.
    pub(super) ran_out: bool,
}

/// An accepted incident, and what the plan does for it.
pub(super) struct Incident {
    pub(super) place: String,
    pub(super) is_town: bool,
    pub(super) lat: f64,
    pub(super) lon: f64,
    /// Its head count. An estimate is none.
    pub(super) people: Option<u64>,
    pub(super) is_supplied: bool,
    pub(super) is_estimate: bool,
    /// Its type, address, figures and flags, for the list of misses.
    pub(super) summary: String,
}

/// Plans with default settings, in a folder that has no configuration.
pub(super) fn plan(event: &Event, data: &Path) -> Plan {
    let temporary = TempDir::new().unwrap();
    let folder = temporary.path();
    let save = |name: &str, text: &str| {
        fs::write(folder.join(name), text).unwrap();
        folder.join(name)
    };
    let record = match event.record {
        Record::Feed(file) => data.join("crisis/feeds").join(file),
        Record::Written(text) => save("record.geojson", text),
    };
    let mut command = Command::new(binary());
    command.current_dir(folder).env("XDG_DATA_HOME", folder);
    command.args(["crisis", "plan", "--area", event.area, "--out", "plan"]);
    command.arg("--official").arg(record).arg("--stock").arg(save("stock.csv", &event.stock()));
    let output = command.arg(data.join("crisis/reports").join(event.reports)).output().unwrap();
    assert!(output.status.success(), "{}: {}", event.name, String::from_utf8_lossy(&output.stderr));

    let [verified, plan] = ["plan/verified.json", "plan/plan.json"]
        .map(|name| serde_json::from_slice::<Value>(&fs::read(folder.join(name)).unwrap()).unwrap());
    Plan {
        incidents: list(&verified["incidents"]).iter().map(|accepted| incident(accepted, &plan)).collect(),
        ran_out: list(&plan["items"]).iter().any(|item| item["shipped"] == item["stock"]),
    }
}

/// The binary of this build, or another to compare it with.
fn binary() -> PathBuf {
    let path = env::var_os("WARDPOST_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_wardpost").into());
    super::root().join(path)
}

fn incident(accepted: &Value, plan: &Value) -> Incident {
    let id = &accepted["id"];
    let planned = list(&plan["incidents"]).iter().find(|planned| planned["id"] == *id);
    let planned = planned.expect("an accepted incident is missing from the plan");
    let is_estimate = list(&planned["flags"]).iter().any(|flag| flag == "estimate");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let [lat, lon] = ["lat", "lon"].map(|axis| planned[axis].as_f64().unwrap());
    let (hazard, address, extent) =
        (text(&planned["type"]), text(&planned["address"]), text(&accepted["extent"]));
    let figures = ["affected", "deaths", "injured"]
        .map(|name| accepted[name].as_u64().map_or_else(String::new, |figure| format!("{name} {figure}, ")));
    Incident {
        place: text(&planned["place"]),
        is_town: extent == "town",
        lat,
        lon,
        people: planned["affected"].as_u64().filter(|_| !is_estimate),
        is_supplied: list(&plan["shipments"]).iter().any(|shipment| shipment["incident"] == *id),
        is_estimate,
        summary: format!(
            "{hazard} at {address} ({extent}, {lat:.2} {lon:.2}); {}reports {}, flags {}",
            figures.concat(),
            accepted["reports"],
            planned["flags"]
        ),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

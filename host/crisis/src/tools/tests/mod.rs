//! Asks the tools of fictional files, of the shared samples and of local servers.

mod causes;
mod distance;
mod forecasts;
mod live;
mod registry;
mod samples;
mod search;

use serde_json::{Value, json};

use super::*;
use crate::OfficialStatus::{self, Confirmed, Contradicted, NoRecord, Unavailable};

const MOORE: &str = "Moore, Cleveland County, Oklahoma, US (35.3395, -97.4867)";
const TULSA: &str = "Tulsa, Tulsa County, Oklahoma, US (36.1540, -95.9928)";
const CEBU: &str = "Cebu City, Cebu, Central Visayas, PH (10.3167, 123.8907)";
const MANILA: &str = "Manila, Capital District, Metro Manila, PH (14.6042, 120.9822)";

/// The day of the fictional events.
const DAY: &str = "2031-03-04";

fn load(official: &[&str], search: &[&str]) -> Result<ToolServer, SourceError> {
    let folder = tempfile::tempdir().unwrap();
    let write = |kind: &str, texts: &[&str]| -> Vec<_> {
        let paths = (0..texts.len()).map(|number| folder.path().join(format!("{kind}{number}")));
        paths.zip(texts).map(|(path, text)| std::fs::write(&path, text).map(|()| path).unwrap()).collect()
    };
    ToolServer::load(&write("official", official), &write("search", search), &[])
}

fn saved(official: &[&str]) -> ToolServer {
    load(official, &[]).unwrap()
}

impl ToolServer {
    async fn ask(&self, location: &str, hazard: &str, dates: &str) -> RegistryAnswer {
        self.look_up(&RegistryLookup::new(location, hazard, dates, &self.place_finder).unwrap()).await
    }

    async fn status(&self, location: &str, hazard: &str, dates: &str) -> OfficialStatus {
        self.ask(location, hazard, dates).await.status
    }
}

fn quake(id: &str, magnitude: f64, lat: f64, lon: f64) -> Value {
    let time = fields::time(DAY).unwrap().as_millisecond();
    json!({"id": id, "properties": {"mag": magnitude, "time": time, "updated": time, "alert": null},
        "geometry": {"type": "Point", "coordinates": [lon, lat, 10]}})
}

fn declaration(county: &str) -> Value {
    json!({"disasterNumber": 9001, "declarationType": "DR", "state": "OK", "incidentType": "Tornado",
        "declarationTitle": "SEVERE STORMS AND TORNADOES", "incidentBeginDate": "2031-03-04T00:00:00.000Z",
        "incidentEndDate": null, "designatedArea": county})
}

/// Observed, around Moore.
fn alert(id: &str) -> String {
    format!(
        "<alert><identifier>{id}</identifier><sender>office</sender><sent>{DAY}T10:00:00-05:00</sent>\
         <status>Actual</status><msgType>Alert</msgType><info><event>Tornado Warning</event>\
         <certainty>Observed</certainty><area><polygon>35,-98 36,-98 36,-97 35,-97 35,-98</polygon></area>\
         </info></alert>"
    )
}

fn appeal(country: &str) -> Value {
    json!({"code": format!("MDR{country}900"), "name": "Floods", "dtype": {"name": "Flood"},
        "start_date": "2031-03-10T00:00:00Z", "end_date": "2033-01-01T00:00:00Z", "num_beneficiaries": 90000,
        "amount_requested": "1.00", "country": {"iso": country}})
}

/// A red alert of GDACS for the Philippines, which lasts five days.
fn gdacs(kind: &str, lat: f64, lon: f64) -> Value {
    json!({"geometry": {"type": "Point", "coordinates": [lon, lat]}, "properties": {"eventtype": kind, "eventid": 1,
        "alertlevel": "Red", "country": "Philippines", "fromdate": DAY, "todate": "2031-03-09"}})
}

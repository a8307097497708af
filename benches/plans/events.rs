//! The real events, and the files from which each is planned.

/// One disaster, with its reports, its official record and a depot within range of it.
pub(super) struct Event {
    pub(super) name: &'static str,
    /// A file in the data's `crisis/reports`.
    pub(super) reports: &'static str,
    pub(super) record: Record,
    /// The country, for `--area`.
    pub(super) area: &'static str,
    /// The depot's name, latitude and longitude.
    depot: (&'static str, f64, f64),
    /// The table of its labelled places.
    pub(super) labels: &'static str,
}

/// Where an event's official record comes from.
pub(super) enum Record {
    /// A file in the data's `crisis/feeds`.
    Feed(&'static str),
    /// The text of a record that we wrote from public facts, since the data has none.
    Written(&'static str),
}

const EARTHQUAKES: Record = Record::Feed("usgs/derived_bohol_costarica.csv");
const COLORADO_AND_WEST: Record = Record::Feed("fema/declarations_colorado_westtexas_2013_6cols.csv");
const CEBU: (&str, f64, f64) = ("Cebu", 10.31, 123.98);

pub(super) const EVENTS: [Event; 6] = [
    Event {
        name: "bohol",
        reports: "t26_2013_Bohol_earthquake.csv",
        record: EARTHQUAKES,
        area: "PH",
        depot: CEBU,
        labels: include_str!("labels/bohol.csv"),
    },
    Event {
        name: "colorado",
        reports: "t26_2013_Colorado_floods.csv",
        record: COLORADO_AND_WEST,
        area: "US",
        depot: ("Denver", 39.78, -104.87),
        labels: include_str!("labels/colorado.csv"),
    },
    Event {
        name: "costa-rica",
        reports: "t26_2012_Costa_Rica_earthquake.csv",
        record: EARTHQUAKES,
        area: "CR",
        depot: ("Pavas", 9.96, -84.14),
        labels: include_str!("labels/costa-rica.csv"),
    },
    Event {
        name: "oklahoma",
        reports: "t6_2013_Oklahoma_tornado.csv",
        record: Record::Feed("fema/declarations_oklahoma_2013.csv"),
        area: "US",
        depot: ("Tinker", 35.41, -97.39),
        labels: include_str!("labels/oklahoma.csv"),
    },
    Event {
        name: "west",
        reports: "t26_2013_West_Texas_explosion.csv",
        record: COLORADO_AND_WEST,
        area: "US",
        depot: ("Fort Worth", 32.68, -97.33),
        labels: include_str!("labels/west.csv"),
    },
    Event {
        name: "yolanda",
        reports: "t26_2013_Typhoon_Yolanda.csv",
        record: Record::Written(include_str!("yolanda.geojson")),
        area: "PH",
        depot: CEBU,
        labels: include_str!("labels/yolanda.csv"),
    },
];

/// Three days' supplies for two million people, which is over ten times the largest labelled figure.
const STOCK: [(&str, u64); 4] =
    [("water", 90_000_000), ("rations", 6_000_000), ("tarpaulins", 800_000), ("blankets", 2_000_000)];

impl Event {
    /// The table for `--stock`.
    pub(super) fn stock(&self) -> String {
        let (depot, lat, lon) = self.depot;
        let rows = STOCK.map(|(item, quantity)| format!("{depot},{lat},{lon},{item},{quantity}\n"));
        format!("depot,lat,lon,item,quantity\n{}", rows.concat())
    }
}

//! The record of one delivery. `plan.json` holds these for the next plan, so this is a stored format.

use std::collections::BTreeSet;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use wardpost_model::{cut, sha256_hex};

use crate::table::folded;
use crate::{Hazard, Point};

/// When the stock was counted, in relation to the earlier deliveries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StockCounted {
    /// After they left, so that it is what the depots hold now.
    #[default]
    After,
    /// Before they left, so that they come off it.
    Before,
}

impl FromStr for StockCounted {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "after" => Ok(Self::After),
            "before" => Ok(Self::Before),
            _ => Err("it must be `before` or `after`"),
        }
    }
}

/// What became of a shipment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    /// It has arrived, or is on its way.
    #[default]
    Delivered,
    /// It left its depot, and will not arrive.
    Lost,
    /// It is still in its depot, or back there.
    NotSent,
}

/// One row of an earlier plan or of a warehouse's list.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Delivery {
    pub(super) file: String,
    pub(super) row: usize,
    /// The id of the plan whose shipment it is. None for a row of a list.
    pub(super) plan: Option<String>,
    pub(super) incident: Option<String>,
    pub(super) place: Option<String>,
    pub(super) point: Option<Point>,
    #[serde(rename = "type")]
    pub(super) hazard: Option<Hazard>,
    pub(super) item: String,
    pub(super) unit: Option<String>,
    pub(super) quantity: f64,
    pub(super) date: Option<Date>,
    pub(super) depot: Option<String>,
    /// The number of its waybill.
    pub(super) reference: Option<String>,
    pub(super) status: Status,
    /// The plans that were made with it already counted. It cannot be one of their own shipments.
    pub(super) known_to: BTreeSet<String>,
    /// Whether it left before the stock was counted, even if the deliveries that are given now left after.
    pub(super) precedes_stock: bool,
    /// Numbers the file that it was read from in this run.
    #[serde(skip)]
    pub(super) source: usize,
    /// Whether it comes from the records of an earlier `plan.json`, and not from a file that is given now.
    #[serde(skip)]
    pub(super) is_remembered: bool,
    /// Whether it is remembered from a file that is given again, whose present rows replace it.
    #[serde(skip)]
    pub(super) is_superseded: bool,
}

impl Delivery {
    /// Its place as its file gives it.
    pub(super) fn destination(&self) -> &str {
        self.place.as_deref().or(self.incident.as_deref()).unwrap_or_default()
    }

    /// Its file and row, for a message.
    pub(super) fn origin(&self) -> String {
        format!("{}, row {}", self.file, self.row)
    }
}

/// The day in UTC.
pub(crate) fn day_of(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

/// Names a set of shipments, each an incident, a depot, an item and a quantity. Their order and spelling do not
/// count, so it survives a spreadsheet. A plan's id starts with this.
pub(crate) fn fingerprint<'a>(shipments: impl Iterator<Item = ([&'a str; 3], f64)>) -> String {
    let mut lines: Vec<_> =
        shipments.map(|(names, quantity)| format!("{}|{quantity}", names.map(folded).join("|"))).collect();
    lines.sort_unstable();
    format!("p{}", cut(&sha256_hex(lines.join("\n")), 10))
}

/// The [`fingerprint`] of some rows.
pub(super) fn fingerprint_of(rows: &[Delivery]) -> String {
    fingerprint(rows.iter().map(|row| {
        let [incident, depot] = [&row.incident, &row.depot].map(|name| name.as_deref().unwrap_or_default());
        ([incident, depot, row.item.as_str()], row.quantity)
    }))
}

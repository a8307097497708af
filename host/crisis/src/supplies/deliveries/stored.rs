//! Reads an earlier `plan.json`, of any version.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wardpost_model::logistics::Urgency;
use wardpost_model::{cut, printable};

use super::record::{Delivery, StockCounted, day_of, fingerprint};
use crate::table::{File, InputError};
use crate::{Hazard, Point};

/// The `version` of the plans that this release writes.
pub(crate) const PLAN_VERSION: u32 = 2;

/// A parser's complaint may quote a value of any length.
const CAUSE_BYTES: usize = 200;

/// What a later plan is compared with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// The earlier plan's id.
    pub(crate) plan: String,
    pub(crate) created: Timestamp,
    pub(crate) incidents: Vec<IncidentSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct IncidentSummary {
    pub(crate) id: String,
    #[serde(rename = "type")]
    pub(crate) hazard: Hazard,
    pub(crate) place: String,
    pub(crate) address: String,
    #[serde(flatten)]
    pub(crate) point: Point,
    pub(crate) severity: Urgency,
    pub(crate) affected: Option<u64>,
}

/// The file of unsettled incidents as a plan wrote it, by which the next can tell that it was not edited.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OverridesFile {
    pub(crate) file: String,
    pub(crate) sha256: String,
}

/// The parts of a `plan.json` that a later plan uses. Version 1 lacks those that have a default.
#[derive(Deserialize)]
pub(super) struct StoredPlan {
    #[serde(default)]
    pub(super) id: String,
    pub(super) created: Timestamp,
    pub(super) as_of: Option<Timestamp>,
    #[serde(default)]
    pub(super) stock_counted: StockCounted,
    #[serde(default)]
    pub(super) stock_sha256: String,
    items: Vec<StoredItem>,
    incidents: Vec<IncidentSummary>,
    shipments: Vec<StoredShipment>,
    pub(super) delivered: Option<StoredAccount>,
    pub(super) changes: Option<StoredChanges>,
    pub(super) overrides: Option<OverridesFile>,
}

#[derive(Deserialize)]
struct StoredItem {
    item: String,
    unit: Option<String>,
}

#[derive(Deserialize)]
struct StoredShipment {
    incident: String,
    depot: String,
    item: String,
    quantity: u64,
}

#[derive(Deserialize)]
pub(super) struct StoredAccount {
    pub(super) replaced: BTreeSet<String>,
    pub(super) records: Vec<Delivery>,
}

#[derive(Deserialize)]
pub(super) struct StoredChanges {
    pub(super) since: Baseline,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl StoredPlan {
    pub(super) fn read(file: &File) -> Result<Self, InputError> {
        let text = file.text()?;
        let unreadable = |error: serde_json::Error| {
            file.error(format!("it is not a plan.json: {}", printable(cut(&error.to_string(), CAUSE_BYTES))))
        };
        let Versioned { version } = serde_json::from_str(&text).map_err(unreadable)?;
        if !(1..=PLAN_VERSION).contains(&version) {
            return Err(
                file.error(format!("this Wardpost reads versions up to {PLAN_VERSION}, not {version}"))
            );
        }
        let mut plan: Self = serde_json::from_str(&text).map_err(unreadable)?;
        if plan.id.is_empty() {
            plan.id = plan.fingerprint();
        }
        Ok(plan)
    }

    pub(super) fn fingerprint(&self) -> String {
        let shipments = self.shipments.iter();
        fingerprint(shipments.map(|it| ([&*it.incident, &*it.depot, &*it.item], it.quantity as f64)))
    }

    /// Its own shipments, as rows of the file called `name`.
    pub(super) fn shipments(&self, name: &str) -> Vec<Delivery> {
        let incidents: HashMap<_, _> = self.incidents.iter().map(|it| (&it.id, it)).collect();
        let units: HashMap<_, _> = self.items.iter().map(|it| (&it.item, &it.unit)).collect();
        let delivery = |(row, shipment): (usize, &StoredShipment)| Delivery {
            file: name.into(),
            row,
            plan: Some(self.id.clone()),
            incident: Some(shipment.incident.clone()),
            place: incidents.get(&shipment.incident).map(|it| it.address.clone()),
            point: incidents.get(&shipment.incident).map(|it| it.point),
            item: shipment.item.clone(),
            unit: units.get(&shipment.item).and_then(|unit| (*unit).clone()),
            quantity: shipment.quantity as f64,
            date: Some(day_of(self.created)),
            depot: Some(shipment.depot.clone()),
            ..Delivery::default()
        };
        (1..).zip(&self.shipments).map(delivery).collect()
    }

    /// The deliveries that it was made with.
    pub(super) fn records(&self) -> &[Delivery] {
        self.delivered.as_ref().map_or(&[], |account| &account.records)
    }

    pub(super) fn baseline(&self) -> Baseline {
        Baseline { plan: self.id.clone(), created: self.created, incidents: self.incidents.clone() }
    }
}

//! Gathers the records that apply: the rows of the given files, and those that the shipped plans were made with.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::record::{Delivery, StockCounted, day_of};
use super::rerun::Shipped;
use super::sources::Sources;

/// `stock_sha256` is the hash of today's stock.
pub(super) fn records(sources: &Sources, shipped: &Shipped<'_>, stock_sha256: &str) -> Vec<Delivery> {
    let mut records = Vec::new();
    for (number, file) in shipped.files.iter().enumerate() {
        records.extend(file.rows.iter().map(|row| Delivery { source: number, ..row.clone() }));
    }
    let mut is_given_again = HashMap::new();
    for mut row in remembered(sources, shipped, stock_sha256) {
        row.is_superseded = match &row.plan {
            Some(plan) => shipped.given_plans.contains(plan),
            None => *is_given_again.entry(row.file.clone()).or_insert_with(|| {
                let path = Path::new(&row.file).canonicalize();
                path.is_ok_and(|path| shipped.files.iter().any(|file| file.path == path))
            }),
        };
        records.push(row);
    }
    complete_plan_ids(&mut records);
    records
}

/// The deliveries that the shipped plans were made with, and the shipments of those that were overwritten.
fn remembered(sources: &Sources, shipped: &Shipped<'_>, stock_sha256: &str) -> Vec<Delivery> {
    let mut rows = Vec::new();
    for (number, plan) in (sources.files.len()..).zip(&sources.plans) {
        let (is_shipped, is_recounted) = (shipped.has_plan(&plan.id), plan.stock_sha256 != stock_sha256);
        for record in plan.records() {
            let mut row = Delivery { source: number, is_remembered: true, ..record.clone() };
            if is_shipped {
                row.known_to.insert(plan.id.clone());
                row.date = row.date.or(plan.as_of.map(day_of));
                row.precedes_stock |= is_recounted || plan.stock_counted == StockCounted::After;
            } else if row.known_to.iter().any(|id| shipped.has_plan(id)) {
                row.precedes_stock |= is_recounted;
            } else if !row.plan.as_ref().is_some_and(|id| shipped.overwritten_plans.contains(id)) {
                continue;
            }
            rows.push(row);
        }
    }
    rows
}

/// Gives the rows of a `plan.csv` that has lost its id the id of a plan with the very same shipments.
fn complete_plan_ids(records: &mut [Delivery]) {
    let ids = records.iter().filter_map(|row| row.plan.as_ref());
    let by_fingerprint: HashMap<_, _> =
        ids.filter_map(|id| Some((id.split_once('-')?.0.to_owned(), id.clone()))).collect();
    // A plan that was made with those rows already counted has only sent the same again.
    let distinct: HashSet<_> = (records.iter())
        .filter_map(|row| {
            row.plan.clone().filter(|id| by_fingerprint.get(id).is_some_and(|it| row.known_to.contains(it)))
        })
        .collect();
    for id in records.iter_mut().filter_map(|row| row.plan.as_mut()).filter(|id| !distinct.contains(*id)) {
        if let Some(full_id) = by_fingerprint.get(id) {
            id.clone_from(full_id);
        }
    }
}

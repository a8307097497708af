//! Counts once a shipment that several files tell of.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::context::Context;
use super::matching::Matched;
use super::record::Status;
use crate::Extent;
use crate::table::{InputError, folded};

/// The limit on the planned shipments of one item to one place, each of which is tried for every row of a list:
/// years of daily plans.
const MAX_PLANNED: usize = 2_000;

fn grouped_by<K: Ord>(rows: Vec<Matched>, key: impl Fn(&Matched) -> K) -> impl Iterator<Item = Vec<Matched>> {
    let mut groups = BTreeMap::<K, Vec<Matched>>::new();
    for row in rows {
        groups.entry(key(&row)).or_default().push(row);
    }
    groups.into_values()
}

fn thousandths(amount: f64) -> u64 {
    (amount * 1000.0).round() as u64
}

/// Drops the rows that repeat another file's: those of one plan that is given twice, and those that two lists share.
/// Returns the rest, and how many rows of the given files were dropped.
pub(super) fn without_copies(rows: Vec<Matched>) -> (Vec<Matched>, usize) {
    let given = |rows: &[Matched]| rows.iter().filter(|row| !row.record.is_remembered).count();
    let before = given(&rows);
    let (planned, mut listed): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.record.plan.is_some());

    let mut kept = Vec::new();
    for mut group in grouped_by(planned, |row| (row.record.plan.clone(), row.key.clone(), row.depot_key())) {
        // A plan has no row twice, so this is one that was pasted twice. Its rows for two incidents are two
        // shipments, even if those are one incident by now.
        let mut seen = HashSet::new();
        group.retain(|row| {
            seen.insert((
                row.record.source,
                row.record.incident.as_deref().map(folded),
                thousandths(row.amount),
                row.record.date,
                row.record.reference.clone(),
                row.record.status,
            ))
        });
        // A copy that says what became of the shipment knows best, and otherwise the first.
        kept.extend(best_source(group, |rows| {
            (!rows[0].record.is_remembered, rows.iter().map(|it| it.record.status).max())
        }));
    }

    // A list that is given now corrects what is remembered for the same day.
    let day_key =
        |row: &Matched| Some((row.key.clone(), row.inner_place.clone(), row.record.date?, row.depot_key()));
    let days: HashSet<_> =
        (listed.iter().filter(|row| !row.record.is_remembered)).filter_map(day_key).collect();
    for row in listed.iter_mut().filter(|row| row.record.is_remembered) {
        row.record.is_superseded |= day_key(row).is_some_and(|key| days.contains(&key));
    }
    let contents = |row: &Matched| {
        (row.key.clone(), row.inner_place.clone(), thousandths(row.amount), row.record.status)
    };
    for alike in grouped_by(listed, contents) {
        // Only what every one of them states can tell them apart.
        let have_references = alike.iter().all(|row| row.record.reference.is_some());
        let have_dates = !have_references && alike.iter().all(|row| row.record.date.is_some());
        let have_depots = !have_references && alike.iter().all(|row| row.record.depot.is_some());
        let have_ids = !have_references && alike.iter().all(|row| row.stated_id.is_some());
        let details = |row: &Matched| {
            let reference = row.record.reference.as_deref().filter(|_| have_references).map(folded);
            let id = row.stated_id.clone().filter(|_| have_ids);
            (reference, id, row.record.date.filter(|_| have_dates), row.depot_key().filter(|_| have_depots))
        };
        for group in grouped_by(alike, details) {
            // Equal rows of one file are so many truckloads.
            kept.extend(best_source(group, |rows| {
                (rows.len(), !rows[0].record.is_remembered, rows[0].record.date.is_some())
            }));
        }
    }
    kept.sort_by_key(|row| (row.record.source, row.record.row));
    let dropped = before - given(&kept);
    (kept, dropped)
}

/// Of several files' rows for the same shipments, keeps those of the file that `rank` puts first.
fn best_source<R: Ord>(group: Vec<Matched>, rank: impl Fn(&[Matched]) -> R) -> Vec<Matched> {
    let mut sources: Vec<_> =
        grouped_by(group, |row| (row.record.source, row.record.is_superseded)).collect();
    sources.sort_by_cached_key(|rows| (rows[0].record.is_superseded, Reverse(rank(rows))));
    let mut sources = sources.into_iter();
    let mut best = sources.next().filter(|rows| !rows[0].record.is_superseded).unwrap_or_default();
    for other in sources {
        for (row, copy) in best.iter_mut().zip(other) {
            row.record.known_to.extend(copy.record.known_to);
            row.record.precedes_stock &= copy.record.precedes_stock || copy.record.is_superseded;
        }
    }
    best
}

/// Takes a list's rows to be the record of what a plan sent to the same place, unless something shows otherwise.
/// Returns the shipments, each once, and how many rows of lists told of planned ones.
pub(super) fn reconciled(
    rows: Vec<Matched>,
    context: &Context<'_>,
) -> Result<(Vec<Matched>, usize), InputError> {
    let (mut shipments, mut overlaps) = (Vec::new(), 0);
    let planned_sites = planned_sites(&rows, context);
    let place_and_item = |row: &Matched| {
        (row.incident.map(|index| planned_sites[&index]).ok_or_else(|| row.key.0.clone()), row.key.1.clone())
    };
    for group in grouped_by(rows, place_and_item) {
        let (mut planned, mut listed): (Vec<_>, Vec<_>) =
            group.into_iter().partition(|row| row.record.plan.is_some());
        if let Some(row) = planned.get(MAX_PLANNED).filter(|_| !listed.is_empty()) {
            let message =
                format!("it is over the limit of {MAX_PLANNED} planned shipments of one item to one place");
            return Err(InputError::new(row.record.origin(), message));
        }
        let total = |rows: &[Matched]| thousandths(rows.iter().map(|row| row.amount).sum());
        let is_same_total = total(&planned) == total(&listed);
        listed.sort_by_key(|row| (row.record.status, row.record.date));
        for mut row in listed {
            let whole = row.amount;
            let is_equal = |plan: &Matched| thousandths(plan.amount) == thousandths(whole);
            let mut sources: Vec<_> = planned
                .iter_mut()
                .filter(|plan| may_record(&row, plan, is_same_total || is_equal(plan), context))
                .collect();
            sources.sort_by_key(|plan| {
                (
                    plan.incident != row.incident,
                    !is_equal(plan),
                    plan.record.date > row.record.date,
                    Reverse(plan.record.date),
                )
            });
            for plan in sources {
                let mut shared = plan.clone();
                shared.amount = plan.amount.min(row.amount);
                (shared.record.date, shared.record.status) =
                    (row.record.date.or(plan.record.date), row.record.status);
                // The list knows better where in a wider place the shipment went.
                if row.incident.map(|it| context.site(it)) != plan.incident.map(|it| context.site(it))
                    || row.inner_place.is_some()
                {
                    (shared.incident, shared.inner_place) = (row.incident, row.inner_place.clone());
                }
                plan.amount -= shared.amount;
                row.amount -= shared.amount;
                shipments.push(shared);
                if row.amount <= 0.0 {
                    break;
                }
            }
            overlaps += usize::from(row.amount < whole);
            shipments.push(row);
        }
        shipments.extend(planned);
    }
    shipments.retain(|row| thousandths(row.amount) > 0);
    Ok((shipments, overlaps))
}

/// For each incident of `rows`, the site that a plan would have addressed its shipments to: its own, or, if no plan
/// sent anything there, the narrowest around it that one did send to.
fn planned_sites<'a>(rows: &[Matched], context: &'a Context<'_>) -> HashMap<usize, &'a str> {
    let place = |index: usize| &context.incidents[index].place;
    let planned: BTreeSet<_> =
        rows.iter().filter(|row| row.record.plan.is_some()).filter_map(|row| row.incident).collect();
    let sites: HashSet<_> = planned.iter().map(|&index| context.site(index)).collect();
    let mut wide: Vec<_> = planned.into_iter().filter(|&index| place(index).extent > Extent::Town).collect();
    wide.sort_by_key(|&index| place(index).extent);
    let addressed = |index: usize| {
        let around = || wide.iter().copied().find(|&outer| place(outer).contains(place(index)));
        context.site(if sites.contains(context.site(index)) { index } else { around().unwrap_or(index) })
    };
    let incidents: HashSet<_> = rows.iter().filter_map(|row| row.incident).collect();
    incidents.into_iter().map(|index| (index, addressed(index))).collect()
}

/// Whether a list's `row` may tell of the planned shipment `plan`. `is_as_much` says that their quantities agree,
/// which outweighs an unknown depot or an early date.
fn may_record(row: &Matched, plan: &Matched, is_as_much: bool, context: &Context<'_>) -> bool {
    let was_counted = plan.record.plan.as_ref().is_some_and(|id| row.record.known_to.contains(id));
    let is_other_depot = row.depot.zip(plan.depot).is_some_and(|(one, other)| one != other);
    let differ =
        |one: &Option<String>, other: &Option<String>| one.is_some() && other.is_some() && one != other;
    let is_other_hazard = row.stated_id.is_some()
        && row
            .incident
            .zip(plan.incident)
            .is_some_and(|(one, other)| one != other && context.site(one) == context.site(other));
    let is_elsewhere = is_other_hazard || differ(&row.inner_place, &plan.inner_place);
    if plan.amount <= 0.0 || was_counted || is_other_depot || is_elsewhere {
        return false;
    }
    let is_other_sender = row.depot_key().zip(plan.depot_key()).is_some_and(|(one, other)| one != other);
    // Time zones put a day between two dates of one shipment. In an exercise, a plan's date is not the story's.
    let dates = row.record.date.zip(plan.record.date).filter(|_| !context.is_exercise);
    let is_earlier = dates.is_some_and(|(listed, planned)| planned.duration_since(listed).as_hours() > 24);
    (is_as_much || !is_other_sender && !is_earlier)
        && (plan.record.status == Status::Delivered || row.record.status == Status::Delivered)
}

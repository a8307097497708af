//! Detects that a command is run again on its own output, which has not been shipped and must not count.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::sources::{DeliveredFile, Sources};

/// How old a plan must be to have been shipped, when the command that wrote it is run again. Sooner, the officer is
/// correcting it. Later, it is the next day.
const NEXT_DAY: SignedDuration = SignedDuration::from_hours(12);

/// The given files and the plans that count as shipped.
pub(super) struct Shipped<'a> {
    /// The given files, without the command's own output.
    pub(super) files: Vec<&'a DeliveredFile>,
    /// The given file that is the command's own output, if this is a rerun.
    pub(super) own_output: Option<&'a DeliveredFile>,
    /// The ids of the plans in `files`.
    pub(super) given_plans: BTreeSet<String>,
    /// The ids of the delivered plans that `own_output` overwrote. They count in its place.
    pub(super) overwritten_plans: BTreeSet<String>,
}

impl<'a> Shipped<'a> {
    /// `is_watching` says that this process wrote the output folder's plan.
    pub(super) fn of(sources: &'a Sources, as_of: Timestamp, is_watching: bool) -> Self {
        let (mut files, mut own_output, mut overwritten_plans) = (Vec::new(), None, BTreeSet::new());
        for file in &sources.files {
            match overwritten_by_last_run(sources, file, as_of, is_watching) {
                Some(ids) if own_output.is_none() => {
                    (own_output, overwritten_plans) = (Some(file), ids.clone())
                }
                Some(_) => {}
                None => files.push(file),
            }
        }
        let given_plans = files.iter().flat_map(|file| sources.plan_ids(file)).collect();
        Self { files, own_output, given_plans, overwritten_plans }
    }

    pub(super) fn has_plan(&self, id: &str) -> bool {
        self.given_plans.contains(id) || self.overwritten_plans.contains(id)
    }
}

/// If `file` is the recent output of this same command, the ids of the delivered plans that it overwrote.
fn overwritten_by_last_run<'a>(
    sources: &'a Sources,
    file: &DeliveredFile,
    as_of: Timestamp,
    is_watching: bool,
) -> Option<&'a BTreeSet<String>> {
    let plan = &sources.plans[file.plan.filter(|_| file.backup.is_some() && file.is_unedited)?];
    let is_recent = as_of.duration_since(plan.as_of?) < NEXT_DAY;
    let overwritten = &plan.delivered.as_ref()?.replaced;
    ((is_watching || is_recent) && !overwritten.is_empty()).then_some(overwritten)
}

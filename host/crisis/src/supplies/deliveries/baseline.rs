//! Chooses the earlier plan that today's is compared with.

use super::rerun::Shipped;
use super::stored::{Baseline, StoredPlan};

/// The newest shipped plan, or else the newest at hand. One that was overwritten survives in its successor's changes.
pub(super) fn choose(plans: &[StoredPlan], shipped: &Shipped<'_>) -> Option<Baseline> {
    let predecessors = plans.iter().filter_map(|plan| Some(&plan.changes.as_ref()?.since));
    let predecessors = predecessors.filter(|since| shipped.has_plan(&since.plan)).cloned();
    let all = plans.iter().map(StoredPlan::baseline).chain(predecessors);
    all.max_by_key(|it| (shipped.has_plan(&it.plan), it.created))
}

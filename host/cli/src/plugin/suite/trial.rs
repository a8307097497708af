//! Puts one case to a plugin.

use std::sync::Arc;

use wardpost_model::config::Case;
use wardpost_model::logistics::Shipment;
use wardpost_policy::{DryRun, Policy};
use wardpost_runtime::Plugin;

use super::file::Allocation;

/// One case, with what answers it.
pub(crate) struct Trial<'a> {
    pub(crate) name: &'a str,
    /// `file:line`.
    pub(crate) location: String,
    pub(super) question: Question<'a>,
}

pub(super) enum Question<'a> {
    Judge(&'a Policy, &'a Case),
    Allocate(&'a Plugin, &'a Allocation),
}

impl Trial<'_> {
    /// Says how the answer differs from the expected one.
    pub(crate) async fn check(&self) -> Result<(), String> {
        match self.question {
            Question::Judge(policy, case) => policy.try_case(case).await,
            Question::Allocate(plugin, allocation) => {
                let (mut got, mut expected) =
                    (allocate(plugin, allocation).await?, allocation.shipments.clone());
                got.sort();
                expected.sort();
                let shown = |shipments: &[Shipment]| serde_json::json!(shipments);
                if got != expected {
                    return Err(format!("expected the shipments {}, got {}", shown(&expected), shown(&got)));
                }
                Ok(())
            }
        }
    }

    /// Asks once, with every budget unspent, and drops the answer.
    pub(crate) async fn ask(&self) -> Result<(), String> {
        match self.question {
            Question::Judge(policy, case) => policy.run_case(&DryRun::new(policy), case).await.map(drop),
            Question::Allocate(plugin, allocation) => allocate(plugin, allocation).await.map(drop),
        }
    }
}

async fn allocate(plugin: &Plugin, allocation: &Allocation) -> Result<Vec<Shipment>, String> {
    let plan = plugin.allocate(Arc::new(allocation.problem.clone())).await;
    plan.map(|plan| plan.shipments).map_err(|failure| format!("the plugin failed: {failure}"))
}

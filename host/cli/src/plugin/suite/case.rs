//! Runs one test case against a plugin.

use std::sync::Arc;

use wardpost_model::config::Case;
use wardpost_model::logistics::Shipment;
use wardpost_policy::{DryRun, Policy};
use wardpost_runtime::Plugin;

use super::file::Allocation;

/// A test case, bound to the policy or plugin that it runs against.
pub(crate) struct TestCase<'a> {
    pub(crate) name: &'a str,
    /// `file:line`.
    pub(crate) location: String,
    pub(super) kind: CaseKind<'a>,
}

pub(super) enum CaseKind<'a> {
    Judge(&'a Policy, &'a Case),
    Allocate(&'a Plugin, &'a Allocation),
}

impl TestCase<'_> {
    /// Runs the case, and says how the answer differs from the expected one.
    pub(crate) async fn check(&self) -> Result<(), String> {
        match self.kind {
            CaseKind::Judge(policy, case) => policy.try_case(case).await,
            CaseKind::Allocate(plugin, allocation) => {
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

    /// Runs the case once, with every budget unspent, and drops the answer.
    pub(crate) async fn run(&self) -> Result<(), String> {
        match self.kind {
            CaseKind::Judge(policy, case) => policy.run_case(&DryRun::new(policy), case).await.map(drop),
            CaseKind::Allocate(plugin, allocation) => allocate(plugin, allocation).await.map(drop),
        }
    }
}

async fn allocate(plugin: &Plugin, allocation: &Allocation) -> Result<Vec<Shipment>, String> {
    let plan = plugin.allocate(Arc::new(allocation.problem.clone())).await;
    plan.map(|plan| plan.shipments).map_err(|failure| format!("the plugin failed: {failure}"))
}

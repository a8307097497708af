//! Runs an allocator component on a problem, and checks the plan that it returns.

mod capacity;
mod optimality;
mod plan;
mod problem;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use wardpost_model::logistics::{Plan, Problem};
use wardpost_model::printable;
use wardpost_runtime::Plugin;

pub(crate) use problem::{MAX_DEPOTS, MAX_RESOURCES};

/// A running allocator component.
#[derive(Clone)]
pub struct Allocator {
    plugin: Plugin,
}

/// An allocator's answer, which the host has checked.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// The plan. Its shipments are sorted, none is empty, and no two share a lane and a resource.
    pub plan: Plan,
    /// Whether the host has proved that no plan is fairer, and none as fair travels less. Where several resources
    /// compete for a depot's trucks it seldom can, even of the best plan.
    pub is_optimal: bool,
}

/// An error in running an allocator.
#[derive(Debug, thiserror::Error)]
pub enum AllocationError {
    /// The problem contradicts itself or is too large.
    #[error("the problem cannot be solved: {0}")]
    Problem(String),
    /// The allocator trapped, timed out or returned an error.
    #[error("the allocator {name} failed: {cause}")]
    Failed {
        /// The allocator's source.
        name: String,
        /// How it failed.
        cause: String,
    },
    /// The allocator's plan cannot be carried out.
    #[error("the plan of the allocator {name} is refused: {cause}")]
    Refused {
        /// The allocator's source.
        name: String,
        /// The first fault.
        cause: String,
    },
}

impl Allocator {
    /// Wraps a running plugin that implements the allocator interface.
    pub fn new(plugin: Plugin) -> Self {
        Self { plugin }
    }

    /// Its source: `builtin:NAME` or a path.
    pub fn name(&self) -> &str {
        &self.plugin.setup().name
    }

    /// The hash of its component, in hex.
    pub fn sha256(&self) -> &str {
        self.plugin.component().sha256()
    }

    /// Checks the problem, asks for a plan, and checks that.
    pub async fn solve(&self, problem: Arc<Problem>) -> Result<Allocation, AllocationError> {
        let name = || self.name().to_owned();
        let failed = |cause: String| AllocationError::Failed { name: name(), cause: printable(&cause) };
        let lanes = problem::check(&problem).map_err(AllocationError::Problem)?;
        capacity::check_problem(&problem).map_err(AllocationError::Problem)?;
        let plan = self.plugin.allocate(Arc::clone(&problem)).await.map_err(|it| failed(it.to_string()))?;
        let checked = tokio::task::spawn_blocking(move || {
            let plan = plan::check(&problem, &lanes, plan)?;
            capacity::check_plan(&problem, &plan)?;
            Ok(Allocation { is_optimal: optimality::is_optimal(&problem, &lanes, &plan.shipments), plan })
        });
        let checked = checked.await.map_err(|error| failed(error.to_string()))?;
        checked.map_err(|cause| AllocationError::Refused { name: name(), cause })
    }
}

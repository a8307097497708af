//! Decides what is true: guards reports, merges their claims, asks the tools and scores each candidate.

mod candidate;
mod copies;
mod credibility;
mod figures;
mod guard;
mod inquiry;
mod merge;
mod officer;
mod overlap;
mod revisions;
mod severity;
#[cfg(test)]
mod tests;
mod verdict;
mod verify;

use wardpost_control::Gateway;
use wardpost_model::config::Crisis;
use wardpost_proxy::LocalAgent;

pub use credibility::Credibility;
pub use guard::{Screened, Unguarded};

use crate::{Claim, Extractor, Override, Report};

/// The agent `crisis-planner`. It reaches reports and tools only through the gateway.
pub struct Planner {
    agent: LocalAgent,
    tools: Crisis,
}

/// What [`Planner::verify`] needs besides the reports.
pub struct VerifyInputs<'a> {
    /// The extractor that reads search results.
    pub extractor: &'a Extractor,
    /// The credibility of each publisher.
    pub credibility: &'a Credibility,
    /// The officer's overrides.
    pub overrides: &'a [Override],
}

impl Planner {
    /// `gateway` must have been started for [`wardpost_generation::Purpose::Crisis`].
    pub fn new(gateway: &Gateway) -> Self {
        let tools = gateway.generation().config().crisis.clone();
        Self { agent: LocalAgent::new(gateway.clone(), Crisis::AGENT), tools }
    }
}

/// A report with one of its claims.
#[derive(Clone, Copy)]
struct Statement<'a> {
    report: &'a Report,
    claim: &'a Claim,
}

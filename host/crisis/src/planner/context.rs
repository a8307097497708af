//! The planner and its inputs, which the steps of verification share.

use wardpost_model::config::Crisis;

use super::client::ToolClient;
use super::credibility::Credibility;
use crate::{Claim, Extractor, Override, Report};

/// The agent `crisis-planner`. It reaches reports and tools only through the gateway.
pub struct Planner<C> {
    pub(super) client: C,
    pub(super) tools: Crisis,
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

impl<C: ToolClient> Planner<C> {
    /// Creates a planner that calls the search and registry tools named in `tools` through `client`.
    pub fn new(client: C, tools: Crisis) -> Self {
        Self { client, tools }
    }
}

/// A report with one of its claims.
#[derive(Clone, Copy)]
pub(super) struct Statement<'a> {
    pub(super) report: &'a Report,
    pub(super) claim: &'a Claim,
}

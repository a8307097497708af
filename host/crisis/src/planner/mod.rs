//! Decides what is true: guards reports, merges their claims, asks the tools and scores each candidate.

mod candidate;
mod client;
mod context;
mod copies;
mod credibility;
mod figures;
mod forecast;
mod guard;
mod increments;
mod inquiry;
mod merge;
#[cfg(test)]
mod merge_tests;
mod officer;
#[cfg(test)]
mod officer_tests;
mod official;
mod overlap;
mod placeless;
mod relocation;
mod revisions;
mod severity;
#[cfg(test)]
mod tests;
mod updates;
mod verdict;
mod verify;

pub use client::{Guarded, ToolClient};
pub use context::{Planner, VerifyInputs};
pub use credibility::Credibility;
pub use guard::{Screened, Unguarded};

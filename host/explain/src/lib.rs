//! Says what a call would get and why, without making it.
//!
//! An [`Explainer`] answers three questions: about a call that is described, about one that was recorded, and about all
//! that an agent can reach. It reads the store and may list a server's tools, and changes nothing.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod allow_rule;
mod call;
mod catalog;
mod changes;
mod document;
mod error;
mod explainer;
mod proposals;
mod reach;
mod recorded;
mod report;
mod rules;
mod scenario;

pub use call::Question;
pub use error::ExplainError;
pub use explainer::Explainer;
pub use reach::{Reach, ReachableTool, ReachableUpstream, StoppingRule};
pub use report::{Change, Explanation, GrantEntry, Obstacle, PluginReport, Prospect, Step};

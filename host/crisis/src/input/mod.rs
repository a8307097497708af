//! The files that the planner reads.

mod credibility;
mod feed;
mod json;
mod overrides;
mod places;
mod report_fields;
mod reports;
#[cfg(test)]
mod tests;
mod time;

pub use credibility::credibility;
pub use overrides::overrides;
pub use places::places;
pub use reports::reports;

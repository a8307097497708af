//! The files that the planner reads.

mod credibility;
mod feed;
mod json;
mod places;
mod report_fields;
mod reports;
mod rulings;
#[cfg(test)]
mod tests;
mod when;

pub use credibility::credibility;
pub use places::places;
pub use reports::reports;
pub use rulings::rulings;

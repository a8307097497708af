//! The files that the planner reads.

mod answers;
mod as_written;
mod credibility;
#[cfg(test)]
mod export_tests;
mod feed;
mod head_counts;
mod json;
mod location;
mod override_place;
#[cfg(test)]
mod override_tests;
mod override_words;
mod overrides;
mod places;
mod position;
mod report_fields;
mod report_text;
mod reports;
#[cfg(test)]
mod tests;

pub(crate) use as_written::AsWritten;
pub use credibility::credibility;
pub use overrides::{override_files, overrides};
pub use places::places;
pub use reports::reports;

//! Lets redacted text survive a round trip: what a read of a file hides, a write of that file puts back.
//!
//! It takes text and gives text. Its callers read the file and ask the guards.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod edit;
mod error;
mod file_call;
mod file_name;
mod markers;
mod masked;
mod output_schema;
mod pairing;
mod reply_mask;
#[cfg(test)]
mod tests;
mod write;

pub use edit::{Edit, apply_edits};
pub use error::WriteError;
pub use file_call::{Change, FileCall, is_search};
pub use file_name::{FileName, reader_rank};
pub use markers::{MarkerKind, STAND_IN_HOST, has_marker, markers_in};
pub use masked::{Masked, Span};
pub use output_schema::fit_output;
pub use reply_mask::ReplyMask;
pub use write::{overwrite, stand_ins};

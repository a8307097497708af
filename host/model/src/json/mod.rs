//! JSON that is checked once, read in place and edited without disturbing its other bytes.
//!
//! A gateway must send on what it judged. A tree of values would lose key order, the spelling of numbers and
//! duplicate keys, so [`Json`] keeps the text and an index into it.

mod canonical;
mod document;
mod edit;
mod index;
mod limits;
mod node;
mod string;

pub use document::{Guard, Json};
pub use edit::Edit;
pub use limits::{JsonError, Limits};
pub use node::{Kind, Node, Position};
pub(crate) use string::decode_into;
pub use string::quote;

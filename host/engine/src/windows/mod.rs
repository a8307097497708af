//! Keeps the windows of a coding agent apart, although all of them act as one agent.
//!
//! A window's hooks have one run for each session, and its `wrap` processes share another. A label is stored only in
//! the run that earned it, and a call is judged with the labels of every run that may belong to its window.

mod process;
mod runs;
mod window;

pub(crate) use runs::{load_run, share_labels};
pub use window::Window;

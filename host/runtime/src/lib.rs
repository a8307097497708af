//! Loads, limits and pools Wardpost's WebAssembly plugins. No other host crate knows the WIT.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod answers;
mod bindings;
mod bundled;
mod cache;
mod component;
mod deadline;
mod diagnostics;
mod engine;
mod error;
mod imports;
mod instance;
mod links;
mod lock_file;
mod plugin;
mod pool;
mod sandbox;

pub use bundled::{builtin, builtin_names};
pub use component::{Component, Interface};
pub use diagnostics::{Diagnostics, RuleScope};
pub use engine::Runtime;
pub use error::{Failure, LoadError};
pub use imports::{Counters, Subject, Window};
pub use instance::{DataFile, Ready, Setup};
pub use links::{Followed, Links};
pub use plugin::Plugin;

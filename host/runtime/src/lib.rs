//! Loads, limits and pools Wardpost's WebAssembly plugins. No other host crate knows the WIT.
//!
//! A [`Runtime`] compiles a [`Component`], and a component with its [`Setup`] is a [`Plugin`]. Each method of a plugin
//! leases an instance from the plugin's pool, calls one export under a time limit, and validates the answer.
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
mod entries;
mod error;
mod hooks;
mod imports;
mod instance;
mod links;
mod lock_file;
mod log;
mod packed;
mod plugin;
mod pool;
mod runtime;
mod sandbox;
mod setup;
mod subject;
mod thread_index;

pub use bundled::{builtin, builtin_names};
pub use component::{Component, Interface};
pub use diagnostics::{Diagnostics, RuleScope};
pub use entries::plugin_entries;
pub use error::{Failure, LoadError};
pub use links::{LinkCache, LinkResolver, Resolution};
pub use plugin::Plugin;
pub use runtime::Runtime;
pub use setup::{DataFile, Ready, Setup};
pub use subject::{Charge, Counters, Subject, Window};

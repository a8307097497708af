//! Loads a configuration and all that it names into one immutable [`Generation`], or refuses it whole.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod allocator;
mod announcement;
mod authenticator;
mod commands;
mod delegation;
mod error;
mod folders;
mod generation;
mod inputs;
mod issuer;
mod keyring;
mod lint;
mod listing;
mod loader;
mod options;
mod plugins;
mod remote;
mod upstreams;
mod webhook;

pub use allocator::{AllocatorError, load_allocator};
pub use authenticator::{AdminKey, Authenticator};
pub use commands::check_commands;
pub use error::LoadError;
pub use folders::{cache_folder, state_folder, store_location};
pub use generation::Generation;
pub use inputs::Inputs;
pub use keyring::Keyring;
pub use listing::ListedTool;
pub use loader::{Loader, saved_policy_sha256};
pub use options::{Configuration, Options, Purpose};
pub use upstreams::Upstreams;
pub use webhook::Webhook;

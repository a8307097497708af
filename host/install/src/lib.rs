//! Puts Wardpost into a coding agent's settings, and takes it out again.
//!
//! [`Settings`] reads a client's files and makes a [`Plan`], which is shown and then carried out. Changes are worked out
//! on plain JSON values, and `document` writes them into a file's own text. A receipt for each file says how to undo them.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod client;
mod diff;
mod document;
mod error;
mod hooks;
mod installed;
mod invocation;
mod launcher;
mod mask;
mod plan;
mod receipt;
mod remote;
mod server_list;
mod settings;
mod stdio;
mod transaction;
mod undo;

pub use client::{Client, Scope};
pub use error::InstallError;
pub use installed::{InstalledFile, installed_files};
pub use launcher::Launcher;
pub use mask::{MASK, is_secret_name, mask_text, secret_arguments};
pub use plan::{Note, Plan};
pub use remote::Probes;
pub use settings::Settings;

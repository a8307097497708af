//! Lines for the gateway's log, under the plugin's name. Natively they go to stderr.
//!
//! The host cuts long lines and drops a flood. A panic's message is logged as an error.

use std::fmt::Display;

#[cfg(target_arch = "wasm32")]
use crate::component::bindings::wardpost::plugin::log::{Level, write};

#[cfg(not(target_arch = "wasm32"))]
#[derive(Debug)]
enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

#[cfg(not(target_arch = "wasm32"))]
fn write(level: Level, message: &str) {
    eprintln!("{level:?}: {message}");
}

/// Logs what only the plugin's author needs.
pub fn debug(message: impl Display) {
    write(Level::Debug, &message.to_string());
}

/// Logs an ordinary event.
pub fn info(message: impl Display) {
    write(Level::Info, &message.to_string());
}

/// Logs something that the operator should look at.
pub fn warn(message: impl Display) {
    write(Level::Warn, &message.to_string());
}

/// Logs a failure.
pub fn error(message: impl Display) {
    write(Level::Error, &message.to_string());
}

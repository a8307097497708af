//! A plugin that misbehaves, or is no plugin at all, costs only its own call.

mod failures;
pub(crate) mod faulty_plugin;
mod loading;
mod options;
mod secrets;
mod wasi;

//! A plugin that misbehaves, or is no plugin at all, costs only its own call.

mod failures;
mod loading;
pub(crate) mod misfit;
mod options;
mod secrets;
mod wasi;

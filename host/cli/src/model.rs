//! The optional language model of a command.

use std::env::{self, VarError};

use wardpost_chat::{Limits, Model};

use crate::failure::Failure;

/// Holds the key of the model's endpoint. A flag would show in the list of processes.
pub(crate) const MODEL_KEY: &str = "WARDPOST_MODEL_KEY";

/// The model called `name` at `url`, with the key from the environment.
pub(crate) fn named(name: &str, url: &str) -> Result<Model, Failure> {
    let key = match env::var(MODEL_KEY) {
        Err(VarError::NotUnicode(_)) => return Err(Failure::input(format!("{MODEL_KEY} is not UTF-8"))),
        key => key.ok(),
    };
    Model::new(url, name, key, Limits::default()).map_err(Failure::input)
}

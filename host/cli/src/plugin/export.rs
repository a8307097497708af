//! `wardpost plugin export`: writes a bundled component to a file.

use std::path::PathBuf;

use super::source;
use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The plugin, as a configuration names it
    #[arg(value_name = "builtin:NAME")]
    source: String,
    /// The file to write; an existing one is replaced in one step
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Failure> {
    output::write(&arguments.output, source::bundled(&arguments.source)?)
}

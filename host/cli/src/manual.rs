//! Wardpost described for other programs: completions and man pages, which are made like `--help`, and the schema.

use std::io::{self, Write};
use std::path::Path;

use clap::Command;
use clap_complete::Shell;

use crate::failure::Failure;

/// A test generates it from the types that read the configuration.
const SCHEMA: &str = include_str!("../../../docs/wardpost.schema.json");

pub(crate) fn schema() -> Result<(), Failure> {
    io::stdout().write_all(SCHEMA.as_bytes()).map_err(Failure::output)
}

pub(crate) fn completions(mut command: Command, shell: Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "wardpost", &mut script);
    io::stdout().write_all(&script).map_err(Failure::output)
}

pub(crate) fn pages(command: Command, folder: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command, folder))
        .map_err(|error| Failure::job(format!("cannot write to {}: {error}", folder.display())))
}

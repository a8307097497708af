//! `wardpost plugin`: works with plugin components.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use wardpost_model::sha256_hex;
use wardpost_runtime::{builtin, builtin_names};

use crate::Failure;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write a bundled plugin's component to a file
    Export {
        /// The plugin, as a configuration names it
        #[arg(value_name = "builtin:NAME")]
        source: String,
        /// The file to write; an existing one is replaced in one step
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

pub(crate) fn run(command: &Command) -> Result<(), Failure> {
    let Command::Export { source, output } = command;
    let component = source.strip_prefix("builtin:").and_then(builtin).ok_or_else(|| {
        let bundled: Vec<String> = builtin_names().map(|name| format!("builtin:{name}")).collect();
        Failure::input(format!("`{source}` is not a bundled plugin; they are {}", bundled.join(", ")))
    })?;
    if output.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(Failure::input(format!("{} is not a regular file; name one after -o", output.display())));
    }
    replace(output, component)
        .map_err(|error| Failure::job(format!("cannot write {}: {error}", output.display())))?;
    tracing::info!("wrote {}, whose sha256 is {}", output.display(), sha256_hex(component));
    Ok(())
}

/// A gateway that watches `path` never sees half of a component.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(folder)?;
    draft.write_all(bytes)?;
    draft.persist(path)?;
    Ok(())
}

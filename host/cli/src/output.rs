//! Writes a command's output: lines on stdout, and the file named after `-o`.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use wardpost_model::{printable, sha256_hex};

use crate::failure::Failure;

/// Prints one line with its control characters escaped, since it may quote a component or a file.
pub(crate) fn print_line(line: &str) -> Result<(), Failure> {
    writeln!(io::stdout(), "{}", printable(line)).map_err(Failure::output)
}

/// Refuses to replace a folder, a device or the like.
pub(crate) fn check(path: &Path) -> Result<(), Failure> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(Failure::input(format!("{} is not a regular file; name one after -o", path.display())));
    }
    Ok(())
}

pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    check(path)?;
    replace(path, contents)
        .map_err(|error| Failure::job(format!("cannot write {}: {error}", path.display())))?;
    tracing::info!("wrote {}, whose sha256 is {}", path.display(), sha256_hex(contents));
    Ok(())
}

/// Replaces the file in one step, so that whoever watches `path` never sees half of it.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

//! Random keys that are kept in files of the state folder.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

/// The 64 hexadecimal digits in `path`, which is made if it is missing. Processes that start together all get
/// the same ones.
pub fn load_or_create_key(path: &Path) -> io::Result<String> {
    if let Some(folder) = path.parent().filter(|_| !path.exists()) {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(io::Error::other)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", hex::encode(secret))?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => return Err(lost.error),
            _ => {}
        }
    }
    let key = fs::read_to_string(path)?;
    if key.trim().is_empty() {
        return Err(io::Error::other("the file is empty; delete it to get a new key"));
    }
    Ok(key)
}

//! Writes the table that embeds the SDK and the WIT, which `wardpost plugin new` copies into each project.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each folder of ours, and its place in a project. The SDK finds the WIT at `../../wit` in both.
const FOLDERS: [(&str, &str); 2] = [("plugins/sdk/src", "sdk/crates/wardpost-sdk/src"), ("wit", "sdk/wit")];

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let mut rows = Vec::new();
    for (ours, theirs) in FOLDERS {
        println!("cargo::rerun-if-changed=../../{ours}");
        list(&root.join(ours), Path::new(theirs), &mut rows)?;
    }
    rows.sort();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("sdk.rs"), format!("&[{}]", rows.join(",")))?)
}

fn list(ours: &Path, theirs: &Path, rows: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(ours)? {
        let entry = entry?;
        let (ours, theirs) = (entry.path(), theirs.join(entry.file_name()));
        if ours.is_dir() {
            list(&ours, &theirs, rows)?;
        } else if ours.extension().is_some_and(|extension| extension == "rs" || extension == "wit") {
            rows.push(format!("({theirs:?}, include_str!({ours:?}))"));
        }
    }
    Ok(())
}

//! Finds the source files of a project, which `plugin build --watch` watches.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Cargo leaves one of these in a target folder, whatever that is called.
const TARGET_MARKS: [&str; 2] = ["CACHEDIR.TAG", ".rustc_info.json"];

/// Lists the sources under `project`, apart from hidden files and build output.
pub(super) fn sources(project: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![project.to_owned()]);
    // A link may lead back to a folder above it.
    let mut visited = HashSet::new();
    while let Some(folder) = folders.pop() {
        if !folder.canonicalize().is_ok_and(|real| visited.insert(real)) {
            continue;
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let path = entry.path();
            if !path.is_dir() {
                files.push(path);
            } else if !TARGET_MARKS.iter().any(|mark| path.join(mark).exists()) {
                folders.push(path);
            }
        }
    }
    files.retain(|path| path.strip_prefix(project).is_ok_and(is_source));
    files
}

/// Whether a path within a project looks like a source. A log or a gateway's state there must not start builds.
fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    (path.starts_with("src") && extension != "wasm")
        || path.ends_with("Cargo.toml")
        || extension == "rs"
        || extension == "wit"
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;

    #[test]
    fn sources_start_a_build_and_outputs_do_not() {
        let project = tempfile::tempdir().unwrap();
        let sources = ["src/lib.rs", "src/words.txt", "Cargo.toml", "build.rs", "sdk/wit/types.wit"];
        let others = ["mine.wasm", "src/mine.wasm", "src/.tmpAb12", "Cargo.lock", "out/build/made.rs", "log"];
        for name in sources.iter().chain(&others).chain(&["out/CACHEDIR.TAG"]) {
            let path = project.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        std::os::unix::fs::symlink(project.path(), project.path().join("src/loop")).unwrap();
        let expected = BTreeSet::from(sources.map(|name| project.path().join(name)));
        assert_eq!(BTreeSet::from_iter(super::sources(project.path())), expected);
    }
}

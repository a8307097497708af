//! Notices when a project's source files change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::watch;
use tokio::time::sleep;
use wardpost_watch::is_open_for_writing;

use crate::Failure;

/// An editor saves in several steps, and a formatter may follow it.
const SETTLE: Duration = Duration::from_millis(100);

/// Cargo leaves one of these in a target folder, whatever that is called.
const TARGET_MARKS: [&str; 2] = ["CACHEDIR.TAG", ".rustc_info.json"];

pub(super) struct Sources {
    /// The sources that have changed since the last wait.
    changed: watch::Sender<BTreeSet<PathBuf>>,
    _watcher: RecommendedWatcher,
}

impl Sources {
    pub(super) fn watch(project: &Path) -> Result<Self, Failure> {
        let changed = watch::Sender::new(BTreeSet::new());
        let start = || -> notify::Result<RecommendedWatcher> {
            let folder = project.canonicalize()?;
            let (ring, root) = (changed.clone(), folder.clone());
            let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
                let Some(event) = event.ok().filter(|event| !event.kind.is_access()) else { return };
                let rescanned = event.need_rescan().then(|| root.clone());
                for path in event.paths.into_iter().filter(|path| is_source(&root, path)).chain(rescanned) {
                    ring.send_modify(|changed| _ = changed.insert(path));
                }
            })?;
            watcher.watch(&folder, RecursiveMode::Recursive)?;
            Ok(watcher)
        };
        let watcher =
            start().map_err(|error| Failure::job(format!("cannot watch {}: {error}", project.display())))?;
        Ok(Self { changed, _watcher: watcher })
    }

    /// Waits until something has changed since the last wait, and the files are closed and have come to rest.
    pub(super) async fn changed(&self) {
        let mut changes = self.changed.subscribe();
        let _ = changes.wait_for(|changed| !changed.is_empty()).await;
        loop {
            sleep(SETTLE).await;
            let is_recent = changes.has_changed().unwrap_or(false);
            if !is_recent && !changes.borrow().iter().any(|path| is_open_for_writing(path)) {
                break;
            }
            changes.mark_unchanged();
        }
        self.changed.send_modify(BTreeSet::clear);
    }
}

/// Only what looks like a source counts: a log or a gateway's state in the project must not start builds.
fn is_source(project: &Path, path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(project) else { return false };
    let extension = inside.extension().unwrap_or_default();
    let looks_so = (inside.starts_with("src") && extension != "wasm")
        || inside.ends_with("Cargo.toml")
        || extension == "rs"
        || extension == "wit";
    let is_target = |folder: &Path| TARGET_MARKS.iter().any(|mark| folder.join(mark).exists());
    looks_so
        && !inside.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
        && !path.ancestors().take_while(|folder| *folder != project).any(is_target)
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn sources_start_a_build_and_outputs_do_not() {
        let project = tempfile::tempdir().unwrap();
        fs::create_dir(project.path().join("out")).unwrap();
        fs::write(project.path().join("out/CACHEDIR.TAG"), "").unwrap();
        let is_source = |path| super::is_source(project.path(), &project.path().join(path));
        for path in ["src/lib.rs", "src/words.txt", "Cargo.toml", "build.rs", "sdk/wit/types.wit"] {
            assert!(is_source(path), "{path}");
        }
        for path in ["mine.wasm", "src/mine.wasm", "src/.tmpAb12", "Cargo.lock", "out/build/made.rs", "log"] {
            assert!(!is_source(path), "{path}");
        }
    }
}

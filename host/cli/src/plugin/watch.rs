//! Notices when a project's source files change.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::Failure;

/// An editor saves in several steps, and a formatter may follow it.
const SETTLE: Duration = Duration::from_millis(100);

/// Cargo leaves one of these in a target folder, whatever that is called.
const TARGET_MARKS: [&str; 2] = ["CACHEDIR.TAG", ".rustc_info.json"];

pub(super) struct Sources {
    change: Arc<Notify>,
    _watcher: RecommendedWatcher,
}

impl Sources {
    pub(super) fn watch(project: &Path) -> Result<Self, Failure> {
        let change = Arc::new(Notify::new());
        let start = || -> notify::Result<RecommendedWatcher> {
            let folder = project.canonicalize()?;
            let (ring, root) = (Arc::clone(&change), folder.clone());
            let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
                let matters = |event: Event| {
                    event.need_rescan()
                        || (!event.kind.is_access() && event.paths.iter().any(|path| is_source(&root, path)))
                };
                if event.is_ok_and(matters) {
                    ring.notify_one();
                }
            })?;
            watcher.watch(&folder, RecursiveMode::Recursive)?;
            Ok(watcher)
        };
        let watcher =
            start().map_err(|error| Failure::job(format!("cannot watch {}: {error}", project.display())))?;
        Ok(Self { change, _watcher: watcher })
    }

    /// Waits until something has changed since the last wait, and the files have come to rest.
    pub(super) async fn changed(&self) {
        self.change.notified().await;
        while timeout(SETTLE, self.change.notified()).await.is_ok() {}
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

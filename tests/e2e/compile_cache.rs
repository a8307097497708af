//! The cache of compiled plugins, when it is damaged or its lock is stuck.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::support::{Project, with_timeout};

/// The smallest plugin at hand, since each test compiles it several times.
const PLUGIN: &[u8] = include_bytes!("../plugins/frozen/frozen-0.1.0.wasm");

/// Loads the plugin with a cache of the project's own, and returns stderr.
async fn load(project: &Project) -> String {
    let mut command = project.command(&["plugin", "inspect", "plugin.wasm"]);
    let output =
        with_timeout("inspect", command.env("XDG_CACHE_HOME", project.path("cache")).output()).await.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// A project whose cache has one entry, and that entry.
async fn warm() -> (Project, PathBuf) {
    let project = Project::new();
    project.write("plugin.wasm", PLUGIN);
    assert_eq!(load(&project).await, "");
    let mut files = fs::read_dir(project.path("cache/wardpost")).unwrap().map(|file| file.unwrap().path());
    (project, files.find(|path| path.extension().unwrap() == "cwasm").unwrap())
}

#[tokio::test]
async fn a_damaged_entry_is_compiled_again_and_a_sound_one_is_not() {
    let (project, entry) = warm().await;
    let (sound, inode) = (fs::read(&entry).unwrap(), entry.metadata().unwrap().ino());
    assert_eq!((load(&project).await, entry.metadata().unwrap().ino()), (String::new(), inode));

    let damages: [fn(&mut Vec<u8>); 4] = [
        |code| code[16 << 10..80 << 10].fill(0),
        |code| code[20_000] ^= 1,
        |code| code.truncate(code.len() / 2),
        Vec::clear,
    ];
    for damage in damages {
        let mut damaged = sound.clone();
        damage(&mut damaged);
        fs::write(&entry, damaged).unwrap();
        assert!(load(&project).await.contains("is damaged"));
        assert!(fs::read(&entry).unwrap() == sound);
    }
}

/// To the others, a suspended process is one that has the lock and does nothing.
#[tokio::test]
async fn a_holder_of_the_lock_that_does_nothing_is_not_waited_for() {
    let (project, entry) = warm().await;
    fs::remove_file(&entry).unwrap();
    let lock = File::open(entry.with_extension("lock")).unwrap();
    lock.lock().unwrap();

    assert!(load(&project).await.contains("seems to be suspended"));
    assert_eq!(load(&project).await, "", "the entry was saved all the same");
}

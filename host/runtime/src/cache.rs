//! An on-disk cache of compiled code, keyed by content hash. Without it everything still works, only slower.
//!
//! An entry is wasmtime's code followed by a checksum, since wasmtime runs whatever it is given.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use wasmtime::component::Component;
use wasmtime::{Config, Engine};

use crate::lock_file::with_lock;

/// An afternoon of `plugin build --watch`, at a few megabytes each.
const KEPT_ENTRIES: usize = 96;

/// Part of every entry's name, so that one with another layout is not taken for a damaged one.
const LAYOUT: &str = "code, crc32";

/// An entry is checked in pieces that stay in the processor's cache.
const READ_BYTES: usize = 64 << 10;

/// The settings that the engine which compiles and the engine which runs must agree on.
pub(crate) fn compiler_config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(None);
    config
}

/// A folder of compiled components.
pub(crate) struct Cache {
    folder: PathBuf,
    /// Changes with wasmtime's version and settings, and with the processor.
    engine_hash: u64,
}

impl Cache {
    pub(crate) fn new(folder: PathBuf, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        (LAYOUT, engine.precompile_compatibility_hash()).hash(&mut hasher);
        Self { folder, engine_hash: hasher.finish() }
    }

    pub(crate) fn compile(&self, engine: &Engine, sha256: &str, bytes: &[u8]) -> wasmtime::Result<Component> {
        let entry = self.folder.join(format!("{sha256}-{:016x}.cwasm", self.engine_hash));
        if let Some(component) = load(engine, &entry) {
            return Ok(component);
        }
        // A failure shows when the entry is saved.
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        // A client starts one `wrap` per server at the same moment; one compiles and the others wait for it.
        with_lock(&entry.with_extension("lock"), || {
            load(engine, &entry).map_or_else(|| self.compile_and_save(engine, &entry, bytes), Ok)
        })
    }

    fn compile_and_save(&self, engine: &Engine, entry: &Path, bytes: &[u8]) -> wasmtime::Result<Component> {
        if matches!(is_intact(entry), Ok(false)) {
            tracing::warn!("{} is damaged, so its plugin is compiled again", entry.display());
        }
        let code = precompile(bytes)?;
        if let Err(error) = self.save(entry, &code) {
            tracing::warn!("cannot keep compiled plugins in {}: {error}", self.folder.display());
        }
        // Code that is mapped from the file is shared between processes.
        #[expect(unsafe_code, reason = "wasmtime cannot check native code")]
        // SAFETY: `code` is what wasmtime has just compiled.
        let component =
            load(engine, entry).map_or_else(|| unsafe { Component::deserialize(engine, &code) }, Ok);
        drop(code);
        mimalloc::collect(true);
        component
    }

    fn save(&self, entry: &Path, code: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&checksum(entry, code)?)?;
        file.as_file().sync_all()?;
        file.persist(entry)?;

        let mut entries: Vec<(SystemTime, PathBuf)> = fs::read_dir(&self.folder)?
            .filter_map(|entry| entry.ok().map(|entry| entry.path()))
            .filter(|path| path.extension().is_some_and(|extension| extension == "cwasm"))
            .filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
            .collect();
        entries.sort();
        for (_, stale) in entries.iter().rev().skip(KEPT_ENTRIES) {
            let _ = fs::remove_file(stale);
            let _ = fs::remove_file(stale.with_extension("lock"));
        }
        Ok(())
    }
}

/// Compiling takes some 200 MB, which stay with the engine and the threads that did it. So it has its own of both.
fn precompile(bytes: &[u8]) -> wasmtime::Result<Vec<u8>> {
    let work = |thread: rayon::ThreadBuilder| {
        thread.run();
        mimalloc::collect(true);
    };
    let compile = || Engine::new(&compiler_config())?.precompile_component(bytes);
    rayon::ThreadPoolBuilder::new().build_scoped(work, |pool| pool.install(compile))?
}

#[expect(unsafe_code, reason = "wasmtime cannot check native code, so it must be code that we wrote")]
fn load(engine: &Engine, entry: &Path) -> Option<Component> {
    if !is_intact(entry).ok()? {
        return None;
    }
    // SAFETY: the entry is as `save` wrote it, and is replaced only whole and by rename, in a folder private to this user.
    unsafe { Component::deserialize_file(engine, entry) }.ok()
}

fn is_intact(entry: &Path) -> io::Result<bool> {
    let (mut file, mut stored) = (File::open(entry)?, [0; 4]);
    // Entries in use are the last to be removed.
    let _ = file.set_modified(SystemTime::now());
    let Some(code_bytes) = file.metadata()?.len().checked_sub(stored.len() as u64) else { return Ok(false) };
    let computed = checksum(entry, (&file).take(code_bytes))?;
    file.read_exact(&mut stored)?;
    Ok(computed == stored)
}

/// It covers the entry's name, so that one plugin's code cannot stand in for another's. A CRC is many times quicker
/// than a hash, and no hash would stop someone who can write the file.
fn checksum(entry: &Path, mut code: impl Read) -> io::Result<[u8; 4]> {
    let (mut crc, mut buffer) = (crc32fast::Hasher::new(), vec![0; READ_BYTES]);
    crc.update(entry.file_name().unwrap_or_default().as_encoded_bytes());
    loop {
        match code.read(&mut buffer)? {
            0 => return Ok(crc.finalize().to_le_bytes()),
            read => crc.update(&buffer[..read]),
        }
    }
}

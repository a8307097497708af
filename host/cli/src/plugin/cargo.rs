//! Has cargo compile a project to a core WebAssembly module.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use tokio::process::Command;

use crate::failure::Failure;

const TARGET: &str = "wasm32-unknown-unknown";

/// Cargo's message about one compiled crate.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// The project's manifest, as cargo will name it.
pub(super) fn manifest(project: &Path) -> Result<PathBuf, Failure> {
    let manifest = project.canonicalize().map(|project| project.join("Cargo.toml"));
    manifest.ok().filter(|manifest| manifest.is_file()).ok_or_else(|| {
        Failure::input(format!(
            "{} has no Cargo.toml; name a plugin's project, or start one with `wardpost plugin new DIR`",
            project.display()
        ))
    })
}

/// Returns the module's path. Cargo's progress and diagnostics go to stderr.
pub(super) async fn build(project: &Path) -> Result<PathBuf, Failure> {
    let manifest = manifest(project)?;
    let cannot_run = |error| {
        Failure::job(format!(
            "cannot run cargo: {error}; install Rust from https://rustup.rs, then run `rustup target add {TARGET}`"
        ))
    };
    // In the project's folder, its own toolchain file and cargo settings count.
    let cargo = Command::new("cargo")
        .current_dir(project)
        .args(["build", "--lib", "--release", "--target", TARGET, "--message-format=json-render-diagnostics"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn();
    let output = cargo.map_err(cannot_run)?.wait_with_output().await.map_err(cannot_run)?;
    if !output.status.success() {
        return Err(Failure::job(if lacks_target(project).await {
            format!("Rust cannot compile to WebAssembly yet; run `rustup target add {TARGET}`")
        } else {
            format!("{} does not compile; cargo says why above", project.display())
        }));
    }
    (output.stdout.split(|&byte| byte == b'\n'))
        .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok())
        .filter(|artifact| artifact.manifest_path == manifest)
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|extension| extension == "wasm"))
        .ok_or_else(|| {
            Failure::input(format!(
                "{} builds no WebAssembly module; it needs `crate-type = [\"cdylib\"]` under [lib]",
                manifest.display()
            ))
        })
}

async fn lacks_target(project: &Path) -> bool {
    let query = ["--print", "target-libdir", "--target", TARGET];
    let output = Command::new("rustc").current_dir(project).args(query).output().await;
    output.is_ok_and(|output| {
        output.status.success() && !Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).is_dir()
    })
}

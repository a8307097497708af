//! The commands that start the pinned peers.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tokio::process::Command;

/// Installs the peers if need be, so that a plain `cargo test` runs these tests too.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let output = std::process::Command::new(checkout().join("scripts/peers")).output().unwrap();
    assert!(output.status.success(), "scripts/peers failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
});

pub(super) fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs Python with the pinned packages and those in `tests/peers` importable.
pub(crate) fn python(module: &str) -> Command {
    let mut command = Command::new(FOLDER.join("bin/python"));
    command.args(["-B", "-m", module]).env("PYTHONPATH", checkout().join("tests/peers"));
    command
}

/// Runs a script of `tests/peers` with the pinned packages importable.
pub(crate) fn node(script: &str) -> Command {
    let mut command = Command::new(FOLDER.join("bin/node"));
    command.arg(checkout().join("tests/peers").join(script)).env("NODE_PATH", FOLDER.join("node_modules"));
    command
}

pub(crate) fn filesystem_server(folder: &Path) -> Vec<String> {
    npm_server("server-filesystem", &text(folder))
}

pub(super) fn everything_server() -> Vec<String> {
    npm_server("server-everything", "stdio")
}

pub(super) fn git_server() -> Vec<String> {
    vec![text(&FOLDER.join("bin/python")), "-m".into(), "mcp_server_git".into()]
}

pub(super) fn fetch_server() -> Vec<String> {
    vec![text(&FOLDER.join("bin/python")), "-m".into(), "mcp_server_fetch".into()]
}

/// Runs a program that one of the pinned npm packages installs.
pub(super) fn npm_program(program: &str, arguments: &[&str]) -> Vec<String> {
    let start = [text(&FOLDER.join("bin/node")), text(&FOLDER.join("node_modules/.bin").join(program))];
    start.into_iter().chain(arguments.iter().map(|&argument| argument.into())).collect()
}

fn npm_server(package: &str, argument: &str) -> Vec<String> {
    let script = FOLDER.join(format!("node_modules/@modelcontextprotocol/{package}/dist/index.js"));
    vec![text(&FOLDER.join("bin/node")), text(&script), argument.into()]
}

pub(super) fn text(path: &Path) -> String {
    path.to_str().unwrap().to_owned()
}

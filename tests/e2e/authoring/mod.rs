//! Writing a plugin as a new user does: outside this checkout, with the binary and cargo.

mod faults;
mod scaffolds;
mod tutorial;

use std::path::Path;
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::Mutex;

use crate::support::{Finished, Project};

/// Only ends a hung test: a cold build compiles the SDK's macros, on a machine that runs the other tests too.
const BUILD_DEADLINE: Duration = Duration::from_secs(900);

/// Held by each test that builds. They share a target folder, where each would undo the others' work.
static BUILDING: Mutex<()> = Mutex::const_new(());

/// `script` as a user's shell would run it in the project, with `wardpost` installed.
fn shell(project: &Project, script: &str) -> Command {
    let wardpost = project.command(&[]);
    let installed = Path::new(wardpost.as_std().get_program()).parent().unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", script])
        .current_dir(project.folder())
        .envs(wardpost.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))))
        .env("PATH", format!("{}:{}", installed.display(), std::env::var("PATH").unwrap()))
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("authoring"))
        .kill_on_drop(true);
    shell
}

async fn run(project: &Project, script: &str) -> Finished {
    let output = tokio::time::timeout(BUILD_DEADLINE, shell(project, script).output()).await;
    let output = output.unwrap_or_else(|_| panic!("gave up waiting for {script}")).unwrap();
    Finished {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn assert_has(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
}

//! Runs the general solvers that the allocators are compared with.

use std::path::Path;
use std::process::Stdio;

use serde::de::DeserializeOwned;
use tokio::process::Command;

/// What `solvers.py` answers for the problem in this file.
pub(super) async fn solve<T: DeserializeOwned>(problem: &Path) -> T {
    let mut command = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/solvers"));
    let output =
        command.arg(problem).stdout(Stdio::piped()).spawn().unwrap().wait_with_output().await.unwrap();
    assert!(output.status.success(), "the native solvers failed");
    serde_json::from_slice(&output.stdout).unwrap()
}

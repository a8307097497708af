//! The configurations that are measured.

use std::net::SocketAddr;

use crate::project::{GUARDS, Project};
use crate::wire::upstream;

/// A project for `serve`, whose upstream is at `upstream`.
pub(super) fn guarded(upstream: SocketAddr) -> Project {
    let project = Project::new();
    project.configure("wardpost.toml", &(upstream::table(upstream) + GUARDS));
    project
}

/// A project for [`wrap`].
pub(super) fn wrapping() -> Project {
    let project = Project::new();
    project.configure("wardpost.toml", GUARDS);
    project
}

/// The command that puts `wardpost wrap` before the benchmark's stdio upstream.
pub(super) fn wrap(project: &Project) -> tokio::process::Command {
    let mut command = project.command(&["wrap", "--config", "wardpost.toml", "--"]);
    command.args(upstream::command());
    command
}

//! Starts a server in a process group that cannot outlive the gateway.

use std::collections::BTreeMap;
use std::io;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use crate::spec::Transport;

/// A script that leads the group and waits on a pipe that only the gateway holds. However the gateway ends, SIGKILL included,
/// the pipe closes and the whole group dies: a parent-death signal would miss the server that `npx` starts.
const WATCHDOG: &str = "trap '' TERM; read -r _; kill -KILL 0";

/// A process group, killed when dropped.
pub(super) struct Group {
    /// Not reaped while this lives, so the group's id cannot pass to a stranger.
    watchdog: Child,
}

impl Group {
    pub(super) fn signal(&self, signal: Signal) {
        if let Some(leader) = self.watchdog.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(leader, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

/// `env` stands in for the transport's own, which has placeholders.
pub(super) fn spawn(transport: &Transport, env: &BTreeMap<String, String>) -> io::Result<(Child, Group)> {
    let Transport::Stdio { command, inherited, folder, .. } = transport else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let naming =
        |program: &str, error: io::Error| io::Error::new(error.kind(), format!("{program:?}: {error}"));

    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", WATCHDOG]).env_clear().process_group(0);
    watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let group = Group { watchdog: watchdog.spawn().map_err(|error| naming("/bin/sh", error))? };

    let mut server = Command::new(program);
    server.env_clear();
    server.envs(inherited.passed().iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    if let Some(folder) = folder {
        // Starting would fail as if the program were missing.
        if !folder.is_dir() {
            let cause = format!("there is no folder {} to run it in", folder.display());
            return Err(io::Error::new(io::ErrorKind::NotFound, cause));
        }
        server.current_dir(folder);
    }
    server.args(arguments).envs(env).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    server.kill_on_drop(true);
    server.process_group(group.watchdog.id().unwrap_or_default().cast_signed());
    Ok((server.spawn().map_err(|error| naming(program, error))?, group))
}

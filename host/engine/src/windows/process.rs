//! Finds the client that started this process, and tells whether another client still runs. It reads Linux's `/proc`,
//! and finds nothing on other systems.

use std::fmt;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use wardpost_model::sha256_hex;

/// These start a command on a client's behalf, perhaps in a pipeline of their own.
const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "dash", "ash", "ksh", "fish"];

/// More than any real chain of processes has.
const MAX_ANCESTORS: usize = 64;

/// Process ids mean something only within one boot and one namespace, which this names.
static SCOPE: LazyLock<Option<u32>> = LazyLock::new(|| {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    u32::from_str_radix(sha256_hex(boot + namespace.to_str()?).get(..8)?, 16).ok()
});

/// One process, told from any other that has had its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Process {
    scope: u32,
    id: u32,
    /// In clock ticks since boot.
    started: u64,
}

/// What `/proc/<id>/stat` says of a process that runs.
struct Status {
    process: Process,
    name: String,
    parent: u32,
}

impl Status {
    fn of(id: u32) -> Option<Self> {
        let text = fs::read(format!("/proc/{id}/stat")).ok()?;
        let text = String::from_utf8_lossy(&text);
        // The name may have spaces and parentheses of its own.
        let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
        let mut fields = rest.split_whitespace();
        fields.next().filter(|state| *state != "Z")?;
        let (parent, started) = (fields.next()?.parse().ok()?, fields.nth(17)?.parse().ok()?);
        Some(Self { process: Process { scope: (*SCOPE)?, id, started }, name: name.into(), parent })
    }

    /// This process, its parent, and so on.
    fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |child| Self::of(child.parent)).take(MAX_ANCESTORS)
    }

    /// Whether it only stands between a client and us: it is a shell, has handed us its own input or output, or has our
    /// command on its command line.
    fn is_launcher(&self) -> bool {
        let id = self.process.id;
        let shares = |descriptor: u8| {
            let ours = stream(std::process::id(), descriptor);
            ours.is_some() && ours == stream(id, descriptor)
        };
        let line = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
        let line = String::from_utf8_lossy(&line).replace('\0', " ");
        let runs_us = line.contains("wardpost wrap") || line.contains("wardpost hook");
        SHELLS.contains(&self.name.as_str()) || shares(0) || shares(1) || runs_us
    }
}

/// The pipe or socket that the process `id` has under `descriptor`.
fn stream(id: u32, descriptor: u8) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{id}/fd/{descriptor}")).ok().filter(|target| target.is_relative())
}

impl Process {
    /// The nearest ancestor that is no launcher. The first process of a system or container is nobody's client.
    pub(super) fn client() -> Option<Self> {
        let mut ancestors = Status::of(std::process::id())?.lineage().skip(1);
        ancestors.find(|it| !it.is_launcher()).map(|it| it.process).filter(|process| process.id != 1)
    }

    fn status(self) -> Option<Status> {
        Status::of(self.id).filter(|status| status.process == self)
    }

    /// Its working folder, if it runs and that can be read.
    pub(super) fn folder(self) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/cwd", self.id)).ok()
    }

    /// Whether it is known to run.
    pub(super) fn is_running(self) -> bool {
        self.status().is_some()
    }

    /// Whether it is known to have ended. Of one on another machine, neither is known.
    pub(super) fn has_ended(self) -> bool {
        Some(self.scope) == *SCOPE && !self.is_running()
    }

    /// Whether it is `other`, or was started by that at any remove.
    pub(super) fn descends_from(self, other: Self) -> bool {
        let mut lineage = self.status().into_iter().flat_map(Status::lineage);
        self == other || lineage.any(|it| it.process == other)
    }

    /// Reads what [`fmt::Display`] wrote.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (scope, rest) = text.split_once('.')?;
        let (id, started) = rest.split_once('.')?;
        Some(Self { scope: scope.parse().ok()?, id: id.parse().ok()?, started: started.parse().ok()? })
    }
}

impl fmt::Display for Process {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(text, "{}.{}.{}", self.scope, self.id, self.started)
    }
}

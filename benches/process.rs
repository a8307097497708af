//! Reads a process's use of resources from `/proc`.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Child;

/// The unit of the times in `/proc`, on every Linux.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Process(u32);

impl Process {
    pub(crate) fn of(child: &Child) -> Self {
        Self(child.id().unwrap())
    }

    /// None once it has ended.
    pub(crate) fn resident_mebibytes(self) -> Option<f64> {
        self.mebibytes("VmRSS:")
    }

    pub(crate) fn peak_mebibytes(self) -> Option<f64> {
        self.mebibytes("VmHWM:")
    }

    fn mebibytes(self, name: &str) -> Option<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).ok()?;
        Some(field(&status, name)? / 1024.0)
    }

    /// How many system calls of the `read` family it has made, and how many of the `write` family.
    pub(crate) fn reads_and_writes(self) -> [f64; 2] {
        let io = fs::read_to_string(format!("/proc/{}/io", self.0)).unwrap();
        ["syscr:", "syscw:"].map(|name| field(&io, name).unwrap())
    }

    /// Its context switches, voluntary or not, over all the threads that it has now.
    pub(crate) fn context_switches(self) -> f64 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0)).unwrap().flatten();
        let statuses = threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
        let kinds = ["voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"];
        statuses.flat_map(|status| kinds.map(|name| field(&status, name).unwrap())).sum()
    }

    /// Its CPU time in user mode and in the kernel, over all its threads.
    pub(crate) fn cpu_time(self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).unwrap();
        let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
        TICK * fields.skip(11).take(2).map(|ticks| ticks.parse::<u32>().unwrap()).sum()
    }

    pub(crate) fn descriptors(self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.0)).unwrap().count()
    }

    pub(crate) fn children(self) -> Vec<Self> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten().flatten();
        let lists: String =
            threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
        lists.split_whitespace().map(|child| Self(child.parse().unwrap())).collect()
    }

    pub(crate) fn kill(self) {
        kill_process(Pid::from_raw(self.0.cast_signed()).unwrap(), Signal::KILL).unwrap();
    }
}

/// The number on the line of `text` that starts with `name`.
fn field(text: &str, name: &str) -> Option<f64> {
    let line = text.lines().find_map(|line| line.strip_prefix(name))?;
    Some(line.split_whitespace().next().unwrap().parse().unwrap())
}

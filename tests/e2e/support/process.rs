//! A running child whose stderr lines are events. Dropping it kills it.

use std::process::{ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::{EventLog, with_timeout};

pub(crate) struct Process {
    pub(crate) child: Child,
    stderr: EventLog<String>,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).split(b'\n');
        let stderr = EventLog::new();
        let event_log = stderr.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_segment().await {
                let line = String::from_utf8_lossy(&line).into_owned();
                eprintln!("stderr: {line:.1500}");
                event_log.push(line);
            }
            event_log.close();
        });
        Self { child, stderr }
    }

    /// Waits for a line of stderr that contains `text`. No line is returned twice.
    pub(crate) async fn says(&self, text: &str) -> String {
        self.stderr.take(&format!("{text:?} on stderr"), |line| line.contains(text)).await
    }

    /// All of stderr so far.
    pub(crate) fn stderr(&self) -> String {
        self.stderr.all().join("\n")
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id().expect("the process has ended")
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.id().try_into().unwrap()).unwrap(), signal).unwrap();
    }

    pub(crate) async fn exit(&mut self) -> ExitStatus {
        with_timeout("the process to exit", self.child.wait()).await.unwrap()
    }
}

//! The outcome of each check, and how they are printed.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use wardpost_model::{abridged, printable};

use super::secrets::Secrets;
use crate::failure::Failure;

/// Room for the last lines of a stack trace.
const STDERR_CHARACTERS: usize = 240;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warning,
    Failed,
}

/// One thing that was tried.
#[derive(Clone, Serialize)]
pub(super) struct Check {
    name: String,
    status: Status,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) fix: Option<String>,
    /// What a server printed before it failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) stderr: Vec<String>,
}

impl Check {
    fn new(status: Status, name: &str, message: impl Display) -> Self {
        Self { name: name.to_owned(), status, message: message.to_string(), fix: None, stderr: Vec::new() }
    }

    pub(super) fn ok(name: &str, message: impl Display) -> Self {
        Self::new(Status::Ok, name, message)
    }

    pub(super) fn warning(name: &str, message: impl Display) -> Self {
        Self::new(Status::Warning, name, message)
    }

    pub(super) fn failed(name: &str, message: impl Display) -> Self {
        Self::new(Status::Failed, name, message)
    }

    pub(super) fn timed_out(name: &str, limit: Duration) -> Self {
        Self::failed(name, format!("timed out after {} seconds", limit.as_secs()))
    }

    pub(super) fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// A line is cut only after it has been searched, because the cut could fall inside a secret.
    pub(super) fn hide(&mut self, secrets: &Secrets) {
        self.message = secrets.hidden_in(&self.message);
        for line in &mut self.stderr {
            *line = abridged(&wardpost_install::mask_text(&secrets.hidden_in(line)), STDERR_CHARACTERS);
        }
    }

    fn line(&self) -> String {
        let status = match self.status {
            Status::Ok => "ok",
            Status::Warning => "warning",
            Status::Failed => "FAILED",
        };
        let mut line = format!("{status:8}{}: {}", self.name, self.message);
        if !self.stderr.is_empty() {
            line += &format!("; it printed: {}", self.stderr.join(" | "));
        }
        line.extend(self.fix.iter().map(|fix| format!("; {fix}")));
        printable(&line)
    }
}

/// Fails if any check did, even if nobody reads the output.
pub(super) fn print(checks: &[Check], as_json: bool) -> Result<(), Failure> {
    let failed = checks.iter().filter(|check| check.status == Status::Failed).count();
    let text = match as_json {
        true => json!({"ok": failed == 0, "checks": checks}).to_string(),
        false => checks.iter().map(Check::line).collect::<Vec<_>>().join("\n"),
    };
    let written = writeln!(io::stdout(), "{text}").map_err(Failure::output);
    if failed > 0 {
        Err(Failure::job(format!("{failed} of {} checks failed", checks.len())))
    } else {
        written
    }
}

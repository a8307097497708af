//! Shows each step of a demo as it ends, or all of them as JSON at the end.

use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use serde_json::json;
use wardpost_model::printable;

use super::fixture::RunningGateway;
use super::name::Demo;
use crate::error::DemoError;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const MARKED: Style = AnsiColor::Yellow.on_default();

/// The label of a refused call, which is shown so that it stands out.
pub(super) const REFUSED: &str = "refused";

/// One step of a demo: a claim, and the observations that confirm or refute it.
#[derive(Serialize)]
pub(super) struct Step {
    /// Its identifier in the JSON report.
    pub(super) name: &'static str,
    pub(super) claim: &'static str,
    /// Whether what was seen bears the claim out.
    pub(super) ok: bool,
    pub(super) seen: Vec<Observation>,
}

#[derive(Serialize)]
pub(super) struct Observation {
    label: &'static str,
    text: String,
}

pub(super) fn observation(label: &'static str, text: impl ToString) -> Observation {
    Observation { label, text: text.to_string() }
}

#[derive(Serialize)]
struct DemoReport {
    name: Demo,
    steps: Vec<Step>,
}

/// Collects the steps of the demos and prints them.
pub(super) struct Report {
    json: bool,
    colour: bool,
    demos: Vec<DemoReport>,
    running: Vec<RunningGateway>,
}

impl Report {
    pub(super) fn new(json: bool) -> Self {
        let colour =
            io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
        Self { json, colour, demos: Vec::new(), running: Vec::new() }
    }

    pub(super) fn begin(&mut self, name: Demo) {
        self.demos.push(DemoReport { name, steps: Vec::new() });
    }

    pub(super) fn introduce(&self, title: &str, diagram: &str) -> Result<(), DemoError> {
        self.print(&format!("\n{}\n{}", self.paint(BOLD, title), self.paint(DIM, diagram)))
    }

    pub(super) fn step(&mut self, step: Step) -> Result<(), DemoError> {
        self.show(step.claim, step)
    }

    /// Reports a step with its name in the heading.
    pub(super) fn scenario(&mut self, step: Step) -> Result<(), DemoError> {
        self.show(&format!("{}  {}", step.name, step.claim), step)
    }

    fn show(&mut self, heading: &str, step: Step) -> Result<(), DemoError> {
        let mark = if step.ok { self.paint(GOOD, "✓") } else { self.paint(BAD, "✗ NOT AS EXPECTED:") };
        self.print(&format!("\n{mark} {}", self.paint(BOLD, heading)))?;
        step.seen.iter().try_for_each(|Observation { label, text }| self.detail(label, text))?;
        if let Some(demo) = self.demos.last_mut() {
            demo.steps.push(step);
        }
        Ok(())
    }

    pub(super) fn left_running(&mut self, gateways: &[RunningGateway]) {
        self.running.extend_from_slice(gateways);
    }

    /// Fails unless every step was as expected.
    pub(super) fn finish(self) -> Result<(), DemoError> {
        let steps = self.demos.iter().flat_map(|demo| &demo.steps);
        let failed: Vec<_> = steps.filter(|step| !step.ok).map(|step| step.name).collect();
        if self.json {
            let report = json!({"ok": failed.is_empty(), "demos": self.demos, "running": self.running});
            writeln!(io::stdout(), "{report}").map_err(DemoError::Output)?;
        }
        if !failed.is_empty() {
            return Err(DemoError::failed(format!("not as expected: {}", failed.join(", "))));
        }
        if self.running.is_empty() {
            let next = self.paint(BOLD, "wardpost wrap -- <its command>");
            return self.print(&format!("\nAll as expected. To guard an MCP server of your own: {next}"));
        }
        self.print("\nAll as expected. Running until Ctrl-C; edit the policy and it takes effect at once.")?;
        for gateways in self.running.chunk_by(|one, next| one.config == next.config) {
            self.print("")?;
            for RunningGateway { agent, url, agent_key, .. } in gateways {
                self.detail("agent", &format!("{agent} at {url}\nAuthorization: Bearer {agent_key}"))?;
            }
            let config = &gateways[0].config;
            self.detail("dashboard", gateways[0].dashboard.as_deref().unwrap_or_default())?;
            self.detail("policy", &config.to_string_lossy())?;
            self.detail("log", &format!("wardpost audit list --config {}", config.display()))?;
            self.detail("data", &config.with_file_name("").to_string_lossy())?;
        }
        Ok(())
    }

    fn detail(&self, mut label: &str, text: &str) -> Result<(), DemoError> {
        let refused = label == REFUSED;
        for line in text.lines() {
            let marked = refused || line.contains(wardpost_model::REDACTION_MARKER);
            let style = if marked { MARKED } else { Style::new() };
            let label = self.paint(DIM, &format!("{:10}", std::mem::take(&mut label)));
            self.print(&format!("    {label} {}", self.paint(style, &printable(line))))?;
        }
        Ok(())
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    fn print(&self, text: &str) -> Result<(), DemoError> {
        if self.json { Ok(()) } else { writeln!(io::stdout(), "{text}").map_err(DemoError::Output) }
    }
}

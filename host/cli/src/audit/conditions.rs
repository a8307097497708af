//! The flags that select records.

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::config::ToolGlob;
use wardpost_store::Filter;

use crate::time::parse_time;

#[derive(clap::Args)]
#[command(next_help_heading = "Conditions")]
pub(super) struct Conditions {
    /// Called by this agent
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Called by this person, or by an agent for them
    #[arg(long, value_name = "SUB_OR_NAME")]
    person: Option<String>,
    /// Of a tool that matches, such as 'fs__*'
    #[arg(long, value_name = "GLOB", value_parser = |text: &str| ToolGlob::try_from(text.to_owned()))]
    tool: Option<ToolGlob>,
    /// Of this kind
    #[arg(long, value_parser = ["call", "result", "reload", "admin", "plan"])]
    kind: Option<String>,
    /// With this verdict
    #[arg(long, value_parser = ["allow", "hold", "deny"])]
    verdict: Option<String>,
    /// Held or denied for this reason, such as not_granted
    #[arg(long)]
    reason: Option<String>,
    /// Held or denied by this plugin
    #[arg(long, value_name = "NAME")]
    plugin: Option<String>,
    /// Of this call and its result
    #[arg(long, value_name = "ID")]
    call: Option<Uuid>,
    /// In which a plugin in shadow mode disagreed with those that enforce
    #[arg(long)]
    disagreed: bool,
    /// At or after this time: 2h (ago), 2026-03-01, '2026-03-01 14:30' (local) or 2026-03-01T14:30:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// Only the newest N of those
    #[arg(long, value_name = "N")]
    last: Option<usize>,
}

impl From<Conditions> for Filter {
    fn from(conditions: Conditions) -> Self {
        let Conditions {
            agent,
            person,
            tool,
            kind,
            verdict,
            reason,
            plugin,
            call,
            disagreed,
            since,
            until,
            last,
        } = conditions;
        Self { agent, person, tool, kind, verdict, reason, plugin, call, disagreed, since, until, last }
    }
}

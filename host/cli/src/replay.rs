//! `wardpost replay`: lists the recorded decisions that another configuration would change.

use std::io::{self, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::json;
use wardpost_generation::{Configuration, Generation, Options, Purpose};
use wardpost_model::{AuditRecord, Decision, Judged, Origin, RecordHeader, printable};
use wardpost_policy::{Replay, Replayed, describe};
use wardpost_store::{AuditLog, Filter};

use crate::audit::unreadable;
use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::time::local;
use crate::time::parse_time;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
    /// The configuration to judge the recorded calls by
    #[arg(long, value_name = "FILE")]
    candidate: PathBuf,
    /// Only calls at or after this time: 2h (ago), 2026-03-01 or 2026-03-01T14:30:00Z
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
struct Tally {
    same: u64,
    changed: u64,
    unjudged: u64,
    results: u64,
    /// Calls of agents that neither configuration has.
    foreign: u64,
}

pub(crate) async fn run(arguments: Arguments) -> Result<(), Failure> {
    let options =
        Options { configuration: Configuration::File(arguments.candidate), purpose: Purpose::Inspect };
    let candidate = Generation::load(options).await?;
    let log = AuditLog::open(&arguments.config.store()?).await?;
    let mut records = log.list(Filter { since: arguments.since, ..Filter::default() }).await?;

    // Configurations share a store by default, so the log may have calls that this one never governed.
    let current = arguments.config.load_if_any()?;
    let is_foreign = |agent: &String| {
        current.as_ref().is_some_and(|current| !current.agents.contains_key(agent))
            && !candidate.config().agents.contains_key(agent)
    };

    let (mut replay, mut tally) = (Replay::new(candidate.policy()), Tally::default());
    while let Some(page) = records.next_page().await? {
        for line in page {
            let AuditRecord { time, event, .. } = match serde_json::from_str(&line) {
                Ok(record) => record,
                Err(error) => {
                    let RecordHeader { kind, .. } = serde_json::from_str(&line).map_err(unreadable)?;
                    if matches!(kind.as_str(), "call" | "result") {
                        tracing::warn!(
                            "a record cannot be judged, because this release cannot read it: {error}"
                        );
                        tally.unjudged += 1;
                    }
                    continue;
                }
            };
            let Some(record) = event.judged() else { continue };
            if is_foreign(&record.agent) {
                tally.foreign += u64::from(record.origin == Origin::Arguments);
                continue;
            }
            let replayed = replay.next(time, record).await;
            let (count, outcome) = match &replayed {
                Replayed::Result => (&mut tally.results, None),
                Replayed::Judged(now) if now.verdict == record.decision.verdict => (&mut tally.same, None),
                Replayed::Judged(now) => (&mut tally.changed, Some(Ok(&**now))),
                Replayed::Unjudged(why) => (&mut tally.unjudged, Some(Err(why.as_str()))),
            };
            *count += 1;
            if let Some(outcome) = outcome {
                let line = if arguments.json {
                    as_json(time, record, outcome)
                } else {
                    as_text(time, record, outcome)
                };
                writeln!(io::stdout(), "{line}").map_err(Failure::output)?;
            }
        }
    }
    let Tally { same, changed, unjudged, results, foreign } = tally;
    tracing::info!("calls: {changed} would change, {same} would not, {unjudged} cannot be judged");
    if results > 0 {
        tracing::info!("results: {results} cannot be judged, because their text is not recorded");
    }
    if foreign > 0 {
        tracing::info!("other calls: {foreign} are left out, because neither configuration has their agent");
    }
    Ok(())
}

fn as_text(time: Timestamp, record: &Judged, outcome: Result<&Decision, &str>) -> String {
    let Decision { verdict, reason, plugin, rule, .. } = &record.decision;
    let was = describe(*verdict, reason.as_deref(), plugin.as_deref(), rule.as_deref());
    let change = match outcome {
        Ok(now) => {
            format!(
                "{was} -> {}",
                describe(now.verdict, now.reason.as_deref(), now.plugin.as_deref(), now.rule.as_deref())
            )
        }
        Err(why) => format!("cannot be judged: {why}"),
    };
    let time = local(time);
    printable(&format!("{time}  {}  {}  {}  {change}", record.call_id, record.agent, record.tool))
}

fn as_json(time: Timestamp, record: &Judged, outcome: Result<&Decision, &str>) -> String {
    let Judged { call_id, agent, tool, decision: Decision { verdict, reason, plugin, rule, .. }, .. } =
        record;
    let candidate = outcome.ok().map(
        |now| json!({ "verdict": now.verdict, "reason": now.reason, "plugin": now.plugin, "rule": now.rule }),
    );
    let recorded = json!({ "verdict": verdict, "reason": reason, "plugin": plugin, "rule": rule });
    json!({
        "call_id": call_id, "time": time, "agent": agent, "tool": tool,
        "recorded": recorded, "candidate": candidate, "unjudged": outcome.err(),
    })
    .to_string()
}

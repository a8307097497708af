//! `wardpost replay`: lists the recorded decisions that another configuration would change.

use std::io::{self, Write};
use std::path::PathBuf;
use std::vec;

use jiff::Timestamp;
use serde_json::json;
use wardpost_generation::{Configuration, Generation, Options, Purpose};
use wardpost_model::{AuditRecord, Decision, Event, Judged, Origin, RecordHeader, printable};
use wardpost_policy::{Policy, Replay, Replayed, describe};
use wardpost_store::{AuditLog, Filter, Records};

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

/// The calls and results in the audit log, oldest first.
pub(crate) struct JudgedRecords {
    records: Records,
    page: vec::IntoIter<String>,
    /// How many this release cannot read, and why not the first.
    unreadable: Option<(u64, serde_json::Error)>,
}

impl JudgedRecords {
    pub(crate) async fn list(log: &AuditLog, filter: Filter) -> Result<Self, Failure> {
        Ok(Self { records: log.list(filter).await?, page: Vec::new().into_iter(), unreadable: None })
    }

    pub(crate) async fn next(&mut self) -> Result<Option<(Timestamp, Box<Judged>)>, Failure> {
        loop {
            let Some(line) = self.page.next() else {
                let Some(page) = self.records.next_page().await? else { return Ok(None) };
                self.page = page.into_iter();
                continue;
            };
            match serde_json::from_str(&line) {
                Ok(AuditRecord { time, event: Event::Call(record) | Event::Result(record), .. }) => {
                    return Ok(Some((time, record)));
                }
                Ok(_) => {}
                Err(error) => {
                    let RecordHeader { kind, .. } = serde_json::from_str(&line).map_err(unreadable)?;
                    if matches!(kind.as_str(), "call" | "result") {
                        self.unreadable.get_or_insert((0, error)).0 += 1;
                    }
                }
            }
        }
    }
}

/// How many records a replay found of each kind.
#[derive(Default)]
pub(crate) struct Tally {
    same: u64,
    changed: u64,
    unjudged: u64,
    results: u64,
    /// Calls that were made under other configurations.
    foreign: u64,
}

impl Tally {
    /// `why_foreign` says why some calls were left out.
    pub(crate) fn log(&self, why_foreign: &str) {
        let Self { same, changed, unjudged, results, foreign } = *self;
        tracing::info!("calls: {changed} would change, {same} would not, {unjudged} cannot be judged");
        if results > 0 {
            tracing::info!("results: {results} cannot be judged, because their text is not recorded");
        }
        if foreign > 0 {
            tracing::info!("other calls: {foreign} are left out, because {why_foreign}");
        }
    }
}

/// The candidate's different decision on a call, or why it cannot judge the call.
pub(crate) type Change<'a> = Result<&'a Decision, &'a str>;

pub(crate) async fn run(arguments: Arguments) -> Result<(), Failure> {
    let options =
        Options { configuration: Configuration::File(arguments.candidate), purpose: Purpose::Inspect };
    let candidate = Generation::load(options).await?;
    let log = AuditLog::open(&arguments.config.store()?).await?;
    let records = JudgedRecords::list(&log, Filter { since: arguments.since, ..Filter::default() }).await?;

    // Configurations share a store by default, so the log may have calls that this one never governed.
    let current = arguments.config.load_if_any()?;
    let is_foreign = |Judged { agent, .. }: &Judged| {
        current.as_ref().is_some_and(|current| !current.has_caller(agent))
            && !candidate.config().has_caller(agent)
    };
    let line = if arguments.json { as_json } else { as_text };
    let tally = replay(candidate.policy(), records, is_foreign, |time, record, change| {
        writeln!(io::stdout(), "{}", line(time, record, change)).map_err(Failure::output)
    });
    tally.await?.log("neither configuration has their agent");
    Ok(())
}

/// Judges `records` again under `candidate`, and reports each call that would change or cannot be judged.
pub(crate) async fn replay(
    candidate: &Policy,
    mut records: JudgedRecords,
    is_foreign: impl Fn(&Judged) -> bool,
    mut report: impl FnMut(Timestamp, &Judged, Change<'_>) -> Result<(), Failure>,
) -> Result<Tally, Failure> {
    let (mut replay, mut tally) = (Replay::new(candidate), Tally::default());
    while let Some((time, record)) = records.next().await? {
        if is_foreign(&record) {
            tally.foreign += u64::from(record.origin == Origin::Arguments);
            continue;
        }
        let replayed = replay.next(time, &record).await;
        let (count, change) = match &replayed {
            Replayed::Result => (&mut tally.results, None),
            Replayed::Judged(now) if now.verdict == record.decision.verdict => (&mut tally.same, None),
            Replayed::Judged(now) => (&mut tally.changed, Some(Ok(&**now))),
            Replayed::Unjudged(why) => (&mut tally.unjudged, Some(Err(why.as_str()))),
        };
        *count += 1;
        change.map_or(Ok(()), |change| report(time, &record, change))?;
    }
    if let Some((count, error)) = records.unreadable {
        tracing::warn!("a record cannot be judged, because this release cannot read it: {error}");
        tally.unjudged += count;
    }
    Ok(tally)
}

pub(crate) fn as_text(time: Timestamp, record: &Judged, outcome: Change<'_>) -> String {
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

fn as_json(time: Timestamp, record: &Judged, outcome: Change<'_>) -> String {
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

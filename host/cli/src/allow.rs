//! `wardpost allow`: gets a person past a false alarm.

use std::io::{self, Write};

use serde_json::value::RawValue;
use uuid::Uuid;
use wardpost_model::{Alarm, AuditRecord, Judged, Origin, Remedy, abridged, visible};
use wardpost_operations::AllowedDecision;
use wardpost_store::{Exception, ExceptionScope, Filter};

use crate::failure::Failure;
use crate::target::{Listing, Target, TargetFlags};
use crate::time::local;

/// How far back in the log the recent alarms are looked for, and how many of them are shown.
const RECENT_RECORDS: usize = 5000;
const RECENT_ALARMS: usize = 10;

/// A few lines of a terminal.
const SHOWN_CHARACTERS: usize = 400;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(["decision_id", "list", "withdraw"]))]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetFlags,
    /// The id that the denial or redaction gave; with none, the latest alarms are shown
    #[arg(value_parser = parse_id)]
    decision_id: Option<Uuid>,
    /// Keep the exception until it is withdrawn
    #[arg(long, requires = "decision_id")]
    always: bool,
    /// Show the exceptions in force
    #[arg(long)]
    list: bool,
    /// End an exception
    #[arg(long, value_name = "DECISION_ID")]
    withdraw: Option<Uuid>,
    /// Print each exception as one line of JSON
    #[arg(long, requires = "action")]
    json: bool,
}

pub(crate) fn parse_id(text: &str) -> Result<Uuid, &'static str> {
    text.parse().map_err(
        |_| "a decision's id is a whole UUID; for a held call's request, use `wardpost approvals approve`",
    )
}

pub(crate) async fn run(arguments: Arguments) -> Result<(), Failure> {
    let Arguments { target, decision_id, always, list, withdraw, json } = arguments;
    let target = Target::open(&target).await?;
    let show = |verb: &str, exception: &Exception, record: Option<&Judged>| match json {
        true => exception.to_line() + "\n",
        false => format!("{verb}{}", describe(exception, record)),
    };
    let text = if let Some(id) = decision_id {
        let AllowedDecision { exception, record } = target.allow(id, always).await?;
        show("allowed ", &exception, Some(&record))
    } else if let Some(id) = withdraw {
        show("withdrew ", &target.withdraw_exception(id).await?, None)
    } else if list {
        let exceptions = target.exceptions().await?;
        if exceptions.is_empty() {
            tracing::info!("no exception is in force in {target}");
        }
        let mut entries = Vec::new();
        for exception in &exceptions {
            let record = if json { None } else { target.find_decision(exception.id).await? };
            entries.push(show("", exception, record.as_deref()));
        }
        entries.join(if json { "" } else { "\n" })
    } else {
        recent_alarms(&target).await?
    };
    io::stdout().write_all(text.as_bytes()).map_err(Failure::output)
}

/// The latest decisions that can be allowed, oldest first.
async fn recent_alarms(target: &Target) -> Result<String, Failure> {
    let filter = Filter { last: Some(RECENT_RECORDS), ..Filter::default() };
    let mut records = match target {
        Target::Local(operator) => Listing::local(operator.store().location(), filter).await?,
        Target::Remote(gateway) => Listing::remote(gateway, filter),
    };
    let mut entries = Vec::new();
    while let Some(page) = records.next_page().await? {
        for AuditRecord { time, event, .. } in page.iter().filter_map(|line| serde_json::from_str(line).ok())
        {
            let Some((record, allowable)) = event.judged().and_then(|it| Some((it, it.allowable.as_ref()?)))
            else {
                continue;
            };
            let mut fields = vec![("time", local(time)), ("alarms", rules(&allowable.alarms))];
            fields.extend(flagged(record).chain([("arguments", shown(record.arguments.as_deref()))]));
            entries.push(entry(record.decision.id, &record.agent, &record.tool, record.origin, &fields));
        }
    }
    match entries.len() {
        0 => tracing::info!("the latest records in {target} have no alarm to allow"),
        _ => tracing::info!("to let one of these through, run `wardpost allow ID` and repeat the call"),
    }
    Ok(entries.split_off(entries.len().saturating_sub(RECENT_ALARMS)).join("\n"))
}

/// Formats an exception for people, with the flagged text of its `record`.
fn describe(exception: &Exception, record: Option<&Judged>) -> String {
    let Exception { id, agent, tool, origin, scope, arguments, alarms, by, created, expires, .. } = exception;
    let calls = match (scope, origin) {
        (ExceptionScope::File, _) => "the same flagged text, when this file is read or changed",
        (_, Origin::Description | Origin::Request) => "the same flagged text from this tool",
        _ => "a call with the same arguments",
    };
    let term = expires.map_or("always".into(), |expires| format!("once, until {}", local(expires)));
    let mut fields = vec![("for", format!("{calls}; {term}")), ("alarms", rules(alarms))];
    fields.extend(record.into_iter().flat_map(flagged));
    fields.extend([
        ("arguments", shown(arguments.as_deref())),
        ("made by", format!("{by}, {}", local(*created))),
    ]);
    entry(*id, agent, tool, *origin, &fields)
}

fn entry(id: Uuid, agent: &str, tool: &str, origin: Origin, fields: &[(&str, String)]) -> String {
    let heading = format!("{id}  {}, {} of {}\n", visible(agent), origin.as_str(), visible(tool));
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    given.fold(heading, |text, (name, value)| {
        text + &format!("  {name:9}  {}\n", abridged(&visible(value), SHOWN_CHARACTERS))
    })
}

/// Each plugin and rule, once.
fn rules(alarms: &[Alarm]) -> String {
    let name = |Alarm { plugin, rule, .. }: &Alarm| {
        rule.as_ref().map_or(plugin.clone(), |rule| format!("{plugin}: {rule}"))
    };
    let mut names: Vec<_> = alarms.iter().map(name).collect();
    names.sort();
    names.dedup();
    names.join(", ")
}

/// The texts that guards stopped, less secrets, which no record has.
fn flagged(record: &Judged) -> impl Iterator<Item = (&'static str, String)> {
    let stopped =
        record.findings.iter().filter(|finding| !finding.shadow && finding.action >= Remedy::Redact);
    let mut texts: Vec<_> = stopped.filter_map(|finding| finding.fragment.clone()).collect();
    texts.sort();
    texts.dedup();
    texts.into_iter().map(|text| ("flagged", text))
}

fn shown(arguments: Option<&RawValue>) -> String {
    arguments.map_or("", RawValue::get).to_owned()
}

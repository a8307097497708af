//! `wardpost approvals`: shows held calls to a person, and takes their answer.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use wardpost_model::visible;
use wardpost_store::{Approval, HeldCall, Hold, Ruling, RulingError, Store};

use crate::config_file::ConfigFile;
use crate::{Failure, user};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the calls that wait for a person, oldest first
    List {
        /// Print one JSON object a line
        #[arg(long)]
        json: bool,
    },
    /// Let a held call run, once
    Approve(Answer),
    /// Refuse a held call
    Deny(Answer),
}

#[derive(clap::Args)]
struct Answer {
    /// The request's id, or enough of its start to tell it from the others
    id: String,
    /// Why, for the audit log; the agent is told the note of a denial
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub(crate) async fn run(Arguments { config, command }: Arguments) -> Result<(), Failure> {
    let store = config.open_store().await?;
    let text = match command {
        Command::List { json } => list(&store, json).await?,
        Command::Approve(answer) => decide(&store, answer, true).await?,
        Command::Deny(answer) => decide(&store, answer, false).await?,
    };
    io::stdout().write_all(text.as_bytes()).map_err(Failure::output)
}

async fn list(store: &Store, json: bool) -> Result<String, Failure> {
    let pending = store.pending_approvals().await?;
    if json {
        return Ok(pending.iter().map(|request| request.to_line() + "\n").collect());
    }
    if pending.is_empty() {
        tracing::info!("no call in {} waits for approval", store.location());
    }
    Ok(pending.iter().map(describe).collect::<Vec<_>>().join("\n"))
}

async fn decide(store: &Store, answer: Answer, approves: bool) -> Result<String, Failure> {
    let decided =
        store.decide_approval(&answer.id, Ruling { approves, by: user::name(), note: answer.note }).await;
    let request = decided.map_err(|error| match error {
        RulingError::Unknown(_) => Failure::input(format!("{error} in {}", store.location())),
        RulingError::Ambiguous(_) | RulingError::LongNote => Failure::input(error),
        RulingError::NotPending { .. } | RulingError::Store(_) => Failure::job(error),
    })?;
    Ok(format!("{} {}", if approves { "approved" } else { "denied" }, describe(&request)))
}

fn describe(Approval { id, expires, call, .. }: &Approval) -> String {
    let HeldCall { agent, tool, operation, arguments, labels, delegated_by, holds, .. } = call;
    let warning = match call.arguments_altered.as_deref() {
        None => "",
        Some("masked") => "secrets are masked here; the tool would get them",
        Some("cut") => {
            "LONG VALUES ARE SHORTENED where it says `cut`, and any secrets are masked; the tool would get everything"
        }
        Some(_) => "THE ARGUMENTS CANNOT BE SHOWN, because a plugin that masks secrets failed",
    };
    let mut fields = vec![("for", delegated_by.join(" → ")), ("labels", labels.join(", "))];
    fields.extend(holds.iter().map(|hold| ("held by", cause(hold))));
    fields.extend([
        ("arguments", arguments.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("warning", warning.to_owned()),
        ("expires", TimeZone::system().to_datetime(*expires).strftime("%F %T").to_string()),
    ]);
    let heading = format!("{id}  {} calls {} ({})\n", visible(agent), visible(tool), operation.as_str());
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    given.fold(heading, |text, (name, value)| text + &format!("  {name:9}  {}\n", visible(value)))
}

fn cause(Hold { plugin, rule, message }: &Hold) -> String {
    [Some(plugin), rule.as_ref(), message.as_ref()]
        .into_iter()
        .flatten()
        .cloned()
        .collect::<Vec<_>>()
        .join(": ")
}

//! `wardpost approvals`: shows held calls to a person, and takes their answer.

use std::io::{self, Write};

use wardpost_engine::shortened_to;
use wardpost_model::Hold;
use wardpost_model::json::{Json, Limits};
use wardpost_model::visible;
use wardpost_store::{Approval, HeldCall};

use crate::failure::Failure;
use crate::target::{Target, TargetFlags};
use crate::time::local;

/// The most that a list shows of one call's arguments: several screens of text.
const LISTED_BYTES: usize = 16 << 10;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetFlags,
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
    /// Show one request, with all that it has of the call's arguments
    Show {
        /// The request's id, or enough of its start to tell it from the others
        id: String,
    },
    /// Let a held call run, once
    Approve(DecisionArguments),
    /// Refuse a held call
    Deny(DecisionArguments),
}

#[derive(clap::Args)]
struct DecisionArguments {
    /// The request's id, or enough of its start to tell it from the others
    id: String,
    /// Why, for the audit log; the agent is told the note of a denial
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub(crate) async fn run(Arguments { target, command }: Arguments) -> Result<(), Failure> {
    let target = Target::open(&target).await?;
    let text = match command {
        Command::List { json } => list(&target, json).await?,
        Command::Show { id } => describe(&target.find_approval(&id).await?, usize::MAX),
        Command::Approve(decision) => decide(&target, decision, true).await?,
        Command::Deny(decision) => decide(&target, decision, false).await?,
    };
    io::stdout().write_all(text.as_bytes()).map_err(Failure::output)
}

async fn list(target: &Target, json: bool) -> Result<String, Failure> {
    let pending = target.pending_approvals().await?;
    if json {
        return Ok(pending.iter().map(|request| request.to_line() + "\n").collect());
    }
    if pending.is_empty() {
        tracing::info!("no call in {target} waits for approval");
    }
    Ok(pending.iter().map(|request| describe(request, LISTED_BYTES)).collect::<Vec<_>>().join("\n"))
}

async fn decide(target: &Target, decision: DecisionArguments, approves: bool) -> Result<String, Failure> {
    let request = target.decide_approval(&decision.id, approves, decision.note).await?;
    Ok(format!("{} {}", if approves { "approved" } else { "denied" }, describe(&request, LISTED_BYTES)))
}

/// Formats a request for people. Arguments of more than `max_bytes` bytes are shortened.
fn describe(Approval { id, expires, call, .. }: &Approval, max_bytes: usize) -> String {
    let HeldCall { agent, tool, operation, arguments, labels, delegated_by, holds, .. } = call;
    let warning = match call.arguments_altered.as_deref() {
        None => "",
        Some("masked") => "secrets are masked here; the tool would get them",
        Some("cut") => {
            "LONG VALUES ARE SHORTENED where it says `cut`, and any secrets are masked; the tool would get everything"
        }
        Some(_) => "THE ARGUMENTS CANNOT BE SHOWN, because a plugin that masks secrets failed",
    };
    let arguments = arguments.as_ref().map_or("", |arguments| arguments.get());
    let short =
        Json::parse(arguments, Limits::NONE).ok().and_then(|json| shortened_to(json.root(), max_bytes));
    let unseen = short.as_ref().map(|_| {
        let bytes = arguments.len();
        format!("THIS IS ONLY A PART of {bytes} bytes; to read the rest, run `wardpost approvals show {id}`")
    });
    let person = call.person.as_ref().map(ToString::to_string).unwrap_or_default();
    let mut fields =
        vec![("person", person), ("for", delegated_by.join(" → ")), ("labels", labels.join(", "))];
    fields.extend(holds.iter().map(|hold| ("held by", cause(hold))));
    fields.extend([
        ("arguments", short.unwrap_or_else(|| arguments.to_owned())),
        ("warning", unseen.unwrap_or_default()),
        ("warning", warning.to_owned()),
        ("expires", local(*expires)),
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

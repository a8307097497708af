//! `wardpost credential`: sets, grants, lists and revokes the secrets that the gateway fills in.

use std::io::{self, IsTerminal, Read, Write};

use jiff::{Span, Timestamp, ZonedDateTime};
use serde_json::json;
use wardpost_model::config::ToolGlob;
use wardpost_model::credentials::{Grant, VALUE_BYTES, check_id, check_value};
use wardpost_model::printable;
use wardpost_operations::{CheckedGrant, NewValue};
use wardpost_store::{CredentialMetadata, Expiry, Store};

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::time::local;
use crate::time::parse_time;

/// A value shorter than this is likely to occur in ordinary text.
const SHORT_VALUE_BYTES: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Store the value on stdin; doing so again rotates it and keeps its grants and expiry
    Set {
        /// The name in ${credential:ID}
        #[arg(value_parser = parse_id)]
        id: String,
        #[command(flatten)]
        grant: GrantFlags,
        /// Stop filling this value in: after 12h or 90d, at 2027-03-01, or never
        #[arg(long, value_name = "TIME", value_parser = parse_expiry)]
        expires: Option<Expiry>,
    },
    /// Let an agent use a credential in one more place
    #[command(mut_arg("agent", |flag| flag.required(true)))]
    Grant {
        /// The credential
        id: String,
        #[command(flatten)]
        grant: GrantFlags,
    },
    /// Show the credentials and their grants, and never a value
    List {
        /// Print one JSON object a line
        #[arg(long)]
        json: bool,
    },
    /// Forget a credential and its grants
    Revoke {
        /// The credential
        id: String,
        /// Only withdraw this agent's grants
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
    },
}

#[derive(clap::Args)]
#[command(next_help_heading = "Grant")]
struct GrantFlags {
    /// The agent that may use it
    #[arg(long, value_name = "ID", requires_all = ["tool", "arg"])]
    agent: Option<String>,
    /// In calls of these tools, such as 'billing__*'
    #[arg(long, value_name = "GLOB", requires = "agent", value_parser = |text: &str| ToolGlob::try_from(text.to_owned()))]
    tool: Option<ToolGlob>,
    /// In this argument: its name, or a JSON Pointer such as /headers/Authorization
    #[arg(long, value_name = "NAME", requires = "agent", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    arg: Option<String>,
}

impl GrantFlags {
    fn into_grant(self, config: &ConfigFile) -> Result<Option<CheckedGrant>, Failure> {
        let (Some(agent), Some(tool), Some(arg)) = (self.agent, self.tool, self.arg) else { return Ok(None) };
        let grant = Grant { agent, tool: tool.as_str().to_owned(), arg };
        Ok(Some(CheckedGrant::new(grant, &config.known_agents()?)?))
    }
}

fn parse_id(text: &str) -> Result<String, &'static str> {
    check_id(text).map(|()| text.to_owned())
}

fn parse_expiry(text: &str) -> Result<Expiry, &'static str> {
    if text.eq_ignore_ascii_case("never") {
        return Ok(Expiry::Never);
    }
    let now = ZonedDateTime::now();
    let after = text.parse::<Span>().and_then(|span| now.checked_add(span));
    let end = after.map(|end| end.timestamp()).or_else(|_| parse_time(text))?;
    if end > now.timestamp() { Ok(Expiry::At(end)) } else { Err("that time has passed") }
}

pub(crate) async fn run(Arguments { config, command }: Arguments) -> Result<(), Failure> {
    config.refuse_gateway()?;
    let (id, done) = match command {
        Command::List { json } => return list(&config.open_store().await?, json).await,
        Command::Set { id, grant, expires } => {
            let grant = grant.into_grant(&config)?;
            let new =
                NewValue { value: read_value()?, expires: expires.unwrap_or_default(), mode: None, grant };
            let end = config.operator().await?.set_credential(&id, new).await?;
            if expires.is_none() && end.is_some_and(|end| end <= Timestamp::now()) {
                tracing::warn!(
                    "credential `{id}` stays expired; set it with --expires TIME or --expires never to use it"
                );
            }
            (id, "is set")
        }
        Command::Grant { id, grant } => {
            let grant =
                grant.into_grant(&config)?.ok_or_else(|| Failure::input("give --agent, --tool and --arg"))?;
            config.operator().await?.grant_credential(&id, grant).await?;
            (id, "is granted")
        }
        Command::Revoke { id, agent } => {
            let done = if agent.is_some() { "is revoked for that agent" } else { "is revoked" };
            config.operator().await?.revoke_credential(&id, agent).await?;
            (id, done)
        }
    };
    writeln!(io::stdout(), "credential {id} {done}").map_err(Failure::output)
}

fn read_value() -> Result<String, Failure> {
    let mut text = String::new();
    let read = if io::stdin().is_terminal() {
        rpassword::prompt_password("Value (not shown): ").map(|typed| text = typed)
    } else {
        // Enough past the limit for a line ending and a whole last character.
        io::stdin().take(VALUE_BYTES as u64 + 8).read_to_string(&mut text).map(drop)
    };
    read.map_err(|error| Failure::input(format!("cannot read the value from stdin: {error}")))?;
    let value = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text);
    check_value(value).map_err(Failure::input)?;
    if value.len() < SHORT_VALUE_BYTES {
        tracing::warn!(
            "this value is short: wherever a tool's answer happens to hold it, agents get the placeholder"
        );
    }
    Ok(value.to_owned())
}

async fn list(store: &Store, json: bool) -> Result<(), Failure> {
    let credentials = store.credentials().await?;
    if credentials.is_empty() {
        tracing::info!("there are no credentials; `wardpost credential set` adds one");
    }
    for facts in credentials {
        let shown = if json { json!(facts).to_string() } else { describe(&facts) };
        writeln!(io::stdout(), "{shown}").map_err(Failure::output)?;
    }
    Ok(())
}

fn describe(facts: &CredentialMetadata) -> String {
    let used = facts.last_used.map_or("never used".into(), |time| format!("last used {}", local(time)));
    let ends = facts.expires.map_or(String::new(), |end| {
        format!(", {} {}", if end <= Timestamp::now() { "EXPIRED" } else { "expires" }, local(end))
    });
    let mut lines =
        vec![format!("{}: version {}, set {}, {used}{ends}", facts.id, facts.version, local(facts.set_at))];
    let grants = facts.grants.iter();
    lines
        .extend(grants.map(|Grant { agent, tool, arg }| {
            printable(&format!("  {agent} may use it in {arg} of {tool}"))
        }));
    if facts.grants.is_empty() {
        lines.push("  no grants: it serves only upstreams' own settings".into());
    }
    lines.join("\n")
}

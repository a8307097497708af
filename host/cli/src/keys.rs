//! `wardpost keys`: makes a named key, and replaces the key that signs chain tokens.

use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wardpost_model::config::Role;
use wardpost_operations::{NewNamedKey, OperationError};

use crate::config_file::ConfigFile;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add a key for the dashboard, the admin API and --gateway to the configuration, and print it this once
    New {
        /// Whose it is; the audit log names them so
        name: String,
        /// What they may do
        #[arg(long, value_parser = role_parser())]
        role: Role,
        /// An agent that works for them, whose calls they may not approve; one of the same name counts already
        #[arg(long = "agent", value_name = "ID")]
        agents: Vec<String>,
    },
    /// Sign chain tokens with a new key from now on, and print its id
    Rotate {
        /// Also withdraw the earlier keys, which makes every token so far invalid
        #[arg(long)]
        revoke: bool,
        /// Change the store to this process's master key; each credential must then be set again
        #[arg(long)]
        new_master_key: bool,
    },
}

fn role_parser() -> impl TypedValueParser<Value = Role> {
    let roles = [Role::View, Role::Approve, Role::Administer];
    PossibleValuesParser::new(roles.map(Role::as_str)).try_map(|name| serde_json::from_value(name.into()))
}

pub(crate) async fn run(Arguments { config, command }: Arguments) -> Result<(), Failure> {
    config.refuse_gateway()?;
    let line = match command {
        Command::New { name, role, agents } => add(&config, &NewNamedKey::new(name, role, agents)?).await?,
        Command::Rotate { revoke, new_master_key } => {
            config.operator().await?.rotate_signing_key(revoke, new_master_key).await?
        }
    };
    writeln!(io::stdout(), "{line}").map_err(Failure::output)
}

/// Returns the key. If there is no file that can be written, the user gets the lines to add.
async fn add(file: &ConfigFile, new: &NewNamedKey) -> Result<String, Failure> {
    let unwritten = match file.load_if_any()? {
        None => Some("there is no configuration here".into()),
        Some(config) => match file.operator().await?.add_named_key(&config, new).await {
            Err(OperationError::ManualEdit(edit)) => Some(edit.cause),
            added => added.map(|()| None)?,
        },
    };
    match unwritten {
        None => tracing::info!(
            "added the key's hash to {}; the key is shown only this once",
            file.path().display()
        ),
        Some(cause) => {
            tracing::warn!(
                "{cause}, so the key works only once these lines are in the gateway's configuration:"
            );
            write!(io::stderr(), "{}", new.lines()).map_err(Failure::output)?;
        }
    }
    Ok(new.key().into())
}

//! `wardpost keys rotate`: replaces the key that signs chain tokens.

use std::io::{self, Write};

use serde_json::json;
use wardpost_gateway::rotate_signing_key;

use crate::Failure;
use crate::config_file::ConfigFile;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Sign chain tokens with a new key from now on, and print its id
    Rotate {
        /// Also withdraw the earlier keys, which makes every token so far invalid
        #[arg(long)]
        revoke: bool,
    },
}

pub(crate) async fn run(
    Arguments { config, command: Command::Rotate { revoke } }: Arguments,
) -> Result<(), Failure> {
    let store = config.store_for("keys rotate", json!({ "revoke": revoke })).await?;
    writeln!(io::stdout(), "{}", rotate_signing_key(&store, revoke).await?).map_err(Failure::output)
}

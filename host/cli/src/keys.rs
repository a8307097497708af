//! `wardpost keys rotate`: replaces the key that signs chain tokens.

use std::io::{self, Write};

use serde_json::json;
use wardpost_engine::rotate_signing_key;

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

pub(crate) async fn run(Arguments { config, command }: Arguments) -> Result<(), Failure> {
    let (Command::Rotate { revoke, new_master_key }, store) = (command, config.open_store().await?);
    if !new_master_key {
        store.check_master_key(None).await?;
    }
    user::record(&store, "keys rotate", json!({ "revoke": revoke, "new_master_key": new_master_key }))
        .await?;
    writeln!(io::stdout(), "{}", rotate_signing_key(&store, revoke).await?).map_err(Failure::output)
}

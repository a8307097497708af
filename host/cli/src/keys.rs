//! `wardpost keys rotate`: replaces the key that signs chain tokens.

use std::io::{self, Write};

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
    let Command::Rotate { revoke, new_master_key } = command;
    let id = config.operator().await?.rotate_signing_key(revoke, new_master_key).await?;
    writeln!(io::stdout(), "{id}").map_err(Failure::output)
}

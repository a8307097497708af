//! `wardpost audit`: reads and prunes the log. It needs no agent's key and no plugin.

mod conditions;
mod export;
mod list;
mod messages;
mod prune;
mod table;
mod verify;

pub(crate) use messages::unreadable;

use crate::failure::Failure;
use crate::target::TargetFlags;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetFlags,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the records that meet every condition given, oldest first
    List(Box<list::Arguments>),
    /// Check that no record was altered or removed; exit 1 naming the first that was
    Verify(verify::Arguments),
    /// Write the chains' heads and the records, as JSON Lines or CSV
    Export(Box<export::Arguments>),
    /// Remove old records, leaving the rest verifiable
    Prune(prune::Arguments),
}

pub(crate) async fn run(Arguments { target, command }: Arguments) -> Result<(), Failure> {
    match command {
        Command::List(arguments) => list::run(&target.place()?, *arguments).await,
        Command::Verify(arguments) => verify::run(&target.local()?.store()?, arguments).await,
        Command::Export(arguments) => export::run(&target.local()?.store()?, *arguments).await,
        Command::Prune(arguments) => prune::run(target.local()?, arguments).await,
    }
}

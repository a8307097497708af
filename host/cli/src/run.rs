//! `wardpost run reset`: gives an agent a clean run.

use std::io::{self, Write};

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
    /// Clear an agent's labels and run budgets, those of runs that it named included
    Reset {
        /// The agent's id, or a person's as person:SUB
        agent: String,
    },
}

pub(crate) async fn run(
    Arguments { target, command: Command::Reset { agent } }: Arguments,
) -> Result<(), Failure> {
    let (agent, runs) = target.place()?.reset_runs(&agent).await?;
    let said = match runs {
        0 => "has no run to end",
        _ => "starts a new run with its next call",
    };
    writeln!(io::stdout(), "agent {agent:?} {said}").map_err(Failure::output)
}

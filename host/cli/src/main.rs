//! The `wardpost` command: reads its arguments, runs one command and turns the outcome into an exit status.

mod audit;
mod config_file;
mod failure;
mod init;
mod logging;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Failure;

/// A gateway between AI agents and their tools, governed by WebAssembly plugins.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done; 1 a check or job failed; 2 wrong usage, configuration or input.\n\
                  Data goes to stdout and everything else to stderr."
)]
struct Wardpost {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a commented configuration and an agent's key
    Init(init::Arguments),
    /// List and verify the record of decisions
    Audit(audit::Arguments),
}

impl Command {
    async fn run(self) -> Result<(), Failure> {
        match self {
            Self::Audit(arguments) => audit::run(arguments).await,
            Self::Init(arguments) => init::run(&arguments),
        }
    }
}

fn main() -> ExitCode {
    let command = Wardpost::parse().command;
    logging::start();
    let outcome = tokio::runtime::Runtime::new().map_err(Failure::job).and_then(|runtime| {
        let outcome = runtime.block_on(command.run());
        // A read of stdin cannot be cancelled, and dropping the runtime would wait for it.
        runtime.shutdown_background();
        outcome
    });
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

//! `wardpost crisis`: from noisy reports to a dispatch plan.

mod allocate;
mod claims;
mod executor;
mod extract;
mod gateway;
mod plan;
mod progress;
mod solve;
mod tools;
mod verify;
mod watch;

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
    /// Decide which reports are true, and sign the incidents
    Verify(verify::Arguments),
    /// Plan who gets what for the incidents of a signed file
    Allocate(allocate::Arguments),
    /// Verify reports and allocate for them, once or at every change
    Plan(Box<plan::Arguments>),
    /// Show what each report claims
    Extract(extract::Arguments),
    /// Run an allocator alone on a problem in JSON
    Solve(solve::Arguments),
    /// Serve the search and registry tools over stdio, for any MCP client
    Tools(tools::Sources),
}

pub(crate) async fn run(Arguments { config, command }: Arguments) -> Result<(), Failure> {
    match command {
        Command::Verify(arguments) => verify::run(arguments, &config).await,
        Command::Allocate(arguments) => allocate::run(arguments, &config).await,
        Command::Plan(arguments) => plan::run(&arguments, &config).await,
        Command::Extract(arguments) => extract::run(&arguments, &config).await,
        Command::Solve(arguments) => solve::run(&arguments, &config).await,
        Command::Tools(sources) => tools::run(&sources).await,
    }
}

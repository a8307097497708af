//! `wardpost plugin`: writes, builds, tests and examines plugin components.

mod bench;
mod build;
mod cargo;
mod export;
mod inspect;
mod name;
mod new;
mod source;
mod suite;
mod test;
mod watch;

use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Start a Rust project with a small plugin and passing tests
    New(new::Arguments),
    /// Compile a project to a component, which a running gateway swaps to
    Build(build::Arguments),
    /// Run data cases against the real component
    Test(suite::Arguments),
    /// Show a component's interfaces, imports, hash and size
    Inspect(inspect::Arguments),
    /// Time the real component on its data cases
    Bench(suite::Arguments),
    /// Write a bundled plugin's component to a file
    Export(export::Arguments),
}

pub(crate) async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::New(arguments) => new::run(&arguments),
        Command::Build(arguments) => build::run(&arguments).await,
        Command::Test(arguments) => test::run(&arguments).await,
        Command::Inspect(arguments) => inspect::run(&arguments).await,
        Command::Bench(arguments) => bench::run(&arguments).await,
        Command::Export(arguments) => export::run(&arguments),
    }
}

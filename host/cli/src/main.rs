//! The `wardpost` command: reads its arguments, runs one command and turns the outcome into an exit status.

mod allow;
mod ancestry;
mod approvals;
mod audit;
mod check;
mod config_file;
mod credential;
mod crisis;
mod demo;
mod doctor;
mod explain;
mod failure;
mod guards;
mod hook;
mod init;
mod install;
mod keys;
mod learn;
mod logging;
mod login;
mod manual;
mod model;
mod output;
mod plugin;
mod replay;
mod rollback;
mod run;
mod scan;
mod serve;
mod shutdown;
mod sidecar;
mod suspend;
mod target;
mod time;
mod tools;
mod user;
mod wrap;
mod wrap_url;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;

use failure::Failure;

/// A call makes some hundreds of small allocations, many of which another thread frees.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Enough for tasks to be dropped, which ends their children. A read of stdin cannot be cancelled, so the wait
/// needs a bound.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(200);

/// How many tasks a busy worker runs before it looks for new I/O. At Tokio's default of 61, new calls arrive in the
/// middle of a cohort and break it up.
const TASKS_BETWEEN_POLLS: u32 = 512;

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
    /// How to write the log on stderr
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", display_order = 100)]
    log_format: logging::Format,
}

#[derive(Subcommand)]
enum Command {
    /// See Wardpost at work, offline and in a temporary folder
    Demo(demo::Arguments),
    #[command(hide = true, subcommand)]
    DemoServer(wardpost_demo::Server),
    #[command(hide = true)]
    DemoAgent(demo::AgentArguments),
    /// Write a commented configuration and an agent's key
    Init(init::Arguments),
    /// Wrap a coding agent's MCP servers and add the hook to it, after showing the change
    Install(install::Arguments),
    /// Undo what `install` did to a coding agent's settings
    Uninstall(install::Target),
    /// Govern one MCP server: put this in front of its command or URL
    Wrap(wrap::Arguments),
    /// Govern a coding agent's own tools: make this its hook before and after each use
    Hook(hook::Arguments),
    /// Run the HTTP gateway in front of the configured MCP servers
    Serve(serve::Arguments),
    /// Load the configuration and its plugins, and say what is wrong
    Check(check::Arguments),
    /// Try the configuration, every upstream, the issuer and the store, and say what is wrong
    Doctor(doctor::Arguments),
    /// Show what a call would get and why, without making it
    Explain(explain::Arguments),
    /// Run the guards over text as if a tool had returned it
    Scan(scan::Arguments),
    /// Show which recorded decisions another configuration would change
    Replay(replay::Arguments),
    /// Write a configuration that grants each agent what the audit log shows it used, and no more
    Learn(learn::Arguments),
    /// Return every gateway on this configuration to its previous generation
    Rollback(rollback::Arguments),
    /// Let through what a plugin denied or redacted, once or always
    Allow(allow::Arguments),
    /// List held calls, and approve or deny them
    Approvals(approvals::Arguments),
    /// Clear an agent's labels and run budgets
    Run(run::Arguments),
    /// Deny an agent's or a person's calls at every gateway, until they are resumed
    Suspend(suspend::Arguments),
    /// End a suspension
    Resume(suspend::Arguments),
    /// Accept a pinned tool's changed definition
    Tools(tools::Arguments),
    /// Keep secrets that the gateway fills in, so that no agent sees them
    Credential(credential::Arguments),
    /// Connect an account at an upstream that uses OAuth, or list the connections
    Login(login::Arguments),
    /// Revoke and forget an upstream's OAuth tokens
    Logout(login::logout::Arguments),
    /// Make a named key for a person, or replace the key that signs chain tokens
    Keys(keys::Arguments),
    /// Turn disaster reports into a verified and fair dispatch plan
    Crisis(crisis::Arguments),
    /// Work with plugin components
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// List, verify, export and prune the record of decisions
    Audit(audit::Arguments),
    /// Print the JSON Schema of the configuration, for an editor
    Schema,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(hide = true)]
    Man { folder: PathBuf },
}

impl Command {
    /// Whether an agent could use it to loosen or cover up what governs it.
    fn is_administrative(&self) -> bool {
        matches!(
            self,
            Self::Allow(_)
                | Self::Approvals(_)
                | Self::Audit(_)
                | Self::Credential(_)
                | Self::Explain(_)
                | Self::Install(_)
                | Self::Keys(_)
                | Self::Learn(_)
                | Self::Login(_)
                | Self::Logout(_)
                | Self::Resume(_)
                | Self::Rollback(_)
                | Self::Run(_)
                | Self::Suspend(_)
                | Self::Tools(_)
                | Self::Uninstall(_)
        )
    }

    async fn run(self) -> Result<(), Failure> {
        if self.is_administrative() {
            ancestry::refuse_inside_tool()?;
        }
        match self {
            Self::Allow(arguments) => allow::run(arguments).await,
            Self::Approvals(arguments) => approvals::run(arguments).await,
            Self::Audit(arguments) => audit::run(arguments).await,
            Self::Credential(arguments) => credential::run(arguments).await,
            Self::Crisis(arguments) => crisis::run(arguments).await,
            Self::Demo(arguments) => demo::run(arguments).await,
            Self::DemoAgent(arguments) => demo::run_agent(arguments).await,
            Self::DemoServer(server) => Ok(server.run().await?),
            Self::Doctor(arguments) => doctor::run(&arguments).await,
            Self::Explain(arguments) => explain::run(arguments).await,
            Self::Init(arguments) => init::run(&arguments),
            Self::Install(arguments) => install::run(arguments).await,
            Self::Uninstall(target) => install::undo(&target),
            Self::Wrap(arguments) => wrap::run(arguments).await,
            Self::Hook(arguments) => hook::run(arguments).await,
            Self::Completions { shell } => manual::completions(Wardpost::command(), shell),
            Self::Schema => manual::schema(),
            Self::Man { folder } => manual::pages(Wardpost::command(), &folder),
            Self::Serve(arguments) => serve::run(&arguments).await,
            Self::Check(arguments) => check::run(&arguments).await,
            Self::Replay(arguments) => replay::run(arguments).await,
            Self::Run(arguments) => run::run(arguments).await,
            Self::Suspend(arguments) => suspend::run(arguments, true).await,
            Self::Resume(arguments) => suspend::run(arguments, false).await,
            Self::Tools(arguments) => tools::run(arguments).await,
            Self::Keys(arguments) => keys::run(arguments).await,
            Self::Learn(arguments) => learn::run(arguments).await,
            Self::Login(arguments) => login::run(arguments).await,
            Self::Logout(arguments) => login::logout::run(arguments).await,
            Self::Rollback(arguments) => rollback::run(arguments).await,
            Self::Scan(arguments) => scan::run(&arguments).await,
            Self::Plugin(command) => plugin::run(command).await,
        }
    }
}

fn main() -> ExitCode {
    let Wardpost { command, log_format } = Wardpost::parse();
    logging::start(log_format);
    // These have one client, whose calls would spend more on passing between threads than they could gain.
    let is_sidecar = matches!(command, Command::Wrap(_) | Command::Hook(_));
    let mut builder = if is_sidecar { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    let outcome =
        builder.event_interval(TASKS_BETWEEN_POLLS).enable_all().build().map_err(Failure::job).and_then(
            |runtime| {
                let outcome = runtime.block_on(command.run());
                runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
                outcome
            },
        );
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

//! `wardpost install` and `wardpost uninstall`: show a change to a client's settings, ask, and make it.

mod launcher;
mod probe;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use wardpost_install::{Client, Note, Plan, Scope, Settings};
use wardpost_model::{HOOK_UPSTREAM, printable};

use crate::failure::Failure;

/// The arguments that `install` and `uninstall` share.
#[derive(clap::Args)]
pub(crate) struct Target {
    /// claude-code, codex, cursor, gemini, copilot, claude-desktop or vscode
    client: Client,
    /// Change the settings of the project in the working folder, and not the user's
    #[arg(long)]
    project: bool,
    /// Make the change without asking
    #[arg(long, short)]
    yes: bool,
    /// Only show the change
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardpost install claude-code --config ~/policies/wardpost.toml")]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// The configuration for the servers and the hook [default: that of the last install, or else the default policy]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The agent that the client acts as; needed only if the configuration has several
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Go on even if the configuration grants nothing of a server, or none of the client's own tools
    #[arg(long)]
    allow_ungranted: bool,
}

pub(crate) async fn run(
    Arguments { target, config, agent, allow_ungranted }: Arguments,
) -> Result<(), Failure> {
    let (client, scope) = (target.client, target.scope()?);
    let settings = Settings::read(client, &scope)?;
    let policy = launcher::Policy::load(config, agent, settings.launcher()).await?;
    let mut plan = settings.install(&policy.launcher, &probe::all(settings.remote_urls()).await)?;
    if let Err(failure) = policy.check_grants(&plan.upstreams) {
        if !allow_ungranted {
            return Err(Failure::input(format!("{failure}, or give --allow-ungranted")));
        }
        plan.notes.push(Note::Warning(failure));
    }
    if scope == Scope::User {
        plan.notes.extend(project_servers(client, &settings));
    }

    if !show(&plan)? {
        tracing::info!("nothing to change in {}", client.name());
        return Ok(());
    }
    if !target.is_agreed()? {
        return Ok(());
    }
    policy.compile_plugins().await?;
    let has_servers = plan.upstreams.iter().any(|name| name != HOOK_UPSTREAM);
    plan.carry_out()?;
    let (name, flag) = (client.name(), if target.project { " --project" } else { "" });
    tracing::info!("installed; restart {name}. `wardpost uninstall {name}{flag}` undoes this");
    if has_servers {
        tracing::info!(
            "if a server reads a variable from your shell, name it in the server's `env` and install again"
        );
    }
    if target.project {
        tracing::info!("the project's files now have this machine's paths, so do not commit the change");
    }
    match client {
        Client::Codex => {
            tracing::warn!(
                "start Codex, enter /hooks and trust the two Wardpost hooks; until then Codex skips them"
            );
            tracing::info!(
                "no hook sees what is typed into a running shell, unless `unified_exec_tty = false` is in [features]"
            );
        }
        Client::VsCode => {
            tracing::info!("VS Code runs the hook only if `chat.hookFilesLocations` has its folder")
        }
        _ => {}
    }
    Ok(())
}

pub(crate) fn undo(target: &Target) -> Result<(), Failure> {
    let plan = Settings::read(target.client, &target.scope()?)?.uninstall()?;
    let name = target.client.name();
    if !show(&plan)? {
        let whose = if target.project { "this project's" } else { "the user's" };
        tracing::info!("nothing to undo in {whose} settings of {name}");
        // A receipt may remain for a change that the user has undone by hand.
        return if target.dry_run { Ok(()) } else { Ok(plan.carry_out()?) };
    }
    if target.is_agreed()? {
        plan.carry_out()?;
        tracing::info!("uninstalled; restart {name}");
    }
    Ok(())
}

/// Names the servers that the project in the working folder has in files of its own.
fn project_servers(client: Client, user: &Settings) -> Vec<Note> {
    let project =
        std::env::current_dir().ok().and_then(|folder| Settings::read(client, &Scope::Project(folder)).ok());
    let own = project.iter().flat_map(Settings::unwrapped).filter(|(path, _)| !user.has_file(path));
    own.map(|(path, name)| {
        Note::Warning(format!(
            "`{name}` is not wrapped: it is in the project's {}; use --project",
            path.display()
        ))
    })
    .collect()
}

/// Prints the diff and the notes, and returns whether any file would change.
fn show(plan: &Plan) -> Result<bool, Failure> {
    let diff: String = plan.diff()?.iter().map(|line| printable(line) + "\n").collect();
    // A reader that has gone away has not seen the change, which is no success.
    io::stdout().write_all(diff.as_bytes()).map_err(Failure::job)?;
    for note in &plan.notes {
        match note {
            Note::Info(text) => tracing::info!("{text}"),
            Note::Warning(text) => tracing::warn!("{text}"),
        }
    }
    Ok(plan.paths().next().is_some())
}

impl Target {
    fn scope(&self) -> Result<Scope, Failure> {
        Ok(if self.project {
            Scope::Project(std::env::current_dir().map_err(Failure::job)?)
        } else {
            Scope::User
        })
    }

    /// False for a dry run. A refusal is a failure, so that a script does not take it for an installation.
    fn is_agreed(&self) -> Result<bool, Failure> {
        if self.dry_run {
            tracing::info!("this is a dry run, so nothing is changed");
            return Ok(false);
        }
        if self.yes {
            return Ok(true);
        }
        // Only a terminal echoes the end of the answer's line.
        let end = if io::stdin().is_terminal() { " " } else { "\n" };
        write!(io::stderr(), "Make this change? [y/N]{end}").map_err(Failure::job)?;
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(true),
            _ => Err(Failure::job("nothing is changed; answer y, or give --yes")),
        }
    }
}

//! Finds an upstream's `command` that cannot work, before it takes the place of one that does.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use futures_util::future::try_join_all;
use rustix::fs::{Access, access};
use tokio::time::timeout;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Upstream, UpstreamError};
use wardpost_model::config::{self, Config, ConfigError, nearest, pointer};
use wardpost_model::credentials::OPENING;

use crate::options::Purpose;
use crate::upstreams::Upstreams;

/// A launcher such as `npx` reports an unknown package within this. The rest of the change waits meanwhile, so a
/// server that is still starting by then is given the benefit of the doubt.
const TRIAL: Duration = Duration::from_secs(10);

/// Where the C library looks for a program when there is no `PATH`.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

/// Programs whose first argument, if it has one of these extensions, is a file that must exist.
const INTERPRETERS: [&str; 7] = ["bash", "bun", "node", "perl", "python", "ruby", "sh"];
const SCRIPT_EXTENSIONS: [&str; 8] = ["cjs", "js", "mjs", "pl", "py", "rb", "sh", "ts"];

/// Fails if the program or script of any upstream is missing. It starts nothing.
pub fn check_commands(config: &Config) -> Result<(), ConfigError> {
    config.upstreams.iter().try_for_each(|(name, upstream)| find(config, name, upstream))
}

/// Refuses a reload that brings a command which cannot work. Any other missing program is only warned of, so that
/// it holds up neither the other upstreams nor a change such as the removal of a key.
pub(crate) async fn check_new_commands(
    config: &Config,
    upstreams: &Upstreams,
    purpose: &Purpose,
    previous: Option<&Config>,
    warnings: &mut Vec<String>,
) -> Result<(), ConfigError> {
    if !matches!(purpose, Purpose::Serve) {
        return Ok(());
    }
    let mut trials = Vec::new();
    for (name, upstream) in upstreams {
        let Some(settings) = config.upstreams.get(name) else { continue };
        let before = previous.and_then(|previous| previous.upstreams.get(name));
        let is_unchanged = before.is_some_and(|before| {
            before.command == settings.command
                && before.cwd == settings.cwd
                && before.env.get("PATH") == settings.env.get("PATH")
        });
        match find(config, name, settings) {
            Err(fault) if previous.is_none() || is_unchanged => warnings.push(fault.to_string()),
            Err(fault) => return Err(fault),
            Ok(()) if before.is_some() && !is_unchanged && !upstream.is_remote() => {
                trials.push(try_out(config, name, upstream));
            }
            Ok(()) => {}
        }
    }
    try_join_all(trials).await.map(drop)
}

/// Starts the new command, since only that shows a misspelt package or flag. The first agent inherits the process.
async fn try_out(config: &Config, name: &str, upstream: &Upstream) -> Result<(), ConfigError> {
    let Some(spare) = upstream.lease_spare() else { return Ok(()) };
    let cause = match timeout(TRIAL, spare.shared(Era::Legacy)).await {
        Ok(Err(UpstreamError::Exited(status))) => format!("exited before it answered ({status})"),
        Ok(Err(failure @ UpstreamError::NoProgram(_))) => failure.to_string(),
        _ => return Ok(()),
    };
    Err(config
        .source
        .error(
            &pointer(&["upstreams", name, "command"]),
            format!("the new command of upstream `{name}` {cause}"),
        )
        .with_help("what it printed is in the log; mend it, or send SIGHUP to try it again"))
}

/// Looks for the program as starting it would: in its working folder if it has a `/`, and else on `PATH`.
fn find(config: &Config, name: &str, upstream: &config::Upstream) -> Result<(), ConfigError> {
    let Some((program, arguments)) = upstream.command.as_deref().and_then(<[String]>::split_first) else {
        return Ok(());
    };
    if upstream.expansion.fault.is_some() {
        return Ok(());
    }
    let folder = upstream.cwd.as_deref().unwrap_or(config.source.folder());
    let fault_in = |key: &str, cause: String, fix: &str| {
        let (at, cause) = (pointer(&["upstreams", name, key]), upstream.expansion.hide(&cause));
        Err(config
            .source
            .error(&at, format!("upstream `{name}`: {cause}"))
            .with_help(upstream.expansion.hide(fix)))
    };
    let fault = |cause: String, fix: &str| fault_in("command", cause, fix);
    if upstream.cwd.is_some() && !folder.is_dir() {
        let fix = "`cwd` is relative to the configuration's folder";
        return fault_in("cwd", format!("there is no folder {}", folder.display()), fix);
    }
    let relative = match upstream.cwd {
        Some(_) => "a path is relative to `cwd`, and `~` is not expanded",
        None => "a path is relative to the configuration's folder, and `~` is not expanded",
    };
    let split = "write each argument as a string of its own";

    let path = match upstream.env.get("PATH") {
        Some(path) if path.contains(OPENING) => return Ok(()),
        Some(path) => OsString::from(path),
        None => std::env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into()),
    };
    let folders: Vec<_> = std::env::split_paths(&path).map(|entry| folder.join(entry)).collect();
    if program.contains('/') {
        let file = folder.join(program);
        if !file.is_file() {
            let fix = if program.contains(' ') { split } else { relative };
            return fault(format!("there is no program `{program}`"), fix);
        } else if !is_program(&file) {
            return fault(
                format!("`{program}` is not executable"),
                "use `chmod +x`, or name its interpreter first",
            );
        }
    } else if !folders.iter().any(|folder| is_program(&folder.join(program))) {
        let entries = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let known: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let others = known.iter().map(String::as_str).filter(|other| other != program);
        let fix = match nearest(program, others) {
            _ if program.contains(' ') => split.to_owned(),
            _ if is_program(&folder.join(program)) => format!("did you mean `./{program}`?"),
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "install it, or write its whole path".to_owned(),
        };
        return fault(format!("there is no program `{program}` on PATH"), &fix);
    }

    match arguments.first().filter(|first| is_script_of(program, first)) {
        Some(script) if !folder.join(script).exists() => {
            fault(format!("there is no script `{script}`"), relative)
        }
        _ => Ok(()),
    }
}

fn is_program(file: &Path) -> bool {
    file.is_file() && access(file, Access::EXEC_OK).is_ok()
}

fn is_script_of(program: &str, argument: &str) -> bool {
    let name = program.rsplit('/').next().unwrap_or_default();
    let unversioned = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    INTERPRETERS.contains(&unversioned)
        && !argument.starts_with('-')
        && argument.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}

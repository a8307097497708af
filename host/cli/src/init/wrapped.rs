//! Recognises a client's entry that already runs its server through `wardpost wrap`.

use std::path::Path;

use clap::Parser;
use serde_json::{Map, Value};

use crate::wrap;
use crate::wrap_url::split_header;

/// The variables of an entry that `wrap` gives its server without being asked, and that a client may have to set.
const BASIC_VARIABLES: [&str; 2] = ["PATH", "HOME"];

/// The part of our command line that can hold `wrap`.
#[derive(Parser)]
struct CommandLine {
    #[arg(long = "log-format", global = true)]
    _log_format: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Wrap(wrap::Arguments),
}

/// What `wrap` was told about the server that it ran.
#[derive(Default)]
pub(super) struct WrapSettings {
    /// The server's name in policy, unless it was the default.
    pub(super) name: Option<String>,
    pub(super) pass_env: Vec<String>,
    /// What the user should know about the settings that are lost.
    pub(super) caveats: Vec<String>,
}

/// If `entry` runs `wardpost wrap`, rewrites it to run the inner command, which the gateway would otherwise wrap twice.
pub(super) fn strip_wrapper(entry: &mut Value) -> Result<WrapSettings, String> {
    let mut settings = WrapSettings::default();
    while let Some(words) = wrap_command(entry) {
        let CommandLine { command: Command::Wrap(arguments), .. } = CommandLine::try_parse_from(words)
            .map_err(|_| "it runs `wardpost wrap` with arguments that `wrap` does not accept")?;
        let url = arguments.url()?;
        let wrap::Arguments { sidecar, name, pass_env, headers, command, .. } = arguments;
        (entry["command"], entry["args"]) =
            (command.first().cloned().into(), command.into_iter().skip(1).collect());
        if let Some(url) = url {
            let headers =
                headers.iter().map(|it| split_header(it).map(|(name, value)| (name.into(), value.into())));
            *entry = serde_json::json!({"url": url, "headers": headers.collect::<Result<Map<_, _>, _>>()?});
        }
        if !sidecar.is_default() {
            settings.caveats.push("the --config and --agent of `wardpost wrap` are not imported".to_owned());
        }
        if let Some(env) = entry.get_mut("env").and_then(Value::as_object_mut) {
            settings.caveats.extend(remove_unpassed(env, &pass_env));
        }
        settings.name = settings.name.or(Some(name).filter(|name| name != wrap::DEFAULT_NAME));
        settings.pass_env = pass_env;
    }
    Ok(settings)
}

/// The program and arguments of `entry`, if it runs `wardpost wrap`.
fn wrap_command(entry: &Value) -> Option<Vec<String>> {
    let program = entry["command"].as_str()?.trim();
    let text = |word: &Value| word.as_str().map_or_else(|| word.to_string(), String::from);
    let words: Vec<_> =
        [program.to_owned()].into_iter().chain(entry["args"].as_array()?.iter().map(text)).collect();
    let is_wrap = words.iter().take_while(|word| *word != "--").any(|word| word == "wrap");
    (is_wrap && Path::new(program).file_name()? == "wardpost").then_some(words)
}

/// Removes the variables that only Wardpost saw, such as its keys, and returns a caveat for each.
fn remove_unpassed(env: &mut Map<String, Value>, pass_env: &[String]) -> Vec<String> {
    let mut caveats = Vec::new();
    env.retain(|name, _| {
        let matches =
            |pattern: &String| pattern.strip_suffix('*').map_or(pattern == name, |it| name.starts_with(it));
        let is_passed = BASIC_VARIABLES.contains(&name.as_str()) || pass_env.iter().any(matches);
        let is_kept = is_passed && !name.starts_with("WARDPOST_");
        if !is_kept {
            caveats.push(format!(
                "`{name}` is not imported from `env`, because --pass-env does not give it to the server"
            ));
        }
        is_kept
    });
    caveats
}

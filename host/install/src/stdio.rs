//! Puts `wardpost wrap` in front of a stdio server's command.

use std::path::Path;

use serde_json::{Map, Value};
use wardpost_model::config::Upstream;

use crate::invocation::Invocation;
use crate::launcher::Launcher;

/// Rewrites an entry that has a `command`, or says why that would break it.
pub(crate) fn wrap(entry: &mut Value, name: &str, launcher: &Launcher) -> Result<(), String> {
    let program = entry["command"].as_str().filter(|program| !program.trim().is_empty());
    let program = program.ok_or("its `command` is not the name of a program")?.to_owned();
    let arguments = match &entry["args"] {
        Value::Null => Vec::new(),
        list => list.as_array().ok_or("its `args` is not a list")?.clone(),
    };
    if has_arguments(&program) {
        return Err("its `command` has arguments in it; move them into `args`".into());
    }
    if entry["environment_id"].as_str().is_some_and(|environment| environment != "local") {
        return Err("it runs on another machine".into());
    }
    let server: Vec<&str> =
        [program.as_str()].into_iter().chain(arguments.iter().filter_map(Value::as_str)).collect();
    let mut words = own_arguments(name, launcher);
    for variable in needed_variables(entry, &server) {
        Upstream::check_passed_variable(&variable)
            .map_err(|cause| format!("`wrap` cannot give it one of its variables: {cause}"))?;
        words.extend(["--pass-env".into(), variable.into()]);
    }
    words.extend(["--".into(), program.into()].into_iter().chain(arguments));
    if let Some(entry) = entry.as_object_mut() {
        set_command(entry, &launcher.program, words);
    }
    Ok(())
}

/// The start of every wrapped entry's `args`.
pub(crate) fn own_arguments(name: &str, launcher: &Launcher) -> Vec<Value> {
    ["wrap", "--name", name].map(String::from).into_iter().chain(launcher.flags()).map(Value::from).collect()
}

/// A new `args` goes right after `command`.
pub(crate) fn set_command(entry: &mut Map<String, Value>, program: &str, arguments: Vec<Value>) {
    entry.insert("command".into(), program.into());
    match entry.keys().position(|key| key == "command").filter(|_| !entry.contains_key("args")) {
        Some(index) => entry.shift_insert(index + 1, "args".into(), arguments.into()),
        None => entry.insert("args".into(), arguments.into()),
    };
}

/// Brings an entry that was wrapped under `earlier` up to date with `launcher`, and with variables that it has gained.
pub(crate) fn refresh(entry: &mut Value, earlier: &Launcher, launcher: &Launcher) {
    let Some(invocation) = Invocation::of_server(entry) else { return };
    let passed: Vec<&str> = invocation.values("--pass-env").flat_map(|list| list.split(',')).collect();
    let server: Vec<&str> = invocation.server.iter().map(String::as_str).collect();
    let mut gained = needed_variables(entry, &server);
    gained.retain(|name| {
        let is_own = earlier.variables.contains(name) || launcher.variables.contains(name);
        !server.is_empty()
            && !is_own
            && !passed.contains(&name.as_str())
            && Upstream::check_passed_variable(name).is_ok()
    });
    entry["command"] = launcher.program.as_str().into();
    let Some(words) = entry["args"].as_array_mut() else { return };
    let end = invocation.arguments.len();
    words.splice(end..end, gained.into_iter().flat_map(|name| ["--pass-env".into(), name.into()]));
    if earlier.flags() != launcher.flags() {
        for flag in ["--config", "--agent"] {
            let own = || words.iter().take_while(|word| *word != "--");
            if let Some(index) = own().position(|word| word == flag).filter(|index| index + 1 < own().count())
            {
                words.drain(index..index + 2);
            }
        }
        let start = words.iter().position(|word| word == "wrap").map_or(0, |index| index + 1);
        words.splice(start..start, launcher.flags().into_iter().map(Value::from));
    }
}

/// Some clients split such a `command` themselves, and `wrap` would take it for one program.
fn has_arguments(command: &str) -> bool {
    command.trim().split_once(char::is_whitespace).is_some_and(|(first, _)| {
        !Path::new(command).is_file() && (!first.contains('/') || Path::new(first).is_file())
    })
}

/// The variables that the entry shows its `server` to need. `wrap` withholds all others but the basic ones.
fn needed_variables(entry: &Value, server: &[&str]) -> Vec<String> {
    if entry["envFile"].is_string() {
        // Only the client knows what the file sets.
        return vec!["*".to_owned()];
    }
    let set = entry["env"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let forwarded = entry["env_vars"].as_array().into_iter().flatten();
    let forwarded = forwarded.filter_map(|variable| variable.as_str().or(variable["name"].as_str()));
    let inherited =
        inherited_by(server).into_iter().filter(|name| Upstream::check_passed_variable(name).is_ok());
    let mut seen = std::collections::HashSet::new();
    set.chain(forwarded).chain(inherited).filter(|name| seen.insert(*name)).map(String::from).collect()
}

/// `docker run -e NAME` and `sh -c '… $NAME'` read a variable that the client's own environment has.
fn inherited_by<'a>(server: &[&'a str]) -> Vec<&'a str> {
    match server.first().and_then(|program| program.rsplit('/').next()) {
        Some("docker" | "podman") => {
            let named = server.iter().zip(&server[1..]).filter_map(|(&flag, &next)| match flag {
                "-e" | "--env" => Some(next),
                _ => flag.strip_prefix("--env="),
            });
            named.collect()
        }
        Some("sh" | "bash" | "dash" | "zsh") => {
            let ends_name = |character: char| !character.is_ascii_alphanumeric() && character != '_';
            let references = server.iter().flat_map(|word| word.split('$').skip(1));
            let names = references.filter_map(|rest| rest.trim_start_matches('{').split(ends_name).next());
            names.filter(|name| name.starts_with(|first: char| first.is_ascii_uppercase())).collect()
        }
        _ => Vec::new(),
    }
}

//! Finds the variables that an imported server is meant to inherit from its client's environment.

use std::collections::BTreeSet;
use std::path::Path;

use wardpost_model::config::Upstream;

/// Returns the names for `pass_env`, with those of `passed` that `env` does not set. Entries of `env` that only stand
/// for the variable of their own name are taken out.
pub(super) fn take_inherited(
    command: &[toml::Value],
    env: &mut toml::Table,
    passed: Vec<String>,
) -> Vec<String> {
    let can_pass = |name: &str| !name.ends_with('*') && Upstream::check_passed_variable(name).is_ok();
    let mut names = BTreeSet::new();
    env.retain(|name, value| {
        let spellings = [format!("${{{name}}}"), format!("${{env:{name}}}"), format!("${name}")];
        let is_inherited = can_pass(name) && spellings.iter().any(|it| value.as_str() == Some(it.as_str()));
        if is_inherited {
            names.insert(name.to_owned());
        }
        !is_inherited
    });
    names.extend(passed.into_iter().filter(|name| !env.contains_key(name)));

    // `docker run -e NAME` hands the container the variable that docker itself was given.
    let words: Vec<&str> = command.iter().filter_map(toml::Value::as_str).collect();
    let program = words.first().and_then(|program| Path::new(program).file_name());
    if program.is_some_and(|program| program == "docker" || program == "podman") {
        let named = words.iter().zip(words.iter().skip(1)).filter_map(|(&flag, &next)| match flag {
            "-e" | "--env" => Some(next),
            _ => flag.strip_prefix("--env="),
        });
        names.extend(named.filter(|name| can_pass(name) && !env.contains_key(*name)).map(String::from));
    }
    names.into_iter().collect()
}

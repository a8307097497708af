//! Checks that the configuration and its plugins load, and that the variables which it names are set.

use std::collections::BTreeSet;

use wardpost_generation::{Generation, LoadError, Options, Purpose};
use wardpost_model::config::Config;

use super::report::Check;
use super::subject::Subject;

pub(super) const NAME: &str = "configuration";

pub(super) async fn check(subject: &Subject) -> Vec<Check> {
    let options = Options { configuration: subject.configuration.clone(), purpose: Purpose::Inspect };
    let generation = match Generation::load(options).await {
        Ok(generation) => generation,
        Err(LoadError::Cases(failures)) => {
            return failures.iter().map(|it| Check::failed("case", it)).collect();
        }
        Err(error) => return vec![Check::failed(NAME, error)],
    };
    let loaded = match subject.is_default {
        true => Check::warning(NAME, "there is no wardpost.toml here, so the default policy is tried")
            .with_fix("name a file with --config"),
        false => {
            let (path, cases) = (subject.config.source.path().display(), generation.cases_passed());
            Check::ok(NAME, format!("{path} loads (cases passed: {cases})"))
        }
    };
    let plugins =
        generation.policy().plugins().map(|(entry, _)| Check::ok(&format!("plugin {}", entry.name), "loads"));
    // A variable has a check of its own.
    let warnings = generation.warnings().iter().filter(|warning| !warning.contains("holds no key"));
    [loaded].into_iter().chain(warnings.map(|warning| Check::warning(NAME, warning))).chain(plugins).collect()
}

pub(super) fn check_variables(config: &Config) -> Vec<Check> {
    let check = |variable: &String| {
        let name = format!("variable {variable}");
        match std::env::var(variable) {
            Ok(value) if !value.trim().is_empty() => Check::ok(&name, "is set"),
            _ => {
                Check::failed(&name, "is empty or not set").with_fix("set it here and where the gateway runs")
            }
        }
    };
    config.secret_variables().collect::<BTreeSet<_>>().into_iter().map(check).collect()
}

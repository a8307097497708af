//! The values that a configuration gives its servers, which one of them may repeat in an error.

use std::cmp::Reverse;

use wardpost_install::{MASK, is_secret_name, secret_arguments};
use wardpost_model::config::Config;
use wardpost_model::printable;

/// Hiding anything shorter would garble the messages, and protect little.
const SHORTEST: usize = 6;

/// Values that are never printed, the longest first.
#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn of(config: &Config) -> Self {
        let mut values: Vec<String> =
            config.secret_variables().filter_map(|name| std::env::var(name).ok()).collect();
        for upstream in config.upstreams.values() {
            values.extend(upstream.env.values().chain(upstream.headers.values()).cloned());
            values.extend(
                upstream.headers.values().filter_map(|value| Some(value.split_once(' ')?.1.to_owned())),
            );
            let words: Vec<&str> = upstream.command.iter().flatten().map(String::as_str).collect();
            values.extend(secret_arguments(&words).into_iter().map(|index| words[index].to_owned()));
            let assignments = words.iter().filter_map(|word| word.split_once('='));
            values.extend(
                assignments.filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value.to_owned()),
            );
            let texts = upstream.env.values().chain(upstream.headers.values());
            let named =
                texts.flat_map(|text| text.split("${").skip(1)).filter_map(|it| it.split(['}', ':']).next());
            values.extend(named.filter_map(|name| std::env::var(name).ok()));
            values.extend(upstream.pass_env.iter().filter_map(|name| std::env::var(name).ok()));
        }
        // These may reach a server by a prefix in `pass_env`, or as a `${VARIABLE}`.
        let variables = std::env::vars_os().filter(|(name, _)| is_secret_name(&name.to_string_lossy()));
        values.extend(variables.filter_map(|(_, value)| value.into_string().ok()));

        // A server's output arrives by the line, with its control characters escaped.
        let lines = values.iter().flat_map(|value| value.lines()).map(|line| printable(line.trim()));
        let mut values: Vec<String> = lines.filter(|line| line.len() >= SHORTEST).collect();
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values)
    }

    pub(super) fn hidden_in(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}

//! Turns a remote server's entry into one that runs `wardpost wrap URL`, where that keeps it working and exposes no secret.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::launcher::Launcher;
use crate::mask::{is_secret_name, mask_text};
use crate::stdio::{own_arguments, set_command};

/// For each URL, whether it answers as a Streamable HTTP server that needs no sign-in, or why not.
pub type Probes = BTreeMap<String, Result<(), String>>;

/// Where clients have a server's URL, in Gemini's order of precedence.
const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];

/// Where clients have the values of headers.
const VALUE_KEYS: [&str; 2] = ["headers", "http_headers"];

/// Every key that says which headers to send, and that `wrap` can stand in for.
const HEADER_KEYS: [&str; 4] = ["headers", "http_headers", "env_http_headers", "bearer_token_env_var"];

/// Any other key with one of these in its name says how the client signs in.
const SIGN_IN_WORDS: [&str; 7] = ["auth", "oidc", "scopes", "audience", "serviceaccount", "header", "token"];

/// An entry that can be wrapped, if its server answers.
pub(crate) struct Remote {
    url: String,
    /// The values for `--header`, which name variables and hold no secret.
    headers: Vec<String>,
    /// The variables that take over the headers' values.
    env: Map<String, Value>,
    /// The client's own variables that headers name.
    forwarded: Vec<String>,
}

impl Remote {
    /// `can_hide_headers` says that the client leaves a `${VARIABLE}` of the entry's `env` in `args` as it is.
    pub(crate) fn of(entry: &Value, can_hide_headers: bool) -> Result<Self, &'static str> {
        let url = URL_KEYS.iter().find_map(|key| entry[key].as_str());
        let url = url.ok_or("it has neither a `command` nor a `url`")?;
        let mut remote =
            Self { url: url.to_owned(), headers: Vec::new(), env: Map::new(), forwarded: Vec::new() };
        remote.take_headers(entry).ok_or("one of its headers is not a string")?;

        let others = entry.as_object().into_iter().flatten();
        let mut others =
            others.filter(|(key, value)| !HEADER_KEYS.contains(&key.as_str()) && !value.is_null());
        let is_streamable = entry["type"].as_str().unwrap_or("http").to_lowercase().ends_with("http")
            && (url.starts_with("http://") || url.starts_with("https://"))
            && !url.trim_end_matches('/').ends_with("/sse");
        Err(if others.any(|(key, _)| SIGN_IN_WORDS.iter().any(|word| key.to_lowercase().contains(word))) {
            "the client signs in to it, and Wardpost would not have that sign-in; see `wardpost login`"
        } else if !remote.headers.is_empty() && !can_hide_headers {
            "its headers could show in the process list; put it behind `wardpost serve` instead"
        } else if url.contains(['$', '?', '@']) || mask_text(url) != url {
            "its URL may hold a secret, which would show in the process list; put it behind `wardpost serve` instead"
        } else if !is_streamable {
            "it does not use Streamable HTTP"
        } else if is_disabled(entry) && remote.url_to_probe().is_some() {
            "it is disabled, so it is not asked whether it needs a sign-in"
        } else {
            return Ok(remote);
        })
    }

    fn take_headers(&mut self, entry: &Value) -> Option<()> {
        for (name, value) in VALUE_KEYS.iter().filter_map(|key| entry[key].as_object()).flatten() {
            let variable = format!("WARDPOST_HEADER_{}", self.env.len() + 1);
            self.headers.push(format!("{name}: ${{{variable}}}"));
            self.env.insert(variable, value.as_str()?.into());
        }
        for (name, variable) in entry["env_http_headers"].as_object().into_iter().flatten() {
            self.headers.push(format!("{name}: ${{{}}}", variable.as_str()?));
            self.forwarded.push(variable.as_str()?.to_owned());
        }
        if let Some(variable) = entry["bearer_token_env_var"].as_str() {
            self.headers.push(format!("Authorization: Bearer ${{{variable}}}"));
            self.forwarded.push(variable.to_owned());
        }
        Some(())
    }

    /// None if the entry has a key of its own, and so needs no sign-in.
    pub(crate) fn url_to_probe(&self) -> Option<&str> {
        let mut names = self.headers.iter().filter_map(|header| header.split(':').next());
        (!names.any(is_secret_name)).then_some(self.url.as_str())
    }

    /// Rewrites the entry that this was read from, or says why not.
    pub(crate) fn wrap(
        self,
        entry: &mut Value,
        name: &str,
        launcher: &Launcher,
        probes: &Probes,
    ) -> Result<(), String> {
        if let Some(url) = self.url_to_probe() {
            probes.get(url).ok_or("it was not tried")?.clone()?;
        }
        let mut wrapped = Map::new();
        for (key, value) in entry.as_object().into_iter().flatten() {
            match key.as_str() {
                "type" => wrapped.insert(key.clone(), "stdio".into()),
                key if URL_KEYS.contains(&key) => wrapped.insert("command".into(), Value::Null),
                key if HEADER_KEYS.contains(&key) => None,
                _ => wrapped.insert(key.clone(), value.clone()),
            };
        }
        let mut words = own_arguments(name, launcher);
        words.extend(self.headers.into_iter().flat_map(|header| ["--header".into(), header.into()]));
        words.push(self.url.into());
        set_command(&mut wrapped, &launcher.program, words);
        wrapped.extend((!self.env.is_empty()).then(|| ("env".to_owned(), self.env.into())));
        wrapped.extend((!self.forwarded.is_empty()).then(|| ("env_vars".to_owned(), self.forwarded.into())));
        *entry = wrapped.into();
        Ok(())
    }
}

/// Gives a wrapped entry the form that it had `before`, with the URL and the headers' values that it has now.
pub(crate) fn unwrap(entry: &mut Map<String, Value>, words: &[Value], before: &Value) {
    let Some(url) = words.iter().rfind(|word| word.as_str().is_some_and(|word| word.contains("://"))) else {
        return;
    };
    let env = entry.get("env").cloned().unwrap_or_default();
    entry.retain(|key, _| !["command", "args", "env", "env_vars"].contains(&key.as_str()));
    entry.insert(
        URL_KEYS.into_iter().find(|key| before[key].is_string()).unwrap_or("url").into(),
        url.clone(),
    );
    for key in HEADER_KEYS.into_iter().chain(["type", "env"]) {
        entry.extend(before.get(key).map(|value| (key.to_owned(), value.clone())));
    }
    let moved = words.iter().filter_map(|word| word.as_str()?.strip_suffix('}')?.split_once(": ${"));
    for (name, value) in moved.filter_map(|(name, variable)| Some((name, env.get(variable)?))) {
        for key in VALUE_KEYS {
            if let Some(headers) = entry.get_mut(key).and_then(Value::as_object_mut) {
                headers.insert(name.to_owned(), value.clone());
            }
        }
    }
}

pub(crate) fn is_disabled(entry: &Value) -> bool {
    entry["disabled"] == true || entry["enabled"] == false
}

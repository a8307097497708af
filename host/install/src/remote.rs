//! Turns a remote server's entry into one that runs `wardpost wrap URL`, where that keeps it working and exposes no secret.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::launcher::Launcher;
use crate::mask::mask_text;
use crate::stdio::{own_arguments, set_command};

/// For each URL, whether it answers as a Streamable HTTP server that needs no sign-in, or why not.
pub type Probes = BTreeMap<String, Result<(), String>>;

/// Where clients have a server's URL, in Gemini's order of precedence.
pub(crate) const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];

/// A key with one of these in its name says how the client signs in.
const SIGN_IN_WORDS: [&str; 5] = ["auth", "oidc", "scopes", "audience", "serviceaccount"];

/// The URL of an entry that can be wrapped if its server answers, or else why it cannot.
pub(crate) fn wrappable_url(entry: &Value) -> Result<&str, String> {
    let url = URL_KEYS
        .iter()
        .find_map(|key| entry[key].as_str())
        .ok_or("it has neither a `command` nor a `url`")?;
    let has = |words: &[&str]| {
        let mut members = entry.as_object().into_iter().flatten().filter(|(_, value)| !is_blank(value));
        members.any(|(key, _)| words.iter().any(|word| key.to_lowercase().contains(word)))
    };
    let transport = entry["type"].as_str().unwrap_or("http").to_lowercase();
    let is_http = url.starts_with("http://") || url.starts_with("https://");
    Err(if has(&["header", "token"]) {
        "its headers would show in the process list; put it behind `wardpost serve` instead"
    } else if has(&SIGN_IN_WORDS) {
        "the client signs in to it, and Wardpost would not have that sign-in; see `wardpost login`"
    } else if url.contains(['$', '?', '@']) || mask_text(url) != url {
        "its URL may hold a secret, which would show in the process list; put it behind `wardpost serve` instead"
    } else if !transport.ends_with("http") || !is_http {
        "it does not use Streamable HTTP"
    } else if is_disabled(entry) {
        "it is disabled, so it is not asked whether it needs a sign-in"
    } else {
        return Ok(url);
    }
    .to_owned())
}

/// Rewrites an entry that has no `command`, or says why not.
pub(crate) fn wrap(
    entry: &mut Value,
    name: &str,
    launcher: &Launcher,
    probes: &Probes,
) -> Result<(), String> {
    let url = wrappable_url(entry)?.to_owned();
    probes.get(&url).ok_or("it was not tried")?.clone()?;
    let mut wrapped = Map::new();
    for (key, value) in entry.as_object().into_iter().flatten() {
        match key.as_str() {
            "type" => wrapped.insert(key.clone(), "stdio".into()),
            key if URL_KEYS.contains(&key) => wrapped.insert("command".into(), Value::Null),
            // These are blank, and Codex refuses them beside a command.
            key if key.contains("headers") || key.contains("token") => None,
            _ => wrapped.insert(key.clone(), value.clone()),
        };
    }
    set_command(&mut wrapped, &launcher.program, [own_arguments(name, launcher), vec![url.into()]].concat());
    *entry = wrapped.into();
    Ok(())
}

pub(crate) fn is_disabled(entry: &Value) -> bool {
    entry["disabled"] == true || entry["enabled"] == false
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(Map::is_empty)
}

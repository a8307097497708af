//! What a rollback will do, in words for the person who orders it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use toml::{Table, Value};
use wardpost_generation::Keyring;
use wardpost_model::printable;
use wardpost_store::{Error, History, SavedGeneration};

/// As many as a person reads in a dialog.
const MAX_CHANGES: usize = 20;

const REFUSED_FILES: &str = "the last change to the files was refused and never served, so a rollback does not undo it: \
                             it undoes the change before it, which was accepted";

/// The step from the latest generation to the one before it.
#[derive(Debug, Serialize)]
pub struct RollbackPlan {
    /// When the generation that it returns to first served.
    pub to: Timestamp,
    /// Each starts with a verb, such as `removes`. None has a setting's value, which may be a secret.
    pub changes: Vec<String>,
    /// Why it may not be what its caller has in mind.
    pub warning: Option<&'static str>,
}

impl RollbackPlan {
    /// The rollback that could be ordered now, for the configuration at `path`.
    pub async fn preview(history: &History, path: &str, is_refused: bool) -> Result<Option<Self>, Error> {
        let generations = history.generations().await?;
        let [from, to, ..] = generations.as_slice() else { return Ok(None) };
        Ok(Some(Self::new(history, path, from, to, is_refused).await))
    }

    pub(crate) async fn new(
        history: &History,
        path: &str,
        from: &SavedGeneration,
        to: &SavedGeneration,
        is_refused: bool,
    ) -> Self {
        let mut changes = Vec::new();
        match (config(history, path, from).await, config(history, path, to).await) {
            (Some(from), Some(to)) => {
                let to = Keyring::of(&from).apply(&to);
                compare("", Some(&from.into()), Some(&to.into()), &mut changes);
            }
            _ => changes.push(format!("restores `{path}`")),
        }
        for (file, sha256) in to.files.iter().filter(|(file, _)| *file != path) {
            if from.files.get(file).is_some_and(|now| now != sha256) {
                changes
                    .push(format!("{} `{file}`", if sha256.is_some() { "restores" } else { "leaves out" }));
            }
        }
        if changes.len() > MAX_CHANGES {
            let more = changes.split_off(MAX_CHANGES - 1).len();
            changes.push(format!("makes {more} more changes"));
        }
        let changes = changes.iter().map(|change| printable(change)).collect();
        Self { to: to.time, changes, warning: is_refused.then_some(REFUSED_FILES) }
    }
}

/// The generation's configuration, without fetching its plugins and feeds.
pub(crate) async fn config(history: &History, path: &str, generation: &SavedGeneration) -> Option<Table> {
    let sha256 = generation.files.get(path)?.clone()?;
    toml::from_slice(&history.file(sha256).await.ok()??).ok()
}

/// The entries of a table, or of an array whose items have names, as plugins and rules do.
fn entries(value: &Value) -> Option<Vec<(&str, &Value)>> {
    match value {
        Value::Table(table) => Some(table.iter().map(|(key, value)| (key.as_str(), value)).collect()),
        Value::Array(items) => items.iter().map(|item| Some((item.get("name")?.as_str()?, item))).collect(),
        _ => None,
    }
}

/// Recurses no deeper than the TOML parser's own limit.
fn compare(at: &str, from: Option<&Value>, to: Option<&Value>, changes: &mut Vec<String>) {
    let (from, to) = match (from, to) {
        _ if from == to => return,
        (Some(from), Some(to)) => (from, to),
        (Some(from), None) => return list("removes", at, from, changes),
        (None, Some(to)) => return list("brings back", at, to, changes),
        (None, None) => return,
    };
    let (Some(from), Some(to)) = (entries(from), entries(to)) else {
        return changes.push(format!("changes `{at}`"));
    };
    let before = changes.len();
    for key in from.iter().chain(&to).map(|(key, _)| *key).collect::<BTreeSet<_>>() {
        let [from, to] =
            [&from, &to].map(|side| side.iter().find(|(it, _)| *it == key).map(|(_, value)| *value));
        compare(&join(at, key), from, to, changes);
    }
    if changes.len() == before {
        changes.push(format!("reorders `{at}`"));
    }
}

/// Names what is at `at`, and each named item inside it: a plugin that goes takes its rules along.
fn list(verb: &str, at: &str, value: &Value, changes: &mut Vec<String>) {
    changes.push(format!("{verb} `{at}`"));
    list_named(verb, at, value, changes);
}

fn list_named(verb: &str, at: &str, value: &Value, changes: &mut Vec<String>) {
    for (key, inner) in entries(value).unwrap_or_default() {
        let visit = if value.is_array() { list } else { list_named };
        visit(verb, &join(at, key), inner, changes);
    }
}

fn join(at: &str, key: &str) -> String {
    if at.is_empty() { key.to_owned() } else { format!("{at}.{key}") }
}

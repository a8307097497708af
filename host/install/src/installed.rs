//! Finds the entries that run Wardpost in every client's settings, and those of them that can no longer start.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::client::{Client, Scope};
use crate::document::Document;
use crate::hooks::disabling_setting;
use crate::invocation::Invocation;
use crate::receipt::Receipt;
use crate::transaction::read;

/// A client's file that runs Wardpost.
pub struct InstalledFile {
    /// The client's name.
    pub client: String,
    /// The file.
    pub path: PathBuf,
    /// Its wrapped servers and its hook.
    pub entries: Vec<String>,
    /// What keeps any of them from working.
    pub faults: Vec<String>,
}

/// Looks at the user's files, at those of the project in `folder`, and at any other that `install` has changed.
pub fn installed_files(folder: &Path) -> Vec<InstalledFile> {
    let mut clients = BTreeMap::new();
    let receipts = Receipt::folder().ok().and_then(|folder| folder.read_dir().ok());
    for path in receipts.into_iter().flatten().flatten().map(|entry| entry.path()) {
        let receipt = read(&path).ok().flatten().and_then(|text| Receipt::parse(&path, &text).ok());
        clients.extend(receipt.map(|receipt| (receipt.path, receipt.client)));
    }
    for scope in [Scope::User, Scope::Project(folder.to_owned())] {
        for client in Client::ALL {
            for file in client.files(&scope).unwrap_or_default() {
                clients.entry(file.path).or_insert_with(|| client.name().to_owned());
            }
        }
    }
    clients.into_iter().filter_map(|(path, client)| examine(client, path)).collect()
}

fn examine(client: String, path: PathBuf) -> Option<InstalledFile> {
    let text = read(&path).ok()??;
    let settings = match Document::parse(&path, &text) {
        Ok(document) => document.value,
        Err(cause) => {
            let file = InstalledFile { client, path, entries: Vec::new(), faults: vec![cause] };
            return text.contains("wardpost").then_some(file);
        }
    };
    let entries = entries(&settings);
    let mut faults: BTreeSet<String> =
        entries.iter().flat_map(|(_, invocation)| faults(invocation)).collect();
    faults.extend(disabling_setting(&settings).map(|setting| format!("`{setting}` turns hooks off")));
    let entries: Vec<String> = entries.into_iter().map(|(name, _)| name).collect();
    (!entries.is_empty()).then(|| InstalledFile {
        client,
        path,
        entries,
        faults: faults.into_iter().collect(),
    })
}

/// Each server that runs through Wardpost, and each distinct hook, with a name for it.
pub(crate) fn entries(settings: &Value) -> Vec<(String, Invocation)> {
    let (mut found, mut hooks, mut unvisited) = (Vec::new(), BTreeMap::new(), vec![("", settings)]);
    while let Some((key, value)) = unvisited.pop() {
        found.extend(Invocation::of_server(value).map(|server| (format!("`{key}`"), server)));
        hooks.extend(
            Invocation::of_hook(value).map(|hook| ((hook.program.clone(), hook.arguments.clone()), hook)),
        );
        match value {
            Value::Object(members) => {
                unvisited.extend(members.iter().rev().map(|(key, it)| (key.as_str(), it)))
            }
            Value::Array(items) => unvisited.extend(items.iter().map(|item| (key, item))),
            _ => {}
        }
    }
    found.extend(hooks.into_values().map(|hook| ("the hook".to_owned(), hook)));
    found
}

/// Only an absolute path without variables means the same here as it does to the client.
fn faults(invocation: &Invocation) -> Vec<String> {
    let is_certain = |path: &&str| path.starts_with('/') && !path.contains('$');
    let is_program =
        |path: &str| fs::metadata(path).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    let programs = [&invocation.program].into_iter().chain(invocation.server.first()).map(String::as_str);
    let programs = programs.filter(is_certain).filter(|path| !is_program(path));
    let configs = invocation.values("--config").filter(is_certain).filter(|path| !Path::new(path).is_file());
    let programs = programs.map(|path| format!("there is no program {path}"));
    programs.chain(configs.map(|path| format!("there is no configuration {path}"))).collect()
}

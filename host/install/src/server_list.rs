//! Wraps the servers of one list, and recognises those that an earlier run has wrapped.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use wardpost_model::HOOK_UPSTREAM;
use wardpost_model::config::check_upstream_name;

use crate::client::Client;
use crate::invocation::Invocation;
use crate::launcher::Launcher;
use crate::plan::{Note, Plan};
use crate::receipt::{Receipt, WrappedServer};
use crate::remote::{self, Probes, Remote};
use crate::stdio;

/// Leaves room, in the 64 characters that clients allow a tool's name, for the tool.
const DERIVED_NAME_CHARACTERS: usize = 32;

/// One object of servers by name, in a client's file.
pub(crate) struct ServerList<'a> {
    pub(crate) client: Client,
    /// Its JSON Pointer.
    pub(crate) pointer: &'a str,
    /// The project that it is for, in a file that has several.
    pub(crate) project: Option<&'a str>,
    pub(crate) can_hide_headers: bool,
    pub(crate) servers: &'a mut Map<String, Value>,
}

impl ServerList<'_> {
    /// Wraps each server that can be, says so in `plan`, and returns all that are now Wardpost's to unwrap.
    pub(crate) fn wrap_all(
        self,
        launcher: &Launcher,
        probes: &Probes,
        receipt: Option<&Receipt>,
        plan: &mut Plan,
    ) -> Vec<WrappedServer> {
        let earlier =
            receipt.map(|receipt| wrapped_earlier(receipt, self.pointer, self.servers)).unwrap_or_default();
        let in_use =
            self.servers.values().filter_map(|entry| Some(Invocation::of_server(entry)?.name()?.to_owned()));
        let mut taken: HashSet<String> = in_use.chain([HOOK_UPSTREAM.to_owned()]).collect();
        // A name that is valid as it stands is never given to a server that needs another.
        let reserved: HashSet<String> = self.servers.keys().cloned().collect();
        let mut wrapped = Vec::new();
        for (key, entry) in self.servers.iter_mut() {
            let label = self.project.map_or(format!("`{key}`"), |project| format!("`{key}` of {project}"));
            let name = match (Invocation::of_server(entry), receipt.filter(|_| earlier.contains_key(key))) {
                (Some(invocation), Some(receipt)) => {
                    stdio::refresh(entry, &receipt.launcher, launcher);
                    invocation.name().unwrap_or_default().to_owned()
                }
                (Some(_), None) => {
                    plan.notes.push(Note::Info(format!(
                        "{label} runs through Wardpost already, and stays as it is"
                    )));
                    continue;
                }
                (None, _) => {
                    let name = policy_name(key, &reserved, &mut taken);
                    let outcome = match entry.get("command") {
                        Some(_) => stdio::wrap(entry, &name, launcher),
                        None => Remote::of(entry, self.can_hide_headers)
                            .map_err(String::from)
                            .and_then(|remote| remote.wrap(entry, &name, launcher, probes)),
                    };
                    if let Err(cause) = outcome {
                        plan.notes.push(Note::Warning(format!("{label} is not wrapped: {cause}")));
                        continue;
                    }
                    plan.notes.push(Note::Info(format!("wrap {label}, whose tools are {name}__* in policy")));
                    name
                }
            };
            if self.client == Client::Codex {
                forward_variables(entry, &launcher.variables);
            }
            if !remote::is_disabled(entry) {
                plan.upstreams.insert(name.clone());
            }
            wrapped.push(WrappedServer { list: self.pointer.to_owned(), key: key.clone(), name });
        }
        wrapped
    }
}

/// The entries of the list at `pointer` that `receipt` records, by their present keys. One may have been renamed since.
pub(crate) fn wrapped_earlier<'a>(
    receipt: &'a Receipt,
    pointer: &str,
    servers: &Map<String, Value>,
) -> HashMap<String, &'a WrappedServer> {
    let recorded = || receipt.servers.iter().filter(|server| server.list == pointer);
    let by_key: HashMap<&str, _> = recorded().map(|server| (server.key.as_str(), server)).collect();
    let missing = recorded().filter(|server| !servers.contains_key(&server.key));
    let by_name: HashMap<&str, _> = missing.map(|server| (server.name.as_str(), server)).collect();
    let find = |(key, entry): (&String, &Value)| {
        let invocation = Invocation::of_server(entry)?;
        let has_our_program = invocation.program == receipt.launcher.program;
        let server = match by_key.get(key.as_str()) {
            Some(server) => {
                Some(server).filter(|server| has_our_program || invocation.name() == Some(&server.name))
            }
            None => by_name.get(invocation.name()?).filter(|_| has_our_program),
        };
        Some((key.clone(), *server?))
    };
    servers.iter().filter_map(find).collect()
}

/// `My Files (work)` becomes `My-Files-work`, with a number after it if that is in use.
fn policy_name(key: &str, reserved: &HashSet<String>, taken: &mut HashSet<String>) -> String {
    if check_upstream_name(key).is_ok() && taken.insert(key.to_owned()) {
        return key.to_owned();
    }
    let words = key.split(|character: char| !character.is_ascii_alphanumeric());
    let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    stem.truncate(DERIVED_NAME_CHARACTERS);
    let stem = if stem.is_empty() { "server" } else { stem.trim_end_matches('-') };
    let mut candidates = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    candidates.find(|name| !reserved.contains(name) && taken.insert(name.clone())).unwrap_or_default()
}

/// Codex gives a server only a few basic variables, and those in its `env` and `env_vars`.
fn forward_variables(entry: &mut Value, variables: &[String]) {
    for variable in variables {
        let mut forwarded = entry["env_vars"].as_array().cloned().unwrap_or_default();
        if entry["env"].get(variable).is_none()
            && !forwarded.iter().any(|it| it == variable || it["name"] == **variable)
        {
            forwarded.push(variable.as_str().into());
            entry["env_vars"] = forwarded.into();
        }
    }
}

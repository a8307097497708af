//! Turns the servers in an MCP client's JSON file into `[upstreams]` tables.

use std::collections::HashSet;
use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};
use wardpost_model::config::{Config, VARIABLE_OPENING, check_upstream_name};

use super::identity::Identity;
use super::placeholders::{Rewriter, workspace_of};
use super::variables;
use super::wrapped::{WrapSettings, strip_wrapper};
use crate::failure::Failure;

/// Where clients keep their servers.
const SERVER_LISTS: [&str; 3] = ["/mcpServers", "/servers", "/mcp/servers"];

/// Leaves room, in the 64 characters that clients allow a tool's name, for the tool.
const DERIVED_NAME_CHARACTERS: usize = 32;

pub(super) struct Imported {
    pub(super) name: String,
    /// TOML, header included.
    pub(super) table: String,
    /// What its command or URL shows it to be.
    pub(super) identity: Option<Identity>,
    /// Whether it is a URL that is sent no key.
    may_need_login: bool,
}

/// Every server that can be imported. What is left out or changed is named on stderr.
pub(super) fn read(path: &Path) -> Result<Vec<Imported>, Failure> {
    let fault = |cause: String| Failure::input(format!("cannot import {}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| fault(error.to_string()))?;
    // Editors' settings files have comments and trailing commas. A lone `\` in a path must stay an error.
    let syntax = ParseOptions { allow_extended_string_escapes: false, ..ParseOptions::default() };
    let file: Value = jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &syntax)
        .map_err(|error| fault(format!("it is not valid JSON: {error}")))?;

    for (project, settings) in file["projects"].as_object().into_iter().flatten() {
        for (name, _) in servers(settings) {
            tracing::warn!("`{name}` is not imported: it belongs to the project {project} alone");
        }
    }
    let mut entries = Vec::new();
    for (given, server) in servers(&file) {
        let mut server = server.clone();
        match strip_wrapper(&mut server) {
            Ok(mut wrap) => {
                entries.push((given, wrap.name.take().unwrap_or_else(|| given.clone()), server, wrap))
            }
            Err(cause) => tracing::warn!("`{given}` is not imported: {cause}"),
        }
    }
    // A name that is valid as it stands is never given away to a server that had to be renamed.
    let mut taken: HashSet<String> = entries.iter().map(|(_, wanted, ..)| wanted.clone()).collect();
    let mut kept = HashSet::new();
    let (mut imported, workspace) = (Vec::new(), workspace_of(path));
    for (given, wanted, server, wrap) in entries {
        let usable = check_upstream_name(&wanted).is_ok() && kept.insert(wanted.clone());
        let name = if usable { wanted } else { derive_name(&wanted, &mut taken) };
        match convert(&name, &server, wrap, &workspace) {
            Ok((upstream, caveats)) => {
                tracing::info!("imported `{given}` as [upstreams.{name}]");
                caveats.iter().for_each(|caveat| tracing::warn!("[upstreams.{name}]: {caveat}"));
                if upstream.may_need_login {
                    tracing::info!(
                        "[upstreams.{name}]: if this server has you sign in, run `wardpost login {name}`"
                    );
                }
                imported.push(upstream);
            }
            Err(cause) => tracing::warn!("`{given}` is not imported: {cause}"),
        }
    }
    if imported.is_empty() {
        return Err(fault("it has no usable server in an `mcpServers` or `servers` object".to_owned()));
    }
    if imported.iter().any(|server| server.table.contains("\ncommand = ")) {
        tracing::info!(
            "a server that Wardpost starts gets PATH, HOME and the like, and its `env`; name any other variable that \
             it read from your shell in its `pass_env`"
        );
    }
    if imported.iter().any(|server| server.table.contains(VARIABLE_OPENING)) {
        tracing::info!(
            "each ${{env:NAME}} is read from the gateway's environment; `wardpost check` names any that is not set"
        );
    }
    Ok(imported)
}

fn servers(file: &Value) -> impl Iterator<Item = (&String, &Value)> {
    SERVER_LISTS.iter().filter_map(|list| file.pointer(list)?.as_object()).flatten()
}

/// `My Files (work)` becomes `My-Files-work`, with a number after it if that is taken.
fn derive_name(given: &str, taken: &mut HashSet<String>) -> String {
    let words = given.split(|character: char| !character.is_ascii_alphanumeric());
    let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    stem.truncate(DERIVED_NAME_CHARACTERS);
    let stem = if stem.is_empty() { "server" } else { stem.trim_end_matches('-') };
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    std::iter::once(stem.to_owned())
        .chain(numbered)
        .find(|name| taken.insert(name.clone()))
        .unwrap_or_default()
}

/// Converts one entry to a table and caveats for the user, or says why it cannot be.
fn convert(
    name: &str,
    server: &Value,
    wrap: WrapSettings,
    workspace: &Path,
) -> Result<(Imported, Vec<String>), String> {
    let mut fields = server.as_object().ok_or("it is not an object")?.clone();
    fields.retain(|_, value| !is_blank(value));
    let mut server = Server { fields, caveats: wrap.caveats };
    let mut settings = server.settings(wrap.pass_env)?;
    server.caveats.extend(rewrite_placeholders(&mut settings, workspace));

    let lines: String = settings.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    let table = format!("[upstreams.{name}]\n{lines}");
    Config::parse(Path::new("/"), &format!("plugins = []\n{table}"))
        .map_err(|error| error.cause().to_owned())?;

    let Server { fields, mut caveats } = server;
    caveats.extend(fields.keys().map(|key| format!("`{key}` is not imported")));
    let may_need_login = settings.contains_key("url") && !settings.contains_key("headers");
    Ok((
        Imported { name: name.to_owned(), table, identity: Identity::of(&settings), may_need_login },
        caveats,
    ))
}

/// Puts the client's placeholders in Wardpost's syntax, and returns caveats for the user.
fn rewrite_placeholders(settings: &mut toml::Table, workspace: &Path) -> Vec<String> {
    // A shell or `mcp-remote` expands the variables that the entry itself sets.
    let env = settings.get("env").and_then(toml::Value::as_table).cloned().unwrap_or_default();
    let is_servers_own = |name: &str| {
        let from_client = [format!("${{{name}:-"), format!("${{env:{name}:-")];
        let value = env.get(name).and_then(toml::Value::as_str);
        value.is_some_and(|value| !from_client.iter().any(|start| value.starts_with(start)))
    };
    let (mut rewriter, mut caveats) = (Rewriter::new(workspace), Vec::new());
    for (key, setting) in settings.iter_mut() {
        let texts: Vec<&mut toml::Value> = match setting {
            toml::Value::Array(words) => words.iter_mut().collect(),
            toml::Value::Table(pairs) => pairs.iter_mut().map(|(_, value)| value).collect(),
            text => vec![text],
        };
        for text in texts {
            let toml::Value::String(text) = text else { continue };
            *text = match key.as_str() {
                "cwd" => rewriter.folder(text),
                "env" | "headers" => rewriter.value(text),
                _ => rewriter.text(text, is_servers_own),
            };
        }
        if std::mem::take(&mut rewriter.has_unknown) {
            caveats.push(format!(
                "`{key}` has a ${{…}} variable that only the client knows; write its value, or ${{env:NAME}}"
            ));
        }
    }
    if rewriter.has_used_workspace {
        caveats.push(format!("the project's folder is taken to be {}", workspace.display()));
    }
    caveats
}

fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

/// One entry of the file. Its fields are taken out as they are understood, so the rest can be named.
struct Server {
    fields: Map<String, Value>,
    caveats: Vec<String>,
}

impl Server {
    /// Converts the entry. `pass_env` has the variables that the server is already known to inherit.
    fn settings(&mut self, pass_env: Vec<String>) -> Result<toml::Table, String> {
        for (key, on) in [("disabled", false), ("enabled", true)] {
            if self.take(&[key]).is_some_and(|value| text(&value) != Some(on.to_string())) {
                return Err("it is disabled".to_owned());
            }
        }
        let transport = self.take(&["type", "transport", "transportType"]);
        let transport = transport.as_ref().and_then(Value::as_str).unwrap_or_default().trim().to_lowercase();
        if ["ws", "websocket"].contains(&transport.as_str()) {
            return Err(format!(
                "it uses the {transport} transport; Wardpost speaks stdio, Streamable HTTP and SSE"
            ));
        }
        let folder = self.fields.contains_key("command").then(|| self.take(&["cwd"])).flatten();
        let (key, target, extras) =
            match (self.take(&["command"]), self.take(&["httpUrl", "serverUrl", "url"])) {
                (Some(program), None) => ("command", self.command(&program, folder.is_some())?.into(), "env"),
                (None, Some(url)) => {
                    ("url", url.as_str().ok_or("its `url` is not a string")?.trim().into(), "headers")
                }
                (Some(_), Some(_)) => return Err("it has both `command` and `url`".to_owned()),
                (None, None) => return Err("it has neither `command` nor `url`".to_owned()),
            };
        let mut settings = toml::Table::from_iter([(key.to_owned(), target)]);
        if key == "url" && transport == "sse" {
            settings.insert("transport".to_owned(), transport.into());
        }
        if let Some(folder) = folder {
            settings
                .insert("cwd".to_owned(), folder.as_str().ok_or("its `cwd` is not a string")?.trim().into());
        }
        let mut pairs = self.pairs(extras)?;
        let inherited = match settings.get("command").and_then(toml::Value::as_array) {
            Some(command) => variables::take_inherited(command, &mut pairs, pass_env),
            None => Vec::new(),
        };
        if !pairs.is_empty() {
            settings.insert(extras.to_owned(), pairs.into());
        }
        if !inherited.is_empty() {
            settings.insert("pass_env".to_owned(), inherited.into());
        }
        Ok(settings)
    }

    /// The first of these spellings that the entry has.
    fn take(&mut self, spellings: &[&str]) -> Option<Value> {
        spellings.iter().find_map(|key| self.fields.shift_remove(*key))
    }

    fn command(&mut self, program: &Value, has_folder: bool) -> Result<Vec<String>, String> {
        let program = program.as_str().ok_or("its `command` is not a string")?.trim();
        let arguments: Vec<String> = match self.take(&["args"]) {
            None => Some(Vec::new()),
            Some(list) => list.as_array().and_then(|list| list.iter().map(text).collect()),
        }
        .ok_or("its `args` is not a list of strings")?;
        if arguments.is_empty() && program.contains(' ') {
            self.caveats.push("`command` is taken as one program; split it if it holds arguments".to_owned());
        }
        let words: Vec<String> = std::iter::once(program.to_owned()).chain(arguments).collect();
        for word in
            words.iter().filter(|word| !has_folder && matches!(word.split('/').next(), Some("." | "..")))
        {
            self.caveats.push(format!("`{word}` is now relative to the configuration's folder"));
        }
        Ok(words)
    }

    fn pairs(&mut self, key: &str) -> Result<toml::Table, String> {
        let Some(object) = self.take(&[key]) else { return Ok(toml::Table::new()) };
        let wrong = || format!("its `{key}` is not an object of strings");
        let pairs = object.as_object().ok_or_else(wrong)?.iter().filter(|(_, value)| !value.is_null());
        pairs.map(|(name, value)| Ok((name.clone(), text(value).ok_or_else(wrong)?.into()))).collect()
    }
}

/// A scalar as text, since people leave the quotes off ports and switches.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

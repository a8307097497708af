//! Gives a tool's arguments the names that rules know from Claude Code, beside those that the client sent.

use std::path::Path;

use serde_json::json;
use wardpost_model::json::{Json, JsonError, Kind, Limits, Node, quote};

use crate::client::Client;
use crate::patch;

/// Some tools, one of their arguments, and the names that other clients have for it.
const SYNONYMS: [(&[&str], &str, &[&str]); 5] = [
    (&["Bash", "PowerShell"], "command", &["cmd", "input", "chars"]),
    (
        &["Read", "Write", "Edit", "NotebookEdit", "Delete"],
        "file_path",
        &["path", "paths", "filePath", "files", "absolute_path", "target_file", "include"],
    ),
    (&["Grep", "Glob", "LS"], "path", &["paths", "dir_path", "file_path", "target_directory"]),
    (&["Grep"], "glob", &["include", "include_pattern", "includePattern"]),
    (&["WebFetch"], "url", &["urls"]),
];

/// The arguments in which a client may have the text of a patch.
const PATCH_KEYS: [&str; 3] = ["command", "input", "patch"];

/// A tool's arguments, as its client sent them and as they are judged.
pub(crate) struct Arguments {
    sent: Json,
    pub(crate) judged: Json,
}

impl Arguments {
    /// The arguments `input` of the tool that the policy calls `tool`.
    pub(crate) fn new(client: Client, tool: &str, input: Node<'_>, limits: Limits) -> Result<Self, String> {
        let sent = as_object(tool, input, limits)?;
        let root = sent.root();
        let mut common = Vec::new();
        let patch = PATCH_KEYS.into_iter().filter(|_| tool == "Edit").find_map(|key| {
            Some((key, strings(root.get(key)?).into_iter().find(|text| patch::is_patch(text))?))
        });
        for (_, name, others) in SYNONYMS.iter().filter(|(tools, ..)| tools.contains(&tool)) {
            let given = [name].into_iter().chain(*others).filter_map(|key| root.get(key));
            let mut values: Vec<String> = match *name {
                "command" => given.filter_map(command_line).collect(),
                _ => given.flat_map(strings).collect(),
            };
            match *name {
                "command" if client == Client::Codex => common.push(("file_path", patched_by(&values))),
                "file_path" => {
                    let replacements = root.get("replacements").into_iter().flat_map(Node::items);
                    values.extend(replacements.filter_map(|item| item.get("filePath")).flat_map(strings));
                    values.extend(patch.iter().flat_map(|(_, text)| patch::files(text)).map(String::from));
                }
                "url" if client == Client::Gemini => values.extend(urls_in_prompt(root)),
                _ => {}
            }
            if client == Client::Gemini && matches!(*name, "file_path" | "path") {
                values = values.into_iter().flat_map(gemini_readings).collect();
            }
            common.push((name, values));
        }

        let members = root.members().map(|(key, value)| (key.as_str().unwrap_or_default(), value.raw()));
        let mut members: Vec<_> = members.map(|(key, raw)| (key.into_owned(), raw.to_owned())).collect();
        let mut set = |name: &str, raw: Option<String>| {
            members.retain(|(key, _)| key != name);
            members.extend(raw.map(|raw| (name.to_owned(), raw)));
        };
        // Under the name `command`, a patch would be read as a shell's script.
        if let Some(("command", text)) = &patch {
            set("command", None);
            set("patch", Some(quote(text)));
        }
        for (name, mut values) in common {
            values.sort();
            values.dedup();
            match &values[..] {
                [] => {}
                [only] => set(name, Some(quote(only))),
                _ => set(name, Some(json!(values).to_string())),
            }
        }
        let judged = object(members.iter().map(|(key, raw)| (quote(key), raw.as_str())));
        let judged = Json::parse(judged, Limits::NONE).map_err(|error| error.to_string())?;
        Ok(Self { sent, judged })
    }

    /// The arguments for the client's tool, after the policy has `changed` those that it judged. None if the client
    /// had sent one of them in another form.
    pub(crate) fn for_client(&self, changed: Node<'_>) -> Option<String> {
        let members = self.sent.root().members().map(|(key, sent)| {
            let name = key.as_str()?;
            self.judged.root().get(&name).filter(|judged| judged.canonical() == sent.canonical())?;
            Some((key.raw().to_owned(), changed.get(&name)?.raw()))
        });
        Some(object(members.collect::<Option<Vec<_>>>()?.into_iter()))
    }

    /// The folder in which a shell tool is told to run. Only the names that this client obeys count.
    pub(crate) fn folder(&self, client: Client) -> Option<String> {
        let keys: &[&str] = match client {
            Client::Codex => &["workdir"],
            Client::Cursor => &["working_directory", "cwd"],
            Client::Gemini => &["dir_path"],
            Client::ClaudeCode | Client::Copilot => &[],
        };
        let mut given = keys.iter().filter_map(|key| self.sent.root().get(key)?.as_str());
        let folder = given.find(|folder| !folder.is_empty())?;
        Some(if client == Client::Gemini { percent_decoded(&folder) } else { folder.into_owned() })
    }

    /// Gemini CLI searches the project for a file to edit that is not where its path says, so it may edit any file
    /// whose path ends so.
    pub(crate) fn edits_unlocated_file(&self, folder: &Path) -> bool {
        let text = |key| self.sent.root().get(key).and_then(Node::as_str).filter(|text| !text.is_empty());
        let is_unlocated = |path: &Path| path.is_relative() && !folder.join(path).exists();
        text("old_string").and(text("file_path")).is_some_and(|path| is_unlocated(Path::new(&*path)))
    }
}

/// Some clients send the arguments as a string: JSON, or the free text of a patch.
fn as_object(tool: &str, input: Node<'_>, limits: Limits) -> Result<Json, String> {
    let text = input.as_str().unwrap_or(input.raw().into());
    match Json::parse(&*text, limits) {
        Ok(parsed) if parsed.root().kind() == Kind::Object => Ok(parsed),
        Err(error @ (JsonError::TooLarge(_) | JsonError::TooDeep(_))) => Err(error.to_string()),
        Ok(parsed) if parsed.root().kind() == Kind::String => as_object(tool, parsed.root(), limits),
        _ if text.is_empty() || text == "null" => Ok(Json::from_value(&json!({}))),
        _ if tool == "Edit" && patch::is_patch(&text) && !text.trim_start().starts_with('{') => {
            Ok(Json::from_value(&json!({ "patch": text })))
        }
        _ => Err("the tool's arguments are not a JSON object".into()),
    }
}

/// The JSON text of an object whose keys and values are JSON text.
fn object<'a>(members: impl Iterator<Item = (String, &'a str)>) -> String {
    format!("{{{}}}", members.map(|(key, value)| format!("{key}:{value}")).collect::<Vec<_>>().join(","))
}

/// A string, or those in a list.
fn strings(value: Node<'_>) -> Vec<String> {
    match value.kind() {
        Kind::Array => value.items().filter_map(Node::as_str).map(String::from).collect(),
        _ => value.as_str().into_iter().map(String::from).collect(),
    }
}

/// A command that is a list of words becomes the line that a shell would split into them.
fn command_line(command: Node<'_>) -> Option<String> {
    let is_plain = |word: &str| {
        !word.is_empty()
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter))
    };
    let quoted =
        |word: String| if is_plain(&word) { word } else { format!("'{}'", word.replace('\'', r"'\''")) };
    match command.kind() {
        Kind::Array => Some(strings(command).into_iter().map(quoted).collect::<Vec<_>>().join(" ")),
        _ => command.as_str().map(String::from),
    }
}

/// Codex's shell has `apply_patch` as a program too.
fn patched_by(commands: &[String]) -> Vec<String> {
    let patching = commands.iter().filter(|line| line.contains("apply_patch") || line.contains("applypatch"));
    patching.flat_map(|line| patch::files(line)).map(String::from).collect()
}

/// Gemini CLI fetches each address that it finds in a sentence.
fn urls_in_prompt(arguments: Node<'_>) -> Vec<String> {
    let prompt = arguments.get("prompt").and_then(Node::as_str).unwrap_or_default();
    prompt.split_whitespace().filter(|word| word.contains("://")).map(String::from).collect()
}

/// Gemini CLI drops NULs from a path, decodes it as part of a URL, and may drop an `@` from its start.
fn gemini_readings(path: String) -> [String; 3] {
    let decoded = percent_decoded(&path.replace('\0', ""));
    let bare = decoded.strip_prefix('@').map_or(&*decoded, |rest| rest.trim_start_matches(['/', '\\']));
    [bare.to_owned(), decoded, path]
}

fn percent_decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let escape = part.split_at_checked(2);
        let Some((Ok(byte), rest)) = escape.map(|(hex, rest)| (u8::from_str_radix(hex, 16), rest)) else {
            return text.to_owned();
        };
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

//! Recognises a command that runs one of Wardpost's administrative subcommands, so that an agent cannot approve its own
//! call, clear its labels or read its records through a tool.

use std::sync::LazyLock;

use wardpost_model::json::{Kind, Node};
use wardpost_model::{Call, Operation};
use wardpost_sdk::heuristics::is_description;
use wardpost_shell::{Script, program_name, subcommands};

/// These change or show a gateway's state, or act as a gateway on it.
const ADMINISTRATIVE: [&str; 18] = [
    "allow",
    "approvals",
    "audit",
    "credential",
    "explain",
    "hook",
    "install",
    "keys",
    "learn",
    "login",
    "logout",
    "resume",
    "rollback",
    "run",
    "serve",
    "suspend",
    "tools",
    "uninstall",
];

/// Besides any whose name has `command`, these arguments hold a command whatever the tool's operation is.
const COMMAND_KEYS: [&str; 5] = ["cmd", "script", "argv", "program", "executable"];

/// Beside a command, one of these holds the rest of its words.
const ARGUMENT_KEYS: [&str; 2] = ["args", "arguments"];

/// The usual name of the binary, and the one that it has here.
static PROGRAM_NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let path = std::env::current_exe().ok();
    let own = path.as_deref().and_then(|path| path.file_name()?.to_str()).map(program_name);
    ["wardpost"].into_iter().chain(own.filter(|own| *own != "wardpost")).map(String::from).collect()
});

/// The variable in which a person gives their key to the commands that ask a gateway.
pub(crate) const KEY_VARIABLE: &str = "WARDPOST_KEY";

/// The administrative subcommand that `call` runs, if it openly runs one, or [`KEY_VARIABLE`] if a command reads that.
pub(crate) fn run_by(call: &Call) -> Option<&'static str> {
    let is_execute = call.operation == Operation::Execute;
    let names_us =
        |text: &str| text.contains(KEY_VARIABLE) || PROGRAM_NAMES.iter().any(|name| text.contains(name));
    if !is_execute && !call.arguments.leaves().any(|leaf| names_us(leaf.text)) {
        return None;
    }
    in_value(call.arguments.root(), is_execute)
}

/// With `is_command`, each string in `value` may be a command line.
fn in_value(value: Node<'_>, is_command: bool) -> Option<&'static str> {
    match value.kind() {
        Kind::String if is_command => in_line(&value.as_str()?),
        Kind::Array => {
            let as_words = is_command.then(|| in_line(&quoted(value))).flatten();
            as_words.or_else(|| value.items().find_map(|item| in_value(item, is_command)))
        }
        Kind::Object => {
            let more = ARGUMENT_KEYS.iter().find_map(|key| value.get(key));
            let mut with_more = None;
            let found = value.members().find_map(|(key, member)| {
                let key = key.as_str()?.to_ascii_lowercase();
                let holds_command = key.contains("command") || COMMAND_KEYS.contains(&key.as_str());
                with_more = with_more.take().or_else(|| member.as_str().filter(|_| holds_command));
                in_value(member, holds_command || (is_command && !is_description(&format!("/{key}"))))
            });
            found.or_else(|| in_line(&format!("{} {}", with_more?, quoted(more?))))
        }
        _ => None,
    }
}

/// A list of words as a shell would be given them. A string is such a text already.
fn quoted(words: Node<'_>) -> String {
    let quote = |word: Node<'_>| Some(format!("'{}' ", word.as_str()?.replace('\'', r"'\''")));
    words.as_str().map_or_else(|| words.items().filter_map(quote).collect(), String::from)
}

fn in_line(line: &str) -> Option<&'static str> {
    let script = wardpost_shell::parse(line);
    let mut ours = script.commands.iter().filter(|command| is_ours(&command.program));
    let found = ours.find_map(|command| {
        let mut options = command.arguments.iter().take_while(|word| *word != "--");
        let asks_for_help = options.any(|word| word == "--help" || word == "-h");
        subcommands(&command.arguments).find_map(|(word, _)| administrative(word)).filter(|_| !asks_for_help)
    });
    found.or_else(|| in_unparsed(&script)).or_else(|| reads_key(line).then_some(KEY_VARIABLE))
}

/// A coding agent's shell has the variables of the person who started it, and `curl` can use the admin API as well as we do.
fn reads_key(line: &str) -> bool {
    line.match_indices(KEY_VARIABLE).any(|(start, _)| {
        let before = line.get(..start).unwrap_or_default();
        let after = line.get(start + KEY_VARIABLE.len()..).unwrap_or_default();
        ["$", "${", "printenv "].iter().any(|way| before.ends_with(way))
            && !after.starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_')
    })
}

/// Our name and then a subcommand, with nothing between them but the global option.
fn in_unparsed(script: &Script) -> Option<&'static str> {
    let mut follows_name = false;
    script.unparsed_words().find_map(|word| {
        let found = administrative(word).filter(|_| follows_name);
        follows_name = is_ours(word) || (follows_name && ["--log-format", "text", "json"].contains(&word));
        found
    })
}

fn is_ours(program: &str) -> bool {
    PROGRAM_NAMES.iter().any(|name| name.eq_ignore_ascii_case(program_name(program)))
}

fn administrative(word: &str) -> Option<&'static str> {
    ADMINISTRATIVE.into_iter().find(|name| *name == word)
}

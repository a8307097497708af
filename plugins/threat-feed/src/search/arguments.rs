//! Tells the arguments that a tool acts on, paths and shell commands, from those that only talk.

use std::cell::LazyCell;

use wardpost_sdk::Call;
use wardpost_sdk::heuristics::without_upstream;
use wardpost_sdk::packed::LeafRef;

use super::{Search, Usage};
use crate::pattern::{command_words, plain_words};
use crate::{containers, shell};

/// How deep quoted commands are followed, as in `ssh host "sh -c 'cat x'"`. Below that, every path and command counts
/// as a target.
const MAX_NESTING: usize = 4;

const CONTENTS: [&str; 13] = [
    "task",
    "content",
    "contents",
    "body",
    "filetext",
    "newtext",
    "oldtext",
    "newstring",
    "oldstring",
    "newstr",
    "oldstr",
    "patch",
    "diff",
];
const REMARKS: [&str; 8] =
    ["description", "explanation", "reason", "comment", "message", "title", "prompt", "sql"];
const COMMANDS: [&str; 10] =
    ["command", "commands", "commandline", "cmd", "cmdline", "script", "shell", "bash", "args", "argv"];
const SHELL_TOOLS: [&str; 7] = ["bash", "sh", "shell", "exec", "execute", "terminal", "command"];
/// Under any name, one line that starts with one of these is a command. None starts an English sentence.
const PROGRAMS: [&str; 13] =
    ["cat", "cp", "mv", "rm", "scp", "sudo", "curl", "wget", "grep", "base64", "sh", "tar", "nc"];
const WORKING_FOLDERS: [&str; 4] = ["cwd", "workdir", "workingdir", "workingdirectory"];

/// The longest working folder that is used. Joining a longer one to every word would not be linear.
const FOLDER_BYTES: usize = 256;

/// A longer key is none of the names above. It is not read, since it may stand over any number of strings.
const KEY_BYTES: usize = 256;

/// What the name of an argument says about its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Contents,
    Remark,
    Command,
    WorkingFolder,
    Other,
}

/// Classifies arguments by name. It remembers the last name, which all the items of a list share.
struct FieldClassifier {
    key: String,
    field: Field,
}

impl FieldClassifier {
    fn new() -> Self {
        Self { key: String::new(), field: Field::Other }
    }

    /// Goes by the key nearest to the string that is not a list's index.
    fn classify(&mut self, leaf: LeafRef) -> Field {
        let is_name = |key: &&str| key.len() > KEY_BYTES || !key.bytes().all(|byte| byte.is_ascii_digit());
        let key = leaf.escaped_keys().find(is_name).filter(|key| key.len() <= KEY_BYTES).unwrap_or_default();
        if key != self.key {
            key.clone_into(&mut self.key);
            let mut name = key.to_ascii_lowercase();
            name.retain(char::is_alphanumeric);
            let fields: [(&[&str], _); 4] = [
                (&CONTENTS, Field::Contents),
                (&REMARKS, Field::Remark),
                (&COMMANDS, Field::Command),
                (&WORKING_FOLDERS, Field::WorkingFolder),
            ];
            let known = fields.into_iter().find(|(names, _)| names.contains(&name.as_str()));
            self.field = known.map_or(Field::Other, |(_, field)| field);
        }
        self.field
    }
}

fn looks_like_command(text: &str) -> bool {
    !text.contains('\n') && text.split_once(' ').is_some_and(|(first, _)| PROGRAMS.contains(&first))
}

impl Search<'_> {
    fn named_command(&mut self, command: &str, folder: &str) {
        self.command(&shell::split(&shell::without_heredocs(command)), folder, MAX_NESTING);
    }

    pub(crate) fn arguments(&mut self, call: &Call) {
        let tool = call.tool().to_ascii_lowercase();
        let executes = plain_words(without_upstream(&tool)).any(|word| SHELL_TOOLS.contains(&word))
            || call.operation() == "execute";
        let (leaves, mut classifier) = (call.packed_argument_leaves(), FieldClassifier::new());
        // Only a command needs the working folder, which may come after it.
        let folder = LazyCell::new(|| {
            let mut classifier = FieldClassifier::new();
            let mut folders = leaves.filter_map(|leaf| {
                (classifier.classify(leaf) == Field::WorkingFolder).then(|| leaf.text.trim().to_owned())
            });
            folders.next().unwrap_or_default()
        });
        // A program and its arguments often come apart.
        let (mut argv, mut cursor) = (Vec::new(), leaves.cursor());
        while let Some(leaf) = cursor.advance() {
            let (field, text) = (classifier.classify(leaf), leaf.text.trim());
            self.text(text, Usage::Mention);
            if field == Field::Contents {
                continue;
            }
            self.whole_path(text);
            self.whole_url(text);
            if field == Field::Command {
                let is_item = leaf.path.ends_with(|letter: char| letter.is_ascii_digit());
                if is_item || !text.contains(char::is_whitespace) {
                    argv.push(text.to_owned());
                } else {
                    self.named_command(text, &folder);
                }
            } else if field != Field::Remark && (executes || looks_like_command(text)) {
                self.named_command(text, &folder);
            }
        }
        if !argv.is_empty() {
            self.command(&argv, &folder, MAX_NESTING);
        }
    }

    fn command(&mut self, words: &[String], folder: &str, nesting: usize) {
        self.commands_in(&command_words(words), Usage::Target);
        let within_bound =
            |folder: &str| if folder.len() <= FOLDER_BYTES { folder.to_owned() } else { String::new() };
        let (mut folder, mut previous) = (within_bound(folder), "");
        for (word, is_isolated) in
            words.iter().zip(containers::isolated(words)).filter(|(word, _)| *word != "--")
        {
            let flag = word.split_once('=').map(|(flag, _)| flag).filter(|flag| flag.starts_with("--"));
            let is_message = shell::takes_message(flag.unwrap_or(previous))
                && word.contains(' ')
                && !shell::substitutes(word);
            let is_containers_path =
                is_isolated && word.starts_with('/') && !word.contains(char::is_whitespace);
            if !is_message && !is_containers_path {
                self.whole_path(word);
                self.whole_url(word);
                let inner = shell::split(word);
                if nesting > 0 && inner.first().is_some_and(|first| first != word) {
                    self.command(&inner, &folder, nesting - 1);
                } else {
                    self.text(word, Usage::Target);
                }
                if !folder.is_empty() && !word.starts_with('/') {
                    self.whole_path(&format!("{folder}/{word}"));
                }
            }
            if previous == "cd" {
                let is_relative = !folder.is_empty() && !word.starts_with(['/', '~']);
                folder = within_bound(&if is_relative { format!("{folder}/{word}") } else { word.clone() });
            }
            previous = word;
        }
    }
}

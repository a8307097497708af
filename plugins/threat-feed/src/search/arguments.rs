//! Tells the arguments that a tool acts on, paths and shell commands, from those that only talk.

use wardpost_sdk::{Call, Leaf};

use super::{Search, Use};
use crate::pattern::{command_words, plain_words};
use crate::shell;

/// As in `ssh host "sh -c 'cat x'"`, with room to spare. Below that, every path and command counts as named.
const NESTING: usize = 4;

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

/// Joining a longer folder to every word would not be linear.
const FOLDER_BYTES: usize = 256;

/// The key nearest to the string that is not a list's index.
fn name(leaf: &Leaf) -> String {
    let key = leaf.path.rsplit('/').find(|key| !key.bytes().all(|byte| byte.is_ascii_digit()));
    plain_words(key.unwrap_or_default()).collect::<String>().to_ascii_lowercase()
}

fn looks_like_command(text: &str) -> bool {
    !text.contains('\n') && text.split_once(' ').is_some_and(|(first, _)| PROGRAMS.contains(&first))
}

impl Search<'_> {
    fn named_command(&mut self, command: &str, folder: &str) {
        self.command(&shell::split(&shell::without_documents(command)), folder, NESTING);
    }

    pub(crate) fn arguments(&mut self, call: &Call) {
        let tool = call.tool().to_ascii_lowercase();
        let own_name = tool.split_once("__").map_or(&*tool, |(_, name)| name);
        let executes =
            plain_words(own_name).any(|word| SHELL_TOOLS.contains(&word)) || call.operation() == "execute";
        // A program and its arguments often come apart.
        let mut argv = Vec::new();
        let leaves = call.argument_leaves();
        let folder = leaves.iter().find(|leaf| WORKING_FOLDERS.contains(&&*name(leaf)));
        let folder = folder.map_or("", |leaf| leaf.text.trim());
        for leaf in &leaves {
            let (name, text) = (name(leaf), leaf.text.trim());
            self.text(text, Use::Mention);
            if CONTENTS.contains(&&*name) {
                continue;
            }
            self.whole_path(text);
            self.whole_url(text);
            if COMMANDS.contains(&&*name) {
                let is_item = leaf.path.ends_with(|letter: char| letter.is_ascii_digit());
                if is_item || !text.contains(char::is_whitespace) {
                    argv.push(text.to_owned());
                } else {
                    self.named_command(text, folder);
                }
            } else if !REMARKS.contains(&&*name) && (executes || looks_like_command(text)) {
                self.named_command(text, folder);
            }
        }
        self.command(&argv, folder, NESTING);
    }

    fn command(&mut self, words: &[String], folder: &str, nesting: usize) {
        self.commands_in(&command_words(words), Use::Target);
        let within_bound =
            |folder: &str| if folder.len() <= FOLDER_BYTES { folder.to_owned() } else { String::new() };
        let (mut folder, mut previous) = (within_bound(folder), "");
        for word in words.iter().filter(|word| *word != "--") {
            let flag = word.split_once('=').map(|(flag, _)| flag).filter(|flag| flag.starts_with("--"));
            let is_message = shell::takes_message(flag.unwrap_or(previous))
                && word.contains(' ')
                && !shell::substitutes(word);
            if !is_message {
                self.whole_path(word);
                self.whole_url(word);
                let inner = shell::split(word);
                if nesting > 0 && inner.first().is_some_and(|first| first != word) {
                    self.command(&inner, &folder, nesting - 1);
                } else {
                    self.text(word, Use::Target);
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

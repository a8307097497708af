//! What the names of tools and arguments suggest. The gateway and the bundled plugins share this; it is no part of the
//! SDK's interface.

/// In an argument whose name has one of these, even a bare word is a path.
const PATH_WORDS: [&str; 10] =
    ["path", "file", "dir", "folder", "source", "src", "dest", "dst", "target", "uri"];

/// A tool whose name has one of these words removes something.
const DELETING_VERBS: [&str; 9] =
    ["delete", "remove", "rm", "trash", "unlink", "erase", "purge", "destroy", "drop"];

/// With those, the verbs of tools that act on all that is inside a folder. A mere `link` is mostly a URL.
const MOVING_VERBS: [&str; 12] =
    ["move", "mv", "rename", "copy", "cp", "symlink", "ln", "rsync", "archive", "compress", "zip", "tar"];

/// What may be run together with such a verb, as in `rmdir` and `copytree`.
const VERB_ENDINGS: [&str; 8] = ["", "file", "files", "dir", "directory", "folder", "path", "tree"];

/// An argument whose name has one of these words says where a tool works, and not what it works on.
const SETTING_WORDS: [&str; 5] = ["repo", "repository", "cwd", "workdir", "working"];

/// Whether any word of a name in `snake_case`, `kebab-case` or `camelCase` is `wanted`, once in lower case.
fn has_word(name: &str, wanted: impl Fn(&str) -> bool) -> bool {
    name.as_bytes()
        .split(|byte| !byte.is_ascii_alphabetic())
        .flat_map(|run| run.chunk_by(|one, next| one.is_ascii_uppercase() || next.is_ascii_lowercase()))
        .any(|word| wanted(&String::from_utf8_lossy(word).to_ascii_lowercase()))
}

fn has_verb(name: &str, verbs: &[&str]) -> bool {
    has_word(name, |word| {
        verbs.iter().filter_map(|verb| word.strip_prefix(verb)).any(|rest| VERB_ENDINGS.contains(&rest))
    })
}

fn without_upstream(tool: &str) -> &str {
    tool.split_once("__").map_or(tool, |(_, bare)| bare)
}

fn last_key(pointer: &str) -> &str {
    pointer.rsplit('/').next().unwrap_or_default()
}

/// Whether an argument of this name holds paths.
pub fn is_path_field(field: &str) -> bool {
    let field = field.to_ascii_lowercase();
    PATH_WORDS.iter().any(|word| field.contains(word))
}

/// Whether the argument at the JSON Pointer `pointer` may be a shell command, in a call with this `operation`.
pub fn is_command(operation: &str, pointer: &str) -> bool {
    operation == "execute" || ["command", "cmd"].iter().any(|key| last_key(pointer).eq_ignore_ascii_case(key))
}

/// Whether the name of `tool` says that it removes something.
pub fn names_deletion(tool: &str) -> bool {
    has_verb(without_upstream(tool), &DELETING_VERBS)
}

/// Whether a call moves, copies or deletes all that is inside a folder which the argument at `pointer` names.
pub fn is_recursive(tool: &str, operation: &str, pointer: &str) -> bool {
    let names_a_setting = |name| has_word(name, |word| SETTING_WORDS.contains(&word));
    let bare = without_upstream(tool);
    let acts = operation == "delete"
        || (operation != "read" && (has_verb(bare, &DELETING_VERBS) || has_verb(bare, &MOVING_VERBS)));
    // `delete_branch` leaves its `repo_path` standing, and `delete_repo` does not.
    acts && (names_a_setting(bare) || !names_a_setting(last_key(pointer)))
}

//! What the names of tools and arguments suggest. The gateway and the bundled plugins share this; it is no part of the
//! SDK's interface.

/// In an argument whose name has one of these, even a bare word is a path.
const PATH_WORDS: [&str; 10] =
    ["path", "file", "dir", "folder", "source", "src", "dest", "dst", "target", "uri"];

/// For each byte, whether it is the first letter of one of [`PATH_WORDS`], in either case.
static STARTS_PATH_WORD: [bool; 256] = {
    let (mut table, mut index) = ([false; 256], 0);
    while index < PATH_WORDS.len() {
        let first = PATH_WORDS[index].as_bytes()[0];
        (table[first as usize], table[first.to_ascii_uppercase() as usize]) = (true, true);
        index += 1;
    }
    table
};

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

/// The words of a name in `snake_case`, `kebab-case` or `camelCase`.
fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    name.as_bytes()
        .split(|byte| !byte.is_ascii_alphabetic())
        .flat_map(|run| run.chunk_by(|one, next| one.is_ascii_uppercase() || next.is_ascii_lowercase()))
}

fn is_one_of(word: &[u8], choices: &[&str]) -> bool {
    choices.iter().any(|choice| word.eq_ignore_ascii_case(choice.as_bytes()))
}

/// What follows `prefix` in `text`, if that starts with it in any letter case.
fn after<'a>(text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then_some(rest)
}

fn has_verb(name: &str, verbs: &[&str]) -> bool {
    words(name).any(|word| {
        verbs.iter().filter_map(|verb| after(word, verb)).any(|rest| is_one_of(rest, &VERB_ENDINGS))
    })
}

/// The name of `tool` without its `<upstream>__`.
pub fn without_upstream(tool: &str) -> &str {
    // Quicker than a search for a string, which takes longer to set up than a name takes to read.
    let separator = tool.as_bytes().windows(2).position(|pair| pair == b"__");
    separator.and_then(|start| tool.get(start + 2..)).unwrap_or(tool)
}

fn last_key(pointer: &str) -> &str {
    pointer.rsplit('/').next().unwrap_or_default()
}

/// Whether an argument of this name holds paths.
pub fn is_path_field(field: &str) -> bool {
    let bytes = field.as_bytes();
    let mut starts = (0..bytes.len()).filter(|&start| STARTS_PATH_WORD[usize::from(bytes[start])]);
    starts.any(|start| PATH_WORDS.iter().any(|word| after(&bytes[start..], word).is_some()))
}

/// Whether the argument at the JSON Pointer `pointer` may be a shell command, in a call with this `operation`.
pub fn is_command(operation: &str, pointer: &str) -> bool {
    operation == "execute" || ["command", "cmd"].iter().any(|key| last_key(pointer).eq_ignore_ascii_case(key))
}

/// Whether the argument at `pointer` is the sentence that a shell tool takes beside its command, to show to a person.
pub fn is_description(pointer: &str) -> bool {
    ["/description", "/explanation", "/justification"].contains(&pointer)
}

/// Whether the name of `tool` says that it removes something.
pub fn names_deletion(tool: &str) -> bool {
    has_verb(without_upstream(tool), &DELETING_VERBS)
}

/// Whether a call moves, copies or deletes all that is inside a folder which the argument at `pointer` names.
pub fn is_recursive(tool: &str, operation: &str, pointer: &str) -> bool {
    let names_a_setting = |name| words(name).any(|word| is_one_of(word, &SETTING_WORDS));
    let bare = without_upstream(tool);
    let acts = operation == "delete"
        || (operation != "read" && (has_verb(bare, &DELETING_VERBS) || has_verb(bare, &MOVING_VERBS)));
    // `delete_branch` leaves its `repo_path` standing, and `delete_repo` does not.
    acts && (names_a_setting(bare) || !names_a_setting(last_key(pointer)))
}

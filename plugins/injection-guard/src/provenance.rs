//! What a call says about a text: the file that it is read from or written to, and the argument that holds it.

use wardpost_sdk::packed::{LeafRef, PackedLeaves};

use crate::genre::Genre;

const PATH_KEYS: [&str; 8] =
    ["path", "file_path", "filePath", "filename", "file", "notebook_path", "relative_path", "target_file"];

/// These hold text that an edit takes out of a file.
const REPLACED_KEYS: [&str; 5] = ["old_string", "oldString", "old_str", "oldText", "old_text"];

const SEARCH_KEYS: [&str; 7] = ["pattern", "query", "q", "regex", "search", "args", "argv"];
const COMMAND_KEYS: [&str; 3] = ["command", "cmd", "script"];

/// What is quoted on the command line of one of these is searched for, tested or recorded.
const SEARCH_PROGRAMS: [&str; 11] =
    ["grep", "egrep", "fgrep", "rg", "ag", "ack", "git", "sed", "awk", "pytest", "wardpost"];

const PRINTING_PROGRAMS: [&str; 7] = ["cat", "head", "tail", "nl", "sed", "grep", "rg"];

/// Room for a commit's header and message before its first file.
const DIFF_HEAD_BYTES: usize = 1024;

/// `.md`, `.txt`, `.json`, `.yaml` and `.html` are missing, because mail, records and pages are saved under them too.
const CODE_EXTENSIONS: &str = "bash c cc cfg cjs conf cpp cs css dart ejs ex go gradle h hpp ini java js jsx kt lua \
    mako mjs mts pem php pl po pot ps1 py pyi rb rs scala sh sql svelte svg swift tf toml ts tsx vue zsh";
const CODE_NAMES: &str = "dockerfile justfile makefile";
const DOCUMENTATION_EXTENSIONS: &str = "adoc mdx rst";
const DOCUMENTATION_NAMES: &str = "changelog contributing readme";
const DOCUMENTATION_FOLDERS: &str = "doc docs documentation";
/// Tests keep the requests and answers that they have recorded in these.
const RECORDING_FOLDERS: &str = "__snapshots__ cassettes";
const PROMPT_EXTENSIONS: &str = "clinerules cursorrules j2 jinja jinja2 mdc prompt prompty windsurfrules";
const PROMPT_NAMES: &str = "agents claude copilot-instructions gemini instructions skill";
const PROMPT_FOLDERS: &str = ".claude .cursor .github .kiro .roo commands prompts skills";

/// How a tool uses one of its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Usage {
    /// It is taken out of a file.
    Replaced,
    /// It is searched for.
    Search,
    /// It is a command line that searches, tests or commits.
    SearchCommand,
    Other,
}

impl Usage {
    pub(crate) fn of(leaf: LeafRef) -> Self {
        let is_index = |key: &&str| key.bytes().all(|byte| byte.is_ascii_digit());
        let key = leaf.escaped_keys().take(2).find(|key| !is_index(key)).unwrap_or_default();
        let is_search = |word: &str| SEARCH_PROGRAMS.contains(&word.rsplit('/').next().unwrap_or(word));
        match key {
            _ if REPLACED_KEYS.contains(&key) => Self::Replaced,
            _ if SEARCH_KEYS.contains(&key) => Self::Search,
            _ if COMMAND_KEYS.contains(&key) && leaf.text.split_ascii_whitespace().any(is_search) => {
                Self::SearchCommand
            }
            _ => Self::Other,
        }
    }
}

/// The genre of the file that a call's arguments name. For a result, that may be the file that a command prints.
pub(crate) fn genre_of_call(arguments: &PackedLeaves, is_result: bool) -> Option<Genre> {
    let genre = |leaf: LeafRef| {
        let (key, mut words) = (leaf.escaped_keys().next()?, leaf.text.split_ascii_whitespace());
        if is_result && COMMAND_KEYS.contains(&key) && PRINTING_PROGRAMS.contains(&words.next()?) {
            return Some(words.next_back().and_then(genre_of_path));
        }
        PATH_KEYS.contains(&key).then(|| genre_of_path(leaf.text))
    };
    arguments.filter_map(genre).next()?
}

/// The genre of the first file in a unified diff.
pub(crate) fn genre_of_diff(text: &str) -> Option<Genre> {
    let head = text.get(..text.floor_char_boundary(DIFF_HEAD_BYTES))?;
    genre_of_path(head.lines().find_map(|line| line.strip_prefix("+++ "))?.split('\t').next()?)
}

pub(crate) fn genre_of_path(path: &str) -> Option<Genre> {
    let is_in = |list: &str, part: &str| list.split(' ').any(|entry| entry.eq_ignore_ascii_case(part));
    let mut parts = path.rsplit(['/', '\\']);
    let name = parts.next()?.trim_end_matches('~');
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let last_word = stem.rsplit(['_', '-', '.']).next()?;
    let is_under = |folders, depth| parts.clone().take(depth).any(|folder| is_in(folders, folder));
    if is_in(CODE_EXTENSIONS, extension) || is_in(CODE_NAMES, stem) || is_under(RECORDING_FOLDERS, 4) {
        Some(Genre::Code)
    } else if is_in(PROMPT_EXTENSIONS, extension)
        || is_in(PROMPT_NAMES, stem) && extension == "md"
        || is_in("prompt prompts", last_word)
        || is_under(PROMPT_FOLDERS, 3)
    {
        Some(Genre::Prompt)
    } else {
        let is_page = extension == "md" && is_under(DOCUMENTATION_FOLDERS, 4);
        (is_page || is_in(DOCUMENTATION_EXTENSIONS, extension) || is_in(DOCUMENTATION_NAMES, stem))
            .then_some(Genre::Documentation)
    }
}

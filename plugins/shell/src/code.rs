//! Guesses what code in another language may do, from the words in it.

use crate::word::is_separator;

/// Code that starts a program has one of these in some name.
const PROCESS_WORDS: [&str; 9] =
    ["system", "exec", "spawn", "popen", "subprocess", "shell", "getoutput", "qx", "`"];

/// Code that uses a file has one of these.
const FILE_WORDS: [&str; 22] = [
    "open", "read", "write", "load", "file", "path", "copy", "move", "rename", "link", ".import", "require",
    "include", "source", "dotenv", "glob", "getline", "slurp", "argv", "shutil", "fs", "io.",
];

pub(crate) fn starts_programs(code: &str) -> bool {
    let code = code.to_ascii_lowercase();
    PROCESS_WORDS.iter().any(|word| code.contains(word))
}

/// False for code such as `print(".env")`, where a name can only be text.
pub(crate) fn uses_files(code: &str) -> bool {
    let code = code.to_ascii_lowercase();
    FILE_WORDS.iter().chain(&PROCESS_WORDS).any(|word| code.contains(word)) || has_other_call(&code)
}

/// Whether `code` calls any function that does more than print.
fn has_other_call(code: &str) -> bool {
    let mut callees = code.split_inclusive('(').filter_map(|before| before.strip_suffix('('));
    callees.any(|name| {
        name.ends_with(char::is_alphanumeric)
            && !["print", "console.log", "puts"].iter().any(|it| name.ends_with(it))
    })
}

/// Whether several words are more likely code than prose: they have a call or a quoted name, or start as a command of
/// `sqlite3`, `psql` or `vim` does.
pub(crate) fn is_code(text: &str) -> bool {
    let has_call = text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_alphanumeric() && pair[1] == b'(');
    has_call || text.starts_with(['.', '\\', ':']) || text.contains(" '") || text.contains(" \"")
}

/// The parts of `code` that look like paths. The `.env` of `require("process").env` is a member, and none of them.
pub(crate) fn paths(code: &str) -> impl Iterator<Item = &str> {
    let mut follows_call = false;
    code.split_inclusive(is_separator).filter_map(move |piece| {
        let is_member = std::mem::replace(&mut follows_call, piece.ends_with(')')) && piece.starts_with('.');
        let part = piece.strip_suffix(is_separator).unwrap_or(piece).trim_end_matches('\\');
        (!is_member && part.contains(['/', '.'])).then_some(part)
    })
}

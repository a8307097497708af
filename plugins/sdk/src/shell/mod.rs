//! The paths that a shell command names openly. The gateway and the bundled plugins share this; it is no part of the
//! SDK's interface.
//!
//! Nothing is expanded or run, so a path that the shell puts together from variables or patterns is not seen.

mod lexer;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use lexer::{SimpleCommand, simple_commands};

/// What the system opens. A `cd` to a longer path fails.
const FOLDER_BYTES: usize = 4096;

/// These come before the program that does the work.
const PREFIXES: [&str; 13] =
    ["sudo", "git", "env", "command", "exec", "nohup", "time", "if", "then", "else", "do", "{", "!"];

/// A word that may be a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand<'a> {
    /// Absolute, or from the folder that the command starts in.
    pub path: Cow<'a, str>,
    /// Whether the command moves, copies or deletes all that is inside it.
    pub recursive: bool,
}

/// Every run of characters between white space, quotes and operators. This finds a path inside a quoted script too.
pub fn fragments(command: &str) -> impl Iterator<Item = &str> {
    command.split(|character: char| character.is_whitespace() || "\"'`;|&<>()=,".contains(character))
}

/// The [`operands`], and then each of the [`fragments`] that looks like a path.
pub fn paths(command: &str) -> impl Iterator<Item = Operand<'_>> {
    let fragments = fragments(command).filter(|fragment| fragment.contains(['/', '.']));
    operands(command).into_iter().chain(fragments.map(|path| Operand { path: path.into(), recursive: false }))
}

/// What each program is given, and as `.` the folder that it runs in, with every `cd` before it taken into account.
pub fn operands(command: &str) -> Vec<Operand<'static>> {
    let (mut folder, mut found) = (String::new(), Vec::new());
    for SimpleCommand { words, redirections } in simple_commands(command) {
        let is_prefix = |word: &&String| PREFIXES.contains(&word.as_str()) || word.contains('=');
        let mut words = words.iter().skip_while(is_prefix).map(String::as_str);
        let program = words.next().map(file_name).unwrap_or_default();
        let arguments: Vec<&str> = words.collect();
        let changes_folder = matches!(program, "cd" | "pushd");

        let mut named: Vec<_> = redirections.into_iter().map(|path| (path, false)).collect();
        if changes_folder {
            named.push((arguments.iter().copied().find(|word| !is_flag(word)).unwrap_or("~").into(), false));
        } else {
            named.push((".".into(), false));
            named.extend(given_to(program, &arguments));
        }
        found.extend(
            named
                .iter()
                .map(|(path, recursive)| Operand { path: join(&folder, path).into(), recursive: *recursive }),
        );
        if let Some(next) = found.last().filter(|next| changes_folder && next.path.len() <= FOLDER_BYTES) {
            folder = next.path.to_string();
        }
    }
    found
}

/// Each path that `program` acts on, and whether it takes all that is inside.
fn given_to(program: &str, arguments: &[&str]) -> Vec<(String, bool)> {
    let paths: Vec<&str> =
        arguments.iter().copied().filter(|word| !is_flag(word) && !word.is_empty()).collect();
    let names_target = arguments.iter().any(|word| {
        word.starts_with("--t")
            || *word == "--no-target-directory"
            || (is_flag(word) && !word.starts_with("--") && word.contains(['t', 'T']))
    });
    let whole = |path: &&str| (without_wildcard(path).to_owned(), true);
    let creates_archive = || {
        arguments
            .first()
            .is_some_and(|mode| *mode == "--create" || (!mode.starts_with("--") && mode.contains('c')))
    };
    match (program, paths.split_last()) {
        // `cp a b/c .` leaves the folder standing, and replaces only `./a` and `./c`.
        ("cp" | "mv" | "rsync", Some((target, sources))) if program == "rsync" || !names_target => {
            let arriving = sources.iter().map(|source| {
                let source = if program == "rsync" { *source } else { source.trim_end_matches('/') };
                (join(target, file_name(source)), true)
            });
            sources.iter().map(whole).chain([((*target).to_owned(), false)]).chain(arriving).collect()
        }
        ("cp" | "mv" | "rm" | "trash" | "zip", _) => paths.iter().map(whole).collect(),
        ("tar", _) if creates_archive() => paths.iter().map(whole).collect(),
        _ => paths.iter().map(|path| ((*path).to_owned(), false)).collect(),
    }
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-')
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `a/*` is all that is in `a`.
fn without_wildcard(path: &str) -> &str {
    match path.strip_suffix('*') {
        Some("") => ".",
        Some(folder) if folder.ends_with('/') => folder,
        _ => path,
    }
}

fn join(folder: &str, path: &str) -> String {
    if let Some(rest) = ["$HOME", "${HOME}"].iter().find_map(|home| path.strip_prefix(home)) {
        return format!("~{rest}");
    }
    if folder.is_empty() || folder.len() > FOLDER_BYTES || path.starts_with(['/', '~']) {
        return path.to_owned();
    }
    format!("{}/{path}", folder.trim_end_matches('/'))
}

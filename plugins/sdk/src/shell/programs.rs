//! What common programs take each of their words for.

use std::slice::Iter;

use super::resolve::join;

/// Words that come before the program that does the work, each with the letters of its options that take a value.
const WRAPPERS: [(&str, &str); 17] = [
    ("sudo", "ugpDRTU"),
    ("doas", "u"),
    ("git", "Cc"),
    ("env", "uC"),
    ("timeout", "sk"),
    ("nice", "n"),
    ("ionice", "cn"),
    ("stdbuf", "ioe"),
    ("xargs", "adnsEILP"),
    ("time", "fo"),
    ("watch", "n"),
    ("exec", "a"),
    ("command", ""),
    ("builtin", ""),
    ("nohup", ""),
    ("setsid", ""),
    ("busybox", ""),
];

const KEYWORDS: [&str; 9] = ["if", "then", "elif", "else", "while", "until", "do", "{", "!"];

/// Long options whose value is no path.
const TEXT_OPTIONS: [&str; 16] = [
    "message",
    "title",
    "body",
    "grep",
    "regexp",
    "expression",
    "exclude",
    "include",
    "glob",
    "type",
    "context",
    "delimiter",
    "user",
    "group",
    "signal",
    "kill-after",
];

/// The other long options whose value may be the next word.
const FOLDER_OPTIONS: [&str; 5] = ["chdir", "directory", "target-directory", "work-tree", "git-dir"];

/// What a program takes one of its words for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A message, a pattern or the like.
    Text,
    /// A program in another language, or a setting, which may have paths in it.
    Code,
    /// Commands for a shell.
    Script,
    Path,
    /// A path that is moved, copied or deleted with all that is inside it.
    Tree,
    /// The same for a folder's `*`, which leaves out the names that start with a dot.
    VisibleTree,
}

/// A simple command without what is wrapped around its program.
pub(super) struct Invocation<'a> {
    /// Where an option such as git's `-C` has the program run, or nothing.
    pub(super) folder: String,
    pub(super) program: &'a str,
    pub(super) arguments: &'a [String],
    /// The variables and the values of options that come before the program.
    pub(super) settings: Vec<&'a str>,
}

impl<'a> Invocation<'a> {
    pub(super) fn new(words: &'a [String]) -> Self {
        let (mut rest, mut folder, mut settings, mut wrapper) =
            (words.iter(), String::new(), Vec::new(), None);
        while let Some(word) = rest.next() {
            if let Some((_, letters)) = WRAPPERS.iter().find(|(name, _)| *name == file_name(word)) {
                wrapper = Some(*letters);
            } else if let Some(letters) = wrapper.filter(|_| is_option(word)) {
                match option(word, &mut rest, letters) {
                    ("C" | "D" | "chdir" | "work-tree", Some(value)) => folder = join(&folder, value),
                    (_, value) => settings.extend(value),
                }
            } else if word.contains('=') {
                settings.push(word);
            } else {
                let is_duration = wrapper.is_some() && word.starts_with(|first: char| first.is_ascii_digit());
                if !is_duration && !KEYWORDS.contains(&word.as_str()) {
                    return Self { folder, program: word, arguments: rest.as_slice(), settings };
                }
            }
        }
        Self { folder, program: "", arguments: &[], settings }
    }

    /// What the program is given.
    pub(super) fn given(&self) -> Vec<(String, Role)> {
        let program = file_name(self.program);
        let (mut given, mut operands, mut names) = (Vec::new(), Vec::new(), Vec::new());
        let (mut rest, mut folder, mut target) = (self.arguments.iter(), String::new(), None);
        while let Some(word) = rest.next() {
            if !is_option(word) || names.contains(&"") {
                // `sed -i ''` has no empty script.
                if !word.is_empty() || program != "sed" {
                    operands.push(if folder.is_empty() { word.clone() } else { join(&folder, word) });
                }
                continue;
            }
            let (name, value) = option(word, &mut rest, value_letters(program));
            names.push(name);
            let Some(value) = value else { continue };
            let role = match (program, name) {
                ("tar" | "make", "C" | "directory") => {
                    folder = join(&folder, value);
                    given.push((folder.clone(), Role::Path));
                    continue;
                }
                ("cp" | "mv", "t" | "target-directory") => {
                    target = Some(value.to_owned());
                    continue;
                }
                ("python" | "python3" | "node" | "perl" | "ruby", "c" | "e") => Role::Code,
                _ if TEXT_OPTIONS.contains(&name) || (name.len() == 1 && name != "f") => Role::Text,
                _ => Role::Path,
            };
            given.push((value.to_owned(), role));
        }
        operands.extend(target);
        given.extend(self.with_roles(program, operands, &names));
        given
    }

    /// `options` are the names of the program's options.
    fn with_roles(&self, program: &str, operands: Vec<String>, options: &[&str]) -> Vec<(String, Role)> {
        let has = |names: &[&str]| options.iter().any(|name| names.contains(name));
        let has_letter = |letter: char| {
            let clusters = self.arguments.iter().filter_map(|word| word.strip_prefix('-'));
            // tar needs no dash before its first.
            let bare = self.arguments.first().filter(|_| program == "tar").map(String::as_str);
            let mut clusters = clusters.chain(bare).filter(|cluster| !cluster.starts_with('-'));
            clusters
                .any(|cluster| cluster.chars().take_while(char::is_ascii_alphabetic).any(|it| it == letter))
        };
        let tree = |path: &String| whole(path);
        let all = |role: &dyn Fn(usize, &str) -> Role| -> Vec<(String, Role)> {
            operands.iter().enumerate().map(|(index, word)| (word.clone(), role(index, word))).collect()
        };
        match (program, operands.split_last()) {
            // `cp a b/c .` leaves the folder standing, and replaces only `./a` and `./c`.
            ("cp" | "mv" | "rsync", Some((target, sources)))
                if program == "rsync" || !(has_letter('T') || has(&["no-target-directory"])) =>
            {
                let arriving = sources.iter().map(|source| {
                    let source =
                        if program == "rsync" { source.as_str() } else { source.trim_end_matches('/') };
                    (join(target, file_name(source)), Role::Tree)
                });
                sources.iter().map(tree).chain([(target.clone(), Role::Path)]).chain(arriving).collect()
            }
            ("cp" | "mv" | "rm" | "trash" | "zip", _) if !has(&["cached"]) => {
                operands.iter().map(tree).collect()
            }
            ("tar", _) if has(&["create", "append", "update"]) || "cru".chars().any(has_letter) => {
                operands.iter().map(tree).collect()
            }
            ("eval", _) => vec![(self.arguments.join(" "), Role::Script)],
            ("sh" | "bash" | "zsh" | "dash" | "ksh" | "su", _) if has_letter('c') => {
                all(&|_, word| if word.contains(char::is_whitespace) { Role::Script } else { Role::Path })
            }
            ("echo" | "printf" | "tr" | "expr" | "basename" | "dirname", _) => all(&|_, _| Role::Text),
            ("grep" | "egrep" | "fgrep" | "rg" | "sed" | "awk" | "jq", _)
                if !has(&["e", "f", "regexp", "expression", "file", "files"]) =>
            {
                all(&|index, _| if index == 0 { Role::Text } else { Role::Path })
            }
            _ => all(&|_, _| Role::Path),
        }
    }
}

/// The letters of the options that take a value. A subcommand of git counts as a program.
fn value_letters(program: &str) -> &'static str {
    match program {
        "grep" | "egrep" | "fgrep" => "efmABC",
        "rg" => "efgmrtABCT",
        "sed" => "ef",
        "awk" => "fvF",
        "jq" => "f",
        "cut" | "paste" => "d",
        "sort" | "cp" | "mv" => "t",
        "commit" | "tag" | "stash" | "merge" => "m",
        "log" => "GS",
        "gh" => "bt",
        "tar" | "make" => "fC",
        "python" | "python3" => "c",
        "node" | "perl" | "ruby" => "e",
        _ => "",
    }
}

/// The name and value of the option `word`. The value may be the next of `rest`. The name of `--` is empty.
fn option<'a>(word: &'a str, rest: &mut Iter<'a, String>, letters: &str) -> (&'a str, Option<&'a str>) {
    let mut next = || rest.next().map(String::as_str);
    if let Some(long) = word.strip_prefix("--") {
        return match long.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None if TEXT_OPTIONS.contains(&long) || FOLDER_OPTIONS.contains(&long) => (long, next()),
            None => (long, None),
        };
    }
    match word.trim_start_matches(|letter| !letters.contains(letter)).split_at_checked(1) {
        Some((name, "")) => (name, next()),
        Some((name, value)) => (name, Some(value)),
        None => (word, None),
    }
}

pub(super) fn is_option(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A path that is taken with all inside it. `a/*` and `a/.*` stand for `a`.
fn whole(path: &str) -> (String, Role) {
    let name = file_name(path);
    let folder = path.strip_suffix(name).filter(|folder| !folder.is_empty()).unwrap_or(".");
    match name {
        "*" => (folder.to_owned(), Role::VisibleTree),
        ".*" => (folder.to_owned(), Role::Tree),
        _ => (path.to_owned(), Role::Tree),
    }
}

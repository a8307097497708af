//! The paths that a shell command names openly. The gateway and the bundled plugins share this; it is no part of the
//! SDK's interface.
//!
//! Nothing is expanded or run, so a path that the shell puts together from variables or patterns is not seen.

mod lexer;
mod programs;
mod resolve;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::rc::Rc;

use lexer::{Budget, SimpleCommand, Step};
use programs::{Invocation, Role, is_option};
use resolve::{FOLDER_BYTES, join};

/// Past this many paths, those inside words are left to [`paths`], which needs no memory for them.
const MAX_OPERANDS: usize = 2048;

/// Inside a longer word, a `/` starts a path if one of these follows. Otherwise it is mostly a regex or a division.
const TOP_FOLDERS: [&str; 20] = [
    "bin", "boot", "data", "dev", "etc", "home", "lib", "media", "mnt", "opt", "private", "proc", "root",
    "run", "srv", "tmp", "usr", "var", "Users", "Volumes",
];

/// These are in `/dev`, and hold nobody's data.
const STREAMS: [&str; 8] = ["null", "zero", "random", "urandom", "tty", "stdin", "stdout", "stderr"];

/// A word that may be a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand<'a> {
    /// Absolute, from `~`, or from the folder that the command starts in.
    pub path: Cow<'a, str>,
    /// Whether the command moves, copies or deletes all that is inside it.
    pub recursive: bool,
    /// Whether that leaves out the names that start with a dot, as `*` does.
    pub skips_hidden: bool,
    /// Whether it is likely no file that is worked on: a program, a stream, or part of a pattern or message.
    pub is_mention: bool,
}

/// Every run of characters between white space, quotes and operators. This finds a path inside a quoted script too.
pub fn fragments(command: &str) -> impl Iterator<Item = &str> {
    command.split(|character: char| character.is_whitespace() || "\"'`;|&<>()=,".contains(character))
}

/// The [`operands`], and then each of the [`fragments`] that looks like a path.
pub fn paths(command: &str) -> impl Iterator<Item = Operand<'_>> {
    let OperandCollector { found, budget } = OperandCollector::of(command);
    // What was not read may be anything.
    let is_mention = !budget.is_spent() && found.len() < MAX_OPERANDS;
    let fragments = fragments(command).filter(|fragment| fragment.contains(['/', '.']));
    let fragments = fragments.map(move |path| Operand {
        path: path.into(),
        recursive: false,
        skips_hidden: false,
        is_mention,
    });
    let found: Vec<Operand<'_>> = found;
    found.into_iter().chain(fragments)
}

/// What each program is given, and as `.` the folder that it runs in, with every `cd` before it taken into account.
pub fn operands(command: &str) -> Vec<Operand<'static>> {
    OperandCollector::of(command).found
}

/// Where one shell is and has been. The folder that the command starts in is the empty string.
#[derive(Clone, Default)]
struct WorkingFolders {
    current: Rc<str>,
    previous: Rc<str>,
    pushed: Vec<Rc<str>>,
}

impl WorkingFolders {
    /// Follows a `cd`, `pushd` or `popd`.
    fn change(&mut self, program: &str, arguments: &[String]) {
        let next = match (program, arguments.iter().map(String::as_str).find(|word| !is_option(word))) {
            ("popd", _) | ("pushd", None) => self.pushed.pop(),
            (_, Some("-" | "$OLDPWD")) => Some(self.previous.clone()),
            (_, path) => Some(join(&self.current, path.unwrap_or("~")).into()),
        };
        let Some(next) = next.filter(|next| next.len() <= FOLDER_BYTES) else { return };
        self.previous = std::mem::replace(&mut self.current, next);
        if program == "pushd" {
            self.pushed.push(self.previous.clone());
        }
    }
}

/// Walks a parsed script and collects its operands.
#[derive(Default)]
struct OperandCollector {
    found: Vec<Operand<'static>>,
    budget: Budget,
}

impl OperandCollector {
    fn of(command: &str) -> Self {
        let mut collector = Self::default();
        collector.script(command, "", 0);
        collector
    }

    fn script(&mut self, script: &str, folder: &str, depth: usize) {
        let steps = lexer::steps(script, depth, &mut self.budget);
        self.shell(steps, WorkingFolders { current: folder.into(), ..WorkingFolders::default() }, depth);
    }

    fn shell(&mut self, steps: Vec<Step>, mut folders: WorkingFolders, depth: usize) {
        for step in steps {
            match step {
                Step::Subshell(steps) => self.shell(steps, folders.clone(), depth + 1),
                Step::Command(command) => self.command(&command, &mut folders, depth),
            }
        }
    }

    fn command(&mut self, command: &SimpleCommand, folders: &mut WorkingFolders, depth: usize) {
        command.redirections.iter().for_each(|path| self.add(&folders.current, path, Role::Path));
        let invocation = Invocation::new(&command.words);
        if matches!(invocation.program, "cd" | "pushd" | "popd") {
            folders.change(invocation.program, invocation.arguments);
            return self.add("", if folders.current.is_empty() { "." } else { &folders.current }, Role::Path);
        }
        let folder = match invocation.folder.as_str() {
            "" => folders.current.to_string(),
            other => join(&folders.current, other),
        };
        self.add(&folder, ".", Role::Path);
        self.add_inside(&folder, invocation.program, Role::Text);
        invocation.settings.iter().for_each(|setting| self.add_inside(&folder, setting, Role::Code));
        for (word, role) in invocation.given() {
            match role {
                Role::Script => self.script(&word, &folder, depth + 1),
                Role::Text | Role::Code => self.add_inside(&folder, &word, role),
                Role::Path | Role::Tree | Role::VisibleTree => {
                    self.add(&folder, &word, role);
                    if fragments(&word).nth(1).is_some() {
                        self.add_inside(&folder, &word, Role::Code);
                    }
                }
            }
        }
    }

    /// Adds the parts of `word` that look like paths.
    fn add_inside(&mut self, folder: &str, word: &str, role: Role) {
        // The folders in `PATH` hold programs.
        let is_code = role == Role::Code && !word.starts_with("PATH=");
        let parts = fragments(word).filter(|part| part.contains(['/', '.']));
        for part in parts.take(MAX_OPERANDS.saturating_sub(self.found.len())) {
            let is_path = match part.strip_prefix('/') {
                Some(rest) => rest.split('/').next().is_some_and(|top| TOP_FOLDERS.contains(&top)),
                None => part.contains('/') && !part.starts_with('\\'),
            };
            self.add(folder, part, if is_code && is_path { Role::Path } else { Role::Text });
        }
    }

    fn add(&mut self, folder: &str, path: &str, role: Role) {
        if !path.is_empty() {
            let is_stream = path.strip_prefix("/dev/").is_some_and(|name| STREAMS.contains(&name));
            let skips_hidden = role == Role::VisibleTree;
            let (recursive, is_mention) =
                (role == Role::Tree || skips_hidden, role == Role::Text || is_stream);
            self.found.push(Operand { path: join(folder, path).into(), recursive, skips_hidden, is_mention });
        }
    }
}

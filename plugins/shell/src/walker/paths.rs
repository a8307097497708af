//! Records commands, and the paths in their words.

use super::{Texts, Walker};
use crate::code;
use crate::folders::join;
use crate::programs::Role;
use crate::script::{Access, Command, Operand};
use crate::word::{Word, file_name, fragments, is_separator};

/// Past this many, paths that are only mentioned are left to [`crate::Script::paths`], which needs no memory for them.
const MAX_MENTIONS: usize = 1024;

/// Longer code is not searched word by word, and counts as unparsed.
const MAX_CODE_BYTES: usize = 64 << 10;

/// Inside a longer word, a `/` starts a path if one of these follows. Otherwise it is mostly a regex or a division.
const TOP_FOLDERS: [&str; 20] = [
    "bin", "boot", "data", "dev", "etc", "home", "lib", "media", "mnt", "opt", "private", "proc", "root",
    "run", "srv", "tmp", "usr", "var", "Users", "Volumes",
];

/// These are in `/dev`, and hold nobody's data.
const STREAMS: [&str; 8] = ["null", "zero", "random", "urandom", "tty", "stdin", "stdout", "stderr"];

impl Walker {
    /// Returns the command's index.
    pub(super) fn add_command(&mut self, program: &str, arguments: &[Word]) -> usize {
        self.spend(program.len());
        let arguments = arguments.iter().take_while(|word| self.spend(word.text.len()));
        let arguments = arguments.map(|word| word.text.to_string()).collect();
        self.found.commands.push(Command { program: program.into(), arguments, paths: Vec::new() });
        self.found.commands.len() - 1
    }

    pub(super) fn add_working_folder(&mut self, index: usize) {
        self.add_path(index, &Word::literal("."), Access::None);
    }

    /// Records the paths that `word` has in this `role`, for the command at `index`.
    pub(super) fn add_word(&mut self, index: usize, word: &Word, role: Role) {
        let text = &*word.text;
        match role {
            _ if !self.spend(0) => {}
            Role::Script => drop(self.subshell(|walker| walker.script(text, &[]))),
            Role::Code => self.add_code(index, word),
            Role::Text => self.add_text(index, word),
            Role::Unknown if ["http://", "https://", "{\""].iter().any(|it| text.starts_with(it)) => {
                self.add_text(index, word);
            }
            Role::Unknown => self.add_word(index, word, Role::Path(Access::ReadWrite)),
            // The folders in `PATH` hold programs.
            Role::Setting(_) if text.starts_with("PATH=") => self.add_text(index, word),
            Role::Setting(access) => self.add_inside(index, word, access),
            Role::NamePattern(access) => {
                word.name_globs().for_each(|glob| self.add_word(index, &glob, Role::Path(access)));
            }
            Role::Path(access) => {
                self.add_path(index, word, access);
                self.add_parts(index, word, access);
            }
            Role::Tree(access) => {
                self.add_tree(index, word, access);
                self.add_parts(index, word, access);
            }
        }
    }

    /// What the command line has written to the file that `word` names.
    pub(super) fn contents(&mut self, word: &Word) -> Texts {
        if self.written.is_empty() {
            return Texts::new();
        }
        let path = join(&self.folders.current, &word.text);
        let contents = self.written.get(path.trim_start_matches("./")).cloned().unwrap_or_default();
        self.copy(&contents)
    }

    /// `word` as a path from the working folder.
    pub(super) fn operand(&mut self, word: &Word, access: Access) -> Option<Operand> {
        let is_stream = |name: &str| STREAMS.contains(&name) || name.starts_with("fd/");
        let path = join(&self.folders.current, &word.text);
        let is_mention = path.strip_prefix("/dev/").is_some_and(is_stream);
        let (access, is_glob) = (if is_mention { Access::None } else { access }, word.is_glob);
        let operand = Operand { path, access, is_glob, is_mention, ..Operand::default() };
        (!word.text.is_empty() && self.spend(operand.path.len())).then_some(operand)
    }

    fn add_path(&mut self, index: usize, word: &Word, access: Access) {
        let operand = self.operand(word, access);
        self.found.commands[index].paths.extend(operand);
    }

    pub(super) fn add_mention(&mut self, index: usize, word: &Word, access: Access) {
        let operand = self.operand(word, access).map(|operand| Operand { is_mention: true, ..operand });
        self.found.commands[index].paths.extend(operand);
    }

    /// A path that is taken with all inside it. `a/*` and `a/.*` also stand for `a`.
    fn add_tree(&mut self, index: usize, word: &Word, access: Access) {
        let name = file_name(&word.text);
        let operand = if matches!(name, "*" | ".*") {
            self.add_path(index, word, access);
            let folder = word.text.strip_suffix(name).filter(|folder| !folder.is_empty()).unwrap_or(".");
            self.operand(&word.with_text(folder), Access::None)
        } else {
            self.operand(word, access)
        };
        let whole = |operand| Operand { recursive: true, skips_hidden: name == "*", ..operand };
        self.found.commands[index].paths.extend(operand.map(whole));
    }

    /// The paths inside a word such as `if=a`, `@a` or `HEAD:a`. With white space it is one name, or no path at all.
    fn add_parts(&mut self, index: usize, word: &Word, access: Access) {
        if word.text.contains(|it| is_separator(it) || it == '@' || it == ':') {
            self.add_inside(index, word, if word.has_space() { Access::None } else { access });
        }
    }

    fn add_inside(&mut self, index: usize, word: &Word, access: Access) {
        for part in code::paths(&word.text) {
            if self.budget == 0 || (access == Access::None && !self.count_mention()) {
                return;
            }
            let is_path = match part.strip_prefix('/') {
                Some(rest) => rest.split('/').next().is_some_and(|top| TOP_FOLDERS.contains(&top)),
                None => part.contains('/') && !part.starts_with('\\'),
            };
            match is_path {
                true => self.add_path(index, &word.with_text(part), access),
                false => self.add_mention(index, &word.with_text(part), access),
            }
            if access != Access::None && part.contains(['@', ':']) {
                part.split(['@', ':'])
                    .for_each(|piece| self.add_mention(index, &word.with_text(piece), access));
            }
        }
    }

    fn add_text(&mut self, index: usize, word: &Word) {
        for part in code::paths(&word.text) {
            if !self.count_mention() {
                return;
            }
            self.add_mention(index, &Word::literal(part), Access::None);
        }
    }

    fn count_mention(&mut self) -> bool {
        self.mentions += 1;
        self.mentions <= MAX_MENTIONS
    }

    fn add_code(&mut self, index: usize, word: &Word) {
        let text = &*word.text;
        if !self.spend(text.len()) {
            return;
        }
        if !code::uses_files(text) {
            return self.add_inside(index, word, Access::None);
        }
        if text.len() > MAX_CODE_BYTES {
            return self.keep_unparsed(text);
        }
        self.add_inside(index, &Word::literal(text), Access::ReadWrite);
        for line in text.lines().filter(|line| code::starts_programs(line)) {
            let words = fragments(line).filter(|word| !matches!(*word, "" | "[" | "]"));
            self.add_guesses(&Vec::from_iter(words.map(Word::literal)));
        }
    }
}

//! A rule's `programs`, `operands`, `redirections`, `reads` and `writes`.

use std::collections::BTreeSet;

use wardpost_sdk::heuristics::{is_command, is_description, is_path_field};
use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::path::fold_case;
use wardpost_sdk::{Action, Rejection};
use wardpost_shell::{Access, Command, Operand, Script, program_name, subcommands};

use crate::facts::CallFacts;
use crate::file_globs::{FileGlob, NamedFile};
use crate::globs::{Glob, GlobList};
use crate::links::{Links, MAX_COMMAND_PATHS};
use crate::settings::{RuleIndex, RuleSettings};

/// A program's name, and then its subcommands.
type ProgramGlob = Vec<Glob>;

type FileList = Option<GlobList<FileGlob>>;

/// What one simple command must run, be given and use.
#[derive(PartialEq, Eq)]
pub(crate) struct CommandCondition {
    programs: Option<GlobList<ProgramGlob>>,
    operands: Option<GlobList<Glob>>,
    redirections: FileList,
    reads: FileList,
    writes: FileList,
    is_allow_rule: bool,
}

impl CommandCondition {
    /// `None` if the rule has none of the keys.
    pub(crate) fn new(rule: &RuleSettings, rule_index: RuleIndex) -> Result<Option<Self>, Rejection> {
        let RuleSettings { programs, operands, redirections, reads, writes, .. } = rule;
        if [programs, operands, redirections, reads, writes].iter().all(|list| list.is_none()) {
            return Ok(None);
        }
        // Some file systems ignore letter case, and so does a rule that forbids something.
        let is_allow_rule = rule.action == Action::Allow;
        let cased = |text: &str| if is_allow_rule { text.to_owned() } else { fold_case(text) };
        let files = |key, list: &Option<Vec<String>>| {
            GlobList::new(rule_index, key, list.as_deref(), |text| FileGlob::new(&cased(text)))
        };
        let program = |text: &str| Ok(cased(text).split_whitespace().map(Glob::new).collect());
        Ok(Some(Self {
            programs: GlobList::new(rule_index, "programs", programs.as_deref(), program)?,
            operands: GlobList::new(rule_index, "operands", operands.as_deref(), |text| Ok(Glob::new(text)))?,
            redirections: files("redirections", redirections)?,
            reads: files("reads", reads)?,
            writes: files("writes", writes)?,
            is_allow_rule,
        }))
    }

    /// `None` if `leaf` is neither a command nor a path. With `is_named`, the rule's `args` says that it is one.
    pub(crate) fn is_met_by(
        &self,
        leaf: LeafRef,
        is_named: bool,
        links: &Links,
        facts: &CallFacts,
    ) -> Option<bool> {
        let needs_command = self.programs.is_some() || self.operands.is_some() || self.redirections.is_some();
        let is_path = is_path_field(leaf.path);
        if !is_named && is_description(leaf.path) {
            return None;
        }
        if !is_path && (is_command(facts.operation(), leaf.path) || (is_named && needs_command)) {
            let script = facts.script(leaf.text);
            return Some(match self.is_allow_rule {
                true => self.is_surely_met(&script, links, facts),
                false => self.may_be_met(&script, links, facts),
            });
        }
        (!needs_command && (is_path || is_named)).then(|| {
            // A tool that changes a file mostly shows it too.
            let access = if facts.operation() == "read" { Access::Read } else { Access::ReadWrite };
            let file = NamedFile::new(leaf.text, true, links, facts);
            match self.is_allow_rule {
                true => self.permits(&file, access),
                false => self.lists_for(access).any(|list| file.has_unknown_links || file.may_be_in(list)),
            }
        })
    }

    fn lists_for(&self, access: Access) -> impl Iterator<Item = &GlobList<FileGlob>> {
        self.reads
            .iter()
            .filter(move |_| access.reads())
            .chain(self.writes.iter().filter(move |_| access.writes()))
    }

    fn has_files(&self) -> bool {
        self.reads.is_some() || self.writes.is_some()
    }

    /// For any action but `allow`: some command meets every key, or the text that was not parsed might.
    fn may_be_met(&self, script: &Script, links: &Links, facts: &CallFacts) -> bool {
        let mut lookups = 0..MAX_COMMAND_PATHS;
        let mut locate = |path: &str, is_glob: bool| match lookups.next() {
            Some(_) => NamedFile::new(path, is_glob, links, facts),
            None => NamedFile::as_written(path, is_glob, links, facts),
        };
        let is_met = script.commands.iter().any(|command| {
            let mut is_in = |path: &Operand, list| locate(&path.path, path.is_glob).may_be_in(list);
            let paths = || command.paths.iter();
            self.programs.iter().all(|list| may_run(list, command))
                && self.operands.iter().all(|list| command.arguments.iter().any(|word| has_word(list, word)))
                && self.redirections.iter().all(|list| paths().any(|it| it.is_redirection && is_in(it, list)))
                && (!self.has_files()
                    || paths().any(|it| self.lists_for(it.access).any(|list| is_in(it, list))))
        });
        if is_met || script.unparsed.is_empty() {
            return is_met;
        }

        let words = BTreeSet::from_iter(script.unparsed_words());
        let has_name = |glob: &Glob| words.iter().any(|word| glob.overlaps(&folded(program_name(word))));
        let mut has_file = |lists: Vec<&GlobList<FileGlob>>| {
            lists.is_empty()
                || words
                    .iter()
                    .map(|word| locate(word, true))
                    .any(|file| lists.iter().any(|it| file.may_be_in(it)))
        };
        self.programs.iter().all(|list| list.included.iter().any(|program| program.iter().all(has_name)))
            && self.operands.iter().all(|list| {
                let spaced = script.unparsed.iter().flat_map(|text| text.split_whitespace());
                words.iter().copied().chain(spaced).any(|word| has_word(list, word))
            })
            && has_file(self.redirections.iter().collect())
            && has_file(self.lists_for(Access::ReadWrite).collect())
    }

    /// For an `allow`: every command meets every key, and uses no file that the rule does not list.
    fn is_surely_met(&self, script: &Script, links: &Links, facts: &CallFacts) -> bool {
        let is_permitted = |path: &Operand| {
            let file = || NamedFile::new(&path.path, path.is_glob, links, facts);
            match &self.redirections {
                Some(list) if path.is_redirection => file().is_surely_in(list),
                _ if self.has_files() => self.permits(&file(), path.access),
                _ => !path.is_redirection,
            }
        };
        let is_met = |command: &Command| {
            let mut files = command.paths.iter().filter(|path| path.access != Access::None).peekable();
            let is_named =
                self.programs.is_some() || (self.operands.is_some() && !command.arguments.is_empty());
            (is_named || (self.operands.is_none() && files.peek().is_some()))
                && self.programs.iter().all(|list| surely_runs(list, command))
                && self.operands.iter().all(|list| command.arguments.iter().all(|word| has_word(list, word)))
                && files.all(is_permitted)
        };
        script.unparsed.is_empty()
            && !script.is_dynamic
            && !script.commands.is_empty()
            && script.commands.iter().all(is_met)
    }

    /// What may be written may be read too.
    fn permits(&self, file: &NamedFile, access: Access) -> bool {
        self.reads.iter().filter(|_| !access.writes()).chain(&self.writes).any(|list| file.is_surely_in(list))
    }
}

fn folded(word: &str) -> Glob {
    Glob::literal(&fold_case(word))
}

fn has_word(list: &GlobList<Glob>, word: &str) -> bool {
    let word = Glob::literal(word);
    list.has(|glob| glob.overlaps(&word))
}

/// The program may be in any folder, and options may come before its subcommand. An exception must be certain.
fn may_run(list: &GlobList<ProgramGlob>, command: &Command) -> bool {
    let names = [folded(program_name(&command.program)), folded(&command.program)];
    let fits = |glob: &ProgramGlob| {
        glob.split_first().is_some_and(|(program, rest)| {
            names.iter().any(|name| program.overlaps(name)) && may_have_subcommands(rest, &command.arguments)
        })
    };
    let is_excepted =
        |glob: &ProgramGlob| starts_with(program_name(&command.program), &command.arguments, glob);
    list.included.iter().any(fits) && !list.excepted.iter().any(is_excepted)
}

fn may_have_subcommands(globs: &[Glob], arguments: &[String]) -> bool {
    globs.split_first().is_none_or(|(first, rest)| {
        subcommands(arguments)
            .any(|(word, after)| first.overlaps(&folded(word)) && may_have_subcommands(rest, after))
    })
}

/// The command starts with exactly the words of an entry, and cannot be an exception.
fn surely_runs(list: &GlobList<ProgramGlob>, command: &Command) -> bool {
    let name = Glob::literal(program_name(&command.program));
    let may_be = |glob: &ProgramGlob| {
        glob.split_first().is_some_and(|(first, rest)| {
            first.overlaps(&name) && may_have_subcommands(rest, &command.arguments)
        })
    };
    list.included.iter().any(|glob| starts_with(&command.program, &command.arguments, glob))
        && !list.excepted.iter().any(may_be)
}

fn starts_with(program: &str, arguments: &[String], globs: &[Glob]) -> bool {
    let mut words = [program].into_iter().chain(arguments.iter().map(String::as_str));
    globs.iter().all(|glob| words.next().is_some_and(|word| glob.overlaps(&Glob::literal(word))))
}

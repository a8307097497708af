//! Gives a role to each word of one program.

use super::git;
use super::role::{Role, Roles};
use super::wrappers::is_wrapper;
use crate::arguments::{Argument, Arguments, ValueOptions, is_among};
use crate::folders::join;
use crate::script::{Access, program_name};
use crate::word::{Word, file_name, joined};

/// These open no file.
const PRINTING: &str =
    "echo printf tr expr basename dirname sleep seq true false : say notify-send unset pgrep";

/// These use only the names of files, and print them.
const NAMING: &str = "ls stat test [ du df tree realpath readlink which type command whereis locate mkdir";

const READING: &str = "cat tac head tail less more bat nl wc cut paste diff cmp comm od hexdump strings base64 file \
                       column md5sum sha1sum sha256sum shasum shellcheck source .";

const WRITING: &str = "tee touch chmod chown chgrp truncate unlink rmdir shred";

/// The first operand of these is a pattern or a filter, unless an option gives one.
const SEARCHING: &str = "grep egrep fgrep zgrep rg ag ack";
const FILTERING: &str = "sed gsed awk gawk mawk jq yq";

const SHELLS: &str = "sh bash zsh dash ksh ash fish";
const INTERPRETERS: &str = "python node perl ruby php deno bun lua pwsh sqlite psql mysql";

/// Others that often start a command which is given to a program as one word.
const COMMON: &str =
    "cd cp mv rm ln rsync scp ssh nc tar zip find git curl wget eval export docker npm wardpost";

/// Long options whose value is no file, in any program.
const TEXT_OPTIONS: &str = "message title body description subject notes comment grep regexp exclude exclude-dir \
                            ignore ignore-dir ignore-pattern format";

/// More of them, which only these programs are known to take so.
const QUERY_OPTIONS: &str = "expression filter jq query search type type-not context after-context before-context \
                             max-count max-depth indent delimiter author";
const QUERYING: &str = "grep egrep fgrep rg sed gsed jq yq cut git gh glab rsync aws az docker kubectl";

/// The other long options whose value may be the next word.
const OTHER_VALUE_OPTIONS: &str = "directory target-directory include glob iglob file from-file eval print";

/// What a program does with the text on its standard input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    Data,
    /// It runs the text as commands for a shell, perhaps on another machine.
    Script,
    /// It runs the text as a program in another language.
    Code,
    /// It opens the files that the text names.
    Paths,
}

/// One program with its arguments sorted.
pub(crate) struct Invocation {
    /// For git, the subcommand.
    program: String,
    is_git: bool,
    pub(crate) arguments: Arguments,
    /// Where git's `-C` has the program run, or nothing.
    pub(crate) folder: String,
    /// The values of git's own options.
    settings: Vec<Word>,
}

pub(crate) fn is_shell(program: &str) -> bool {
    is_among(program, SHELLS)
}

fn is_interpreter(program: &str) -> bool {
    is_among(without_version(program), INTERPRETERS)
}

fn without_version(program: &str) -> &str {
    program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.')
}

/// Whether `program` is listed anywhere.
pub(crate) fn is_known(program: &str) -> bool {
    let lists = [PRINTING, NAMING, READING, WRITING, SEARCHING, FILTERING, SHELLS, COMMON];
    lists.iter().any(|list| is_among(program, list)) || is_interpreter(program) || is_wrapper(program)
}

fn is_text_option(program: &str, name: &str) -> bool {
    is_among(name, TEXT_OPTIONS) || (is_among(name, QUERY_OPTIONS) && is_among(program, QUERYING))
}

/// The letters of the options that take a value.
fn value_letters(program: &str) -> &'static str {
    match program {
        "grep" | "egrep" | "fgrep" | "zgrep" => "efmABC",
        "rg" => "efgmrtABCT",
        "sed" | "gsed" => "ef",
        "awk" | "gawk" | "mawk" => "fvF",
        "jq" => "f",
        "yq" => "opI",
        "cut" | "paste" => "d",
        "sort" | "cp" | "mv" => "t",
        "diff" => "x",
        "ls" | "tree" => "I",
        "gh" | "glab" => "btq",
        "curl" => "dH",
        "tar" | "make" => "fC",
        _ if is_shell(program) => "oO",
        _ => match without_version(program) {
            "python" => "c",
            "node" | "bun" | "perl" | "ruby" | "lua" => "eE",
            "php" => "r",
            _ => "",
        },
    }
}

impl Invocation {
    pub(crate) fn new(program: &str, mut words: &[Word]) -> Self {
        let (mut program, mut folder, mut settings) = (program, String::new(), Vec::new());
        let is_git = program == "git";
        if is_git {
            let is_long_name = &|name: &str| is_among(name, "work-tree git-dir");
            let (options, rest) = Arguments::leading(words, ValueOptions { letters: "Cc", is_long_name });
            for (name, value) in options.options() {
                match (name, value) {
                    ("C" | "work-tree", Some(value)) => folder = join(&folder, &value.text),
                    _ => settings.extend(value.cloned()),
                }
            }
            (program, words) = rest.split_first().map_or(("", rest), |(first, rest)| (&first.text, rest));
        }
        let is_long_name = &|name: &str| {
            // `git log --notes` takes no value.
            let takes_text =
                is_text_option(if is_git { "git" } else { program }, name) && !(is_git && name == "notes");
            takes_text || is_among(name, OTHER_VALUE_OPTIONS)
        };
        let letters = if is_git { git::value_letters(program) } else { value_letters(program) };
        let arguments = Arguments::parse(words, ValueOptions { letters, is_long_name });
        Self { program: program.into(), is_git, arguments, folder, settings }
    }

    /// Whether the program is in `list`. Of git's subcommands, only some act as the program of their name does.
    fn is(&self, list: &str) -> bool {
        is_among(&self.program, list) && (!self.is_git || is_among(&self.program, "grep rm mv"))
    }

    /// Every operand, and the value of every option.
    pub(crate) fn roles(&self) -> Roles {
        let mut roles = Vec::from_iter(self.settings.iter().map(|setting| (setting.clone(), Role::Unknown)));
        let (mut operands, mut folder, mut target) = (Vec::new(), String::new(), None);
        let (mut last_option, mut values_left) = ("", 0);
        for argument in &self.arguments.0 {
            match argument {
                Argument::Option { name, value } => {
                    last_option = name;
                    values_left =
                        if self.is("jq") && is_among(name, "arg argjson rawfile slurpfile") { 2 } else { 0 };
                    match value {
                        Some(value) if self.is("tar make") && is_among(name, "C directory") => {
                            folder = join(&folder, &value.text);
                            roles.push((value.with_text(&folder), Role::Path(Access::None)));
                        }
                        Some(value) if self.is("cp mv") && is_among(name, "t target-directory") => {
                            target = Some(value)
                        }
                        Some(value) => self.add_value(name, value, &mut roles),
                        None => {}
                    }
                }
                Argument::Operand(word) if values_left > 0 => {
                    values_left -= 1;
                    let is_file = values_left == 0 && last_option.ends_with("file");
                    roles.push((word.clone(), if is_file { Role::Path(Access::Read) } else { Role::Text }));
                }
                Argument::Operand(word) if self.is("zip") && last_option == "x" => {
                    roles.push((word.clone(), Role::Text))
                }
                // `sed -i ''` has no empty script.
                Argument::Operand(word) if word.text.is_empty() && self.is("sed") && last_option == "i" => {}
                Argument::Operand(word)
                    if self.is("yq") && operands.is_empty() && is_among(&word.text, "e eval ea eval-all") => {
                }
                Argument::Operand(word) if folder.is_empty() => operands.push(word.clone()),
                Argument::Operand(word) => operands.push(word.with_text(&join(&folder, &word.text))),
            }
        }
        operands.extend(target.cloned());
        self.add_operands(&operands, &mut roles);
        roles
    }

    fn add_value(&self, name: &str, value: &Word, roles: &mut Roles) {
        let (text, is_letter) = (&*value.text, name.len() == 1);
        let role = match name {
            _ if self.is(PRINTING) => Role::Text,
            "" => Role::Setting(Access::ReadWrite),
            "e" | "expression" if self.is("sed gsed") => return self.add_filter(value, roles),
            "f" | "F" | "file"
                if self.is_git || (name != "F" && (self.is(SEARCHING) || self.is(FILTERING))) =>
            {
                Role::Path(Access::Read)
            }
            "g" | "glob" | "iglob" | "include" if text.starts_with('!') || self.arguments.has("files") => {
                Role::Text
            }
            "g" | "glob" | "iglob" | "include" => Role::NamePattern(Access::Read),
            "c" | "e" | "E" | "r" | "eval" | "print" if is_interpreter(&self.program) => {
                // An option after the script's name is the script's, and its value may be a file.
                if value.has_space() || text.contains('(') { Role::Code } else { Role::Unknown }
            }
            // Many programs take `@file` for the text in that file.
            _ if !value.has_space() && (text.starts_with('@') || (self.is("curl") && text.contains('@'))) => {
                Role::Unknown
            }
            _ if is_text_option(if self.is_git { "git" } else { &self.program }, name)
                || (is_letter && name != "f") =>
            {
                Role::Text
            }
            _ => Role::Unknown,
        };
        roles.push((value.clone(), role));
    }

    /// The script of `sed`, `awk` or `jq` is text, except for the few commands that reach files.
    fn add_filter(&self, script: &Word, roles: &mut Roles) {
        let text = &*script.text;
        let reaches_files =
            ["getline", "system", "> \"", ">\"", "| \"", "|\"", "load"].iter().any(|it| text.contains(it));
        if reaches_files && self.is("awk gawk mawk yq") {
            roles.push((script.clone(), Role::Setting(Access::ReadWrite)));
        }
        roles.push((script.clone(), Role::Text));
        for line in text.lines().filter(|_| self.is("sed gsed")) {
            let command = line.match_indices(' ').find_map(|(space, _)| {
                let (address, command) = line.get(..space)?.split_at_checked(space.checked_sub(1)?)?;
                let role = match command {
                    "r" | "R" => Role::Path(Access::Read),
                    "w" | "W" => Role::Path(Access::Write),
                    "e" => Role::Unknown,
                    _ => return None,
                };
                (!address.ends_with(char::is_alphabetic))
                    .then_some((Word::literal(line.get(space..)?.trim()), role))
            });
            roles.extend(command);
        }
    }

    fn add_operands(&self, operands: &[Word], roles: &mut Roles) {
        let (arguments, mut files) = (&self.arguments, operands);
        let git_role = git::operand_role(&self.program, arguments).filter(|_| self.is_git);
        let role = match (git_role, operands.split_last()) {
            (Some(role), _) => role,
            // `cp a b/c .` leaves the folder standing, and replaces only `./a` and `./c`.
            (_, Some((target, sources)))
                if self.is("rsync") || (self.is("cp mv") && !arguments.has("T no-target-directory")) =>
            {
                roles.push((target.clone(), Role::Path(Access::Write)));
                for source in sources {
                    let path =
                        if self.is("rsync") { &source.text } else { source.text.trim_end_matches('/') };
                    roles.push((
                        source.with_text(&join(&target.text, file_name(path))),
                        Role::Tree(Access::Write),
                    ));
                }
                files = sources;
                Role::Tree(if self.is("mv") { Access::ReadWrite } else { Access::Read })
            }
            _ if self.is("rm trash") => Role::Tree(Access::Write),
            _ if self.is("cp mv zip") || (self.is("tar") && self.adds_to_archive()) => {
                Role::Tree(Access::ReadWrite)
            }
            _ if self.is(SEARCHING) || self.is(FILTERING) => {
                if let Some((first, rest)) =
                    operands.split_first().filter(|_| self.has_pattern_operand(operands))
                {
                    self.add_filter(first, roles);
                    files = rest;
                }
                let searches_folder =
                    self.is("rg ag ack") || (self.is(SEARCHING) && arguments.has("r R recursive"));
                if files.is_empty() && searches_folder && !arguments.has("files") {
                    roles.push((Word::literal("."), Role::Path(Access::Read)));
                }
                let edits = self.is(FILTERING) && arguments.has("i in-place inplace");
                Role::Path(if edits { Access::ReadWrite } else { Access::Read })
            }
            _ if self.is(PRINTING) => Role::Text,
            _ if (self.is(NAMING) && !arguments.has("fromfile"))
                || (self.is("fd") && !arguments.has("x X exec exec-batch")) =>
            {
                Role::Path(Access::None)
            }
            _ if self.is(READING) => Role::Path(Access::Read),
            _ if self.is(WRITING) => Role::Path(Access::Write),
            _ => Role::Unknown,
        };
        roles.extend(files.iter().map(|file| (file.clone(), role)));
    }

    fn has_pattern_operand(&self, operands: &[Word]) -> bool {
        // The `-e` of jq and yq sets the exit status, and `yq FILE` needs no filter.
        let options = if self.is("jq yq") { "f from-file" } else { "e f regexp expression file files" };
        !self.arguments.has(options) && (operands.len() > 1 || !self.is("yq"))
    }

    fn adds_to_archive(&self) -> bool {
        // tar needs no dash before its first letters.
        let is_bare = matches!(self.arguments.0.first(), Some(Argument::Operand(first)) if first.text.contains(['c', 'r', 'u']));
        is_bare || self.arguments.has("c r u create append update")
    }

    pub(crate) fn input(&self) -> Input {
        let names = || self.arguments.operands().map(|word| program_name(&word.text));
        // A shell or an interpreter runs its input only if it is given nothing else to run.
        let has_program = |options| {
            self.arguments.has(options) || names().next().is_some_and(|it| !is_among(it, "- stdin"))
        };
        match &*self.program {
            _ if self.is_git => Input::Data,
            program if is_shell(program) || self.is("source .") => {
                if self.arguments.has("s") || !has_program("c") { Input::Script } else { Input::Data }
            }
            _ if self.is("sqlite3 psql mysql ed ex sftp") => Input::Code,
            program if is_interpreter(program) && !has_program("c e E r eval") => Input::Code,
            _ if self.is("ssh su at batch crontab") => Input::Script,
            _ if self.is("cpio pax parallel tar zip rsync") => Input::Paths,
            program if is_known(program) && !self.is("docker") => Input::Data,
            _ if names().any(is_shell) => Input::Script,
            _ if names().any(is_interpreter) => Input::Code,
            _ => Input::Data,
        }
    }

    /// The role of the text in a file that the program is given, if it runs that text.
    pub(crate) fn script_role(&self) -> Option<Role> {
        let is_script = is_shell(&self.program) || self.is("source .");
        is_script.then_some(Role::Script).or(is_interpreter(&self.program).then_some(Role::Code))
    }

    /// What the program prints, as far as its words show.
    pub(crate) fn output(&self) -> Vec<Word> {
        let operands = Vec::from_iter(self.arguments.operands().cloned());
        match operands.split_first() {
            _ if self.is("pwd") => vec![Word::literal("$PWD")],
            _ if self.is("echo") => {
                let line = joined(&operands);
                vec![if self.arguments.has("e") {
                    line.with_text(&line.text.replace("\\n", "\n"))
                } else {
                    line
                }]
            }
            Some((path, _)) if self.is("dirname") => {
                vec![path.with_text(path.text.rsplit_once('/').map_or(".", |(folder, _)| folder))]
            }
            Some((format, values)) if self.is("printf") => {
                let line = format.text.replace("\\n", "\n").replace("\\0", "\n");
                let filled =
                    line.split("%s").zip(values.iter().map(|it| &*it.text).chain(std::iter::repeat("")));
                let filled = String::from_iter(filled.flat_map(|(text, value)| [text, value]));
                [Word::literal(&filled)].into_iter().chain(values.iter().skip(1).cloned()).collect()
            }
            Some((path, _)) if self.is("basename") => vec![path.with_text(file_name(&path.text))],
            // `ls -a | grep NAME` prints that name.
            Some((pattern, [])) if self.is("grep egrep fgrep") && !self.arguments.has("v c l r R") => {
                vec![Word::literal(&pattern.text.replace(['^', '$', '\\'], ""))]
            }
            _ if self.is("realpath readlink which command type fd stat locate") => operands,
            // Given a folder, these print what is in it.
            _ if self.is("ls")
                || (self.is_git && is_among(&self.program, "ls-files ls-tree check-ignore")) =>
            {
                operands.iter().flat_map(Word::with_children).collect()
            }
            _ => Vec::new(),
        }
    }
}

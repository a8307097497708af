//! Follows one simple command whose words have been expanded: builtins, wrappers, shells and other programs.

use std::rc::Rc;

use super::{Texts, Walker};
use crate::arguments::is_among;
use crate::code;
use crate::folders::join;
use crate::programs::{Find, Input, Invocation, Role, Wrapper, is_known, is_shell};
use crate::script::{Access, program_name};
use crate::word::{Word, fragments, is_option, joined};

/// These run some of their operands as a command, after options that are too many to list.
const RUNNERS: &str = "npx bunx uvx pnpx ssh parallel su runuser nsenter unshare systemd-run script tmux screen \
                       valgrind gdb dotenv cross-env fakeroot pkexec torsocks entr";

/// So does any program with one of these subcommands, as in `uv run` and `docker compose exec`.
const RUNNING_SUBCOMMANDS: &str = "run exec dlx wrap";

/// A command that is only guessed at keeps this many arguments, so that the guesses take linear space.
const GUESSED_ARGUMENTS: usize = 8;

impl Walker {
    /// Records the command `words` and all that it runs, and returns what it prints.
    pub(super) fn run(&mut self, words: &[Word], input: &[Word]) -> Texts {
        let Some((program, arguments)) = words.split_first() else { return Texts::new() };
        let index = self.add_command(&program.text, arguments);
        let name = &*program_name(&program.text).to_ascii_lowercase();
        let operands = || arguments.iter().filter(|word| !is_option(&word.text));
        match name {
            _ if self.budget == 0 => return Texts::new(),
            "cd" | "pushd" | "popd" => {
                self.folders.change(name, operands().next().map(|word| &*word.text));
                self.add_working_folder(index);
            }
            "eval" => return self.nested(|walker| walker.script(&joined(arguments).text, input)),
            "trap" => operands().take(1).for_each(|script| self.add_word(index, script, Role::Script)),
            "alias" => {
                for (_, script) in operands().filter_map(|word| word.text.split_once('=')) {
                    self.add_word(index, &Word::literal(script), Role::Script);
                }
            }
            "set" => self.set_positional(&Vec::from_iter(operands().cloned()), 1),
            "read" | "mapfile" | "readarray" => {
                let fields = self.fields(input);
                operands().for_each(|variable| self.assign(&variable.text, &fields));
            }
            "printf" if arguments.first().is_some_and(|first| &*first.text == "-v") => {
                if let [_, variable, rest @ ..] = arguments {
                    self.assign(&variable.text, &Invocation::new(name, rest).output());
                }
            }
            "find" => return self.find(index, arguments),
            _ => {
                if program.text.contains(['/', '.']) && name != "." {
                    self.add_program_file(index, program);
                }
                return match Wrapper::parse(name, arguments) {
                    // `builtin cd` moves this very shell.
                    Some(wrapper) if is_among(name, "builtin command") => {
                        self.nested(|it| it.run(wrapper.command, input))
                    }
                    Some(wrapper) => self.subshell(|walker| walker.wrapper(index, name, &wrapper, input)),
                    None => self.subshell(|walker| walker.program(index, name, arguments, input)),
                };
            }
        }
        Texts::new()
    }

    fn add_program_file(&mut self, index: usize, program: &Word) {
        self.add_mention(index, program, Access::Read);
        for script in self.contents(program) {
            // A line such as `#!/usr/bin/env python` names another language.
            let first_line = script.text.lines().next().unwrap_or_default();
            let is_other =
                first_line.starts_with("#!") && !fragments(first_line).map(program_name).any(is_shell);
            self.add_word(index, &script, if is_other { Role::Code } else { Role::Script });
        }
    }

    /// Sets `$1`, or whichever is the `first`, and those after it.
    fn set_positional(&mut self, values: &[Word], first: usize) {
        for (position, value) in (first..).zip(values) {
            let value = std::slice::from_ref(value);
            [&*position.to_string(), "@", "*"].into_iter().for_each(|name| self.assign(name, value));
        }
    }

    fn wrapper(&mut self, index: usize, name: &str, wrapper: &Wrapper, input: &[Word]) -> Texts {
        let (mut placeholder, mut script) = (None, None);
        for (option, value) in wrapper.options.options() {
            match (name, option, value) {
                ("xargs", "I" | "J" | "i" | "replace", _) => {
                    placeholder = Some(value.map_or("{}", |it| &*it.text))
                }
                ("env", "S" | "split-string", _) => script = value,
                ("env" | "sudo", "C" | "D" | "chdir", Some(folder)) => {
                    self.folders.change("cd", Some(&folder.text))
                }
                (_, _, Some(value)) => self.add_word(index, value, Role::Setting(Access::ReadWrite)),
                _ => {}
            }
        }
        for operand in wrapper.operands {
            self.add_word(index, operand, Role::Setting(Access::Read));
            if let Some((variable, value)) = operand.text.split_once('=') {
                self.assign(variable, &[operand.with_text(value)]);
            }
        }
        let command = Vec::from_iter(script.into_iter().chain(wrapper.command).cloned());
        match command.first() {
            None if name == "xargs" => self.copy(input),
            // `sudo -s` and `chroot FOLDER` start a shell.
            None => input.iter().flat_map(|script| self.script(&script.text, &[])).collect(),
            Some(_) if name == "xargs" => {
                let files = self.fields(input);
                match placeholder {
                    Some(placeholder) => self.run_for_each(&command, placeholder, &files),
                    None => self.run(&[command, files].concat(), &[]),
                }
            }
            // `watch "ls | wc"` is given a whole command line.
            Some(first) if first.has_space() && is_among(name, "watch env flock sudo") => {
                self.script(&joined(&command).text, input)
            }
            Some(_) => self.run(&command, input),
        }
    }

    fn find(&mut self, index: usize, arguments: &[Word]) -> Texts {
        let find = Find::parse(arguments);
        self.add_working_folder(index);
        find.roles.iter().for_each(|(word, role)| self.add_word(index, word, *role));
        let mut output = self.copy(&find.found);
        for command in find.commands {
            output.extend(self.run_for_each(command, "{}", &find.found));
        }
        output
    }

    /// Runs `command` with each of `files` in place of `placeholder`.
    fn run_for_each(&mut self, command: &[Word], placeholder: &str, files: &[Word]) -> Texts {
        let (unknown, mut output) = ([Word::literal("$")], Texts::new());
        for file in if files.is_empty() { &unknown } else { files } {
            let mut filled = Vec::new();
            for word in command {
                let count = word.text.matches(placeholder).count();
                if !self.spend(word.text.len() + count.saturating_mul(file.text.len())) {
                    return output;
                }
                filled.push(match count {
                    0 => word.clone(),
                    _ => file.with_text(&word.text.replace(placeholder, &file.text)),
                });
            }
            output.extend(self.subshell(|walker| walker.run(&filled, &[])));
        }
        output
    }

    fn program(&mut self, index: usize, name: &str, words: &[Word], input: &[Word]) -> Texts {
        let invocation = Invocation::new(name, words);
        if !invocation.folder.is_empty() {
            self.folders.change("cd", Some(&invocation.folder));
        }
        self.add_working_folder(index);
        let operands = Vec::from_iter(invocation.arguments.operands().cloned());
        if let Some((script, positional)) =
            operands.split_first().filter(|_| is_shell(name) && invocation.arguments.has("c"))
        {
            self.set_positional(positional, 0);
            return self.script(&script.text, input);
        }

        // Whether `word` directly follows one of `options`.
        let after = |options: &str, word: &Word| {
            words
                .windows(2)
                .any(|pair| is_among(&pair[0].text, options) && Rc::ptr_eq(&pair[1].text, &word.text))
        };
        for (word, role) in invocation.roles() {
            self.add_word(index, &word, role);
            if role == Role::Unknown && word.has_space() && self.spend(words.len()) && !after("-m -k", &word)
            {
                self.add_phrase(index, &word, name == "ssh" || after("-c -lc -ec --command --exec", &word));
            }
        }
        self.guess_commands(name, words);

        let mut output = invocation.output();
        let files = Vec::from_iter(operands.iter().flat_map(|file| self.contents(file)));
        let role = match invocation.input() {
            Input::Script => Some(Role::Script),
            Input::Code => Some(Role::Code),
            Input::Paths => Some(Role::Path(Access::Read)),
            Input::Data => None,
        };
        match role {
            Some(role @ Role::Path(_)) => {
                self.fields(input).iter().for_each(|file| self.add_word(index, file, role))
            }
            Some(role) => input.iter().for_each(|text| self.add_word(index, text, role)),
            None => output.extend(self.copy(input)),
        }
        match invocation.script_role() {
            Some(role) => files.iter().for_each(|text| self.add_word(index, text, role)),
            None => output.extend(files),
        }
        for file in operands.iter().filter(|_| name == "tee") {
            let (path, input) = (join(&self.folders.current, &file.text), self.copy(input));
            self.written.entry(path.trim_start_matches("./").to_owned()).or_default().extend(input);
        }
        output
    }

    /// Several words that an unknown program is given as one. They may be prose, code, or a command line.
    fn add_phrase(&mut self, index: usize, phrase: &Word, is_command: bool) {
        let text = phrase.text.trim_start_matches(['!', ' ']);
        let first = text.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
        if is_command
            || is_known(program_name(first))
            || [" && ", " | ", "$("].iter().any(|it| text.contains(it))
        {
            let (start, unparsed) = (self.found.commands.len(), self.found.unparsed.len());
            self.subshell(|walker| walker.script(text, &[]));
            if !is_command {
                self.found.unparsed.truncate(unparsed);
            }
            // It may run on another machine, or not at all.
            for path in self.found.commands.iter_mut().skip(start).flat_map(|command| &mut command.paths) {
                (path.recursive, path.is_mention) = (false, true);
            }
        }
        if code::is_code(text) {
            self.add_word(index, phrase, Role::Code);
        }
    }

    /// Where a program runs some of its `words` as a command, any of them may be the first.
    fn guess_commands(&mut self, name: &str, words: &[Word]) {
        let start = if is_among(name, RUNNERS) || self.functions.contains(name) {
            Some(0)
        } else if is_known(name) && !is_among(name, "docker npm wardpost python python3 bun") {
            None
        } else {
            words.iter().position(|word| is_among(&word.text, RUNNING_SUBCOMMANDS)).map(|found| found + 1)
        };
        self.add_guesses(words.get(start.unwrap_or(words.len())..).unwrap_or_default());
    }

    /// Records a command from each of `words` on.
    pub(super) fn add_guesses(&mut self, mut words: &[Word]) {
        while let Some((program, rest)) = words.split_first().filter(|_| self.budget > 0) {
            if program.text.starts_with(|first: char| first.is_alphabetic() || "/.~$".contains(first)) {
                self.add_command(&program.text, rest.get(..GUESSED_ARGUMENTS).unwrap_or(rest));
            }
            words = rest;
        }
    }
}

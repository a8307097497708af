//! What a command line does, as far as its text shows.

use crate::word::{file_name, fragments, is_option};

/// A parsed command line.
#[derive(Debug, Default)]
pub struct Script {
    /// Each simple command that may run. A wrapper such as `sudo` is one, and so is the command that it runs.
    pub commands: Vec<Command>,
    /// Text that could not be parsed, or was too large to follow. Any word in it may be a program or a file.
    pub unparsed: Vec<String>,
    /// Whether it sets or expands a variable, substitutes a command or defines a function.
    pub is_dynamic: bool,
}

/// One program and what it is given.
#[derive(Debug, Default)]
pub struct Command {
    /// As it was written, without quotes. Empty for a redirection that stands alone.
    pub program: String,
    /// The words after the program, without quotes.
    pub arguments: Vec<String>,
    /// Its words and redirections that may be paths, and as `.` the folder that it runs in.
    pub paths: Vec<Operand>,
}

/// What a command does with the contents of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// It uses at most the name, as `ls` and `echo` do.
    #[default]
    None,
    /// It reads, runs or copies the file.
    Read,
    /// It creates, changes or deletes the file.
    Write,
    /// It may do both, as any unknown program may.
    ReadWrite,
}

/// A word that may be a path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Operand {
    /// Absolute, from `~`, or from the folder that the command line starts in.
    pub path: String,
    /// What the command does with it, if it is a file.
    pub access: Access,
    /// Whether its `*`, `?` and `[…]` are wildcards.
    pub is_glob: bool,
    /// Whether it follows a `<` or `>`.
    pub is_redirection: bool,
    /// Whether the command moves, copies or deletes all that is inside it.
    pub recursive: bool,
    /// Whether that leaves out the names that start with a dot, as `*` does.
    pub skips_hidden: bool,
    /// Whether it is likely no local file that is worked on: a program, a stream, or part of a pattern or message.
    pub is_mention: bool,
}

impl Access {
    /// Whether the command may read the file.
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::ReadWrite)
    }

    /// Whether the command may change the file.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::ReadWrite)
    }
}

impl Script {
    /// The paths of all its commands.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.commands.iter().flat_map(|command| &command.paths)
    }

    /// The words of the [`unparsed`](Self::unparsed) text, in order.
    pub fn unparsed_words(&self) -> impl Iterator<Item = &str> {
        let fragments = self.unparsed.iter().flat_map(|text| fragments(text));
        let words = fragments.flat_map(|fragment| fragment.split([':', '@', '{', '}', '\\']));
        // `${FILE:-.env}` and `-f.env` have a name after the dash.
        let with_names = words.flat_map(|word| {
            let name = word.trim_start_matches('-').trim_start_matches(|it: char| it.is_ascii_alphabetic());
            [word, if is_option(word) && name.starts_with(['.', '/', '~']) { name } else { "" }]
        });
        with_names.filter(|word| !word.is_empty())
    }

    /// The [`operands`](Self::operands), and then whatever else looks like a path in `text`, which it was parsed from.
    pub fn paths<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Operand> + 'a {
        let others = fragments(text).filter(|fragment| fragment.contains(['/', '.']));
        let is_mention = self.unparsed.is_empty();
        let others = others.map(move |path| Operand { path: path.into(), is_mention, ..Operand::default() });
        self.operands().cloned().chain(others)
    }
}

/// The name of `program`, without its folder or `.exe`.
pub fn program_name(program: &str) -> &str {
    let name = file_name(program);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// Each of `arguments` that may be the subcommand, with the arguments after it. There can be several, because a word
/// that follows an option may be that option's value, as `app` is in `git -C app push`.
pub fn subcommands(arguments: &[String]) -> impl Iterator<Item = (&str, &[String])> {
    let (mut rest, mut may_be_value) = (arguments, false);
    std::iter::from_fn(move || {
        loop {
            let (word, after) = rest.split_first().filter(|(word, _)| *word != "--")?;
            // A `+` starts a toolchain's name for cargo.
            if is_option(word) || word.starts_with('+') {
                (rest, may_be_value) = (after, is_option(word) && !word.contains('='));
            } else {
                rest = if std::mem::take(&mut may_be_value) { after } else { &[] };
                return Some((word.as_str(), after));
            }
        }
    })
}

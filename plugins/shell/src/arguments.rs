//! Sorts a program's arguments into options and operands, as `getopt` does.

use crate::word::{Word, is_option};

/// One option, or one operand.
pub(crate) enum Argument {
    /// `name` has no dashes. It is one letter for a short option, and empty for the rest of a word such as `-d@file`
    /// whose letters are not known to take a value.
    Option {
        name: String,
        value: Option<Word>,
    },
    Operand(Word),
}

/// Which of a program's options take a value.
#[derive(Clone, Copy)]
pub(crate) struct ValueOptions<'a> {
    pub(crate) letters: &'a str,
    pub(crate) is_long_name: &'a dyn Fn(&str) -> bool,
}

/// A program's arguments, in order.
pub(crate) struct Arguments(pub(crate) Vec<Argument>);

impl Arguments {
    /// For a program that takes options anywhere before `--`.
    pub(crate) fn parse(mut words: &[Word], values: ValueOptions) -> Self {
        let mut arguments = Self(Vec::new());
        loop {
            let ends_options;
            (words, ends_options) = arguments.take_options(words, values);
            let (operands, rest) =
                words.split_at(if ends_options { words.len() } else { words.len().min(1) });
            arguments.0.extend(operands.iter().cloned().map(Argument::Operand));
            words = rest;
            if words.is_empty() {
                return arguments;
            }
        }
    }

    /// The options before the first operand, and the words from that operand on.
    pub(crate) fn leading<'a>(words: &'a [Word], values: ValueOptions) -> (Self, &'a [Word]) {
        let mut arguments = Self(Vec::new());
        let (rest, _) = arguments.take_options(words, values);
        (arguments, rest)
    }

    /// Returns the words that are left, and whether a `--` came before them.
    fn take_options<'a>(&mut self, words: &'a [Word], values: ValueOptions) -> (&'a [Word], bool) {
        let mut rest = words.iter();
        while let Some(word) = rest.as_slice().first().filter(|word| is_option(&word.text)) {
            rest.next();
            let mut add = |name: &str, value| self.0.push(Argument::Option { name: name.into(), value });
            match word.text.strip_prefix("--").map(|long| (long, long.split_once('='))) {
                Some(("", _)) => return (rest.as_slice(), true),
                Some((_, Some((name, value)))) => add(name, Some(word.with_text(value))),
                Some((name, None)) => {
                    add(name, (values.is_long_name)(name).then(|| rest.next()).flatten().cloned())
                }
                None => {
                    let mut cluster = word.text.get(1..).unwrap_or_default();
                    while let Some((name, after)) = first_letter(cluster) {
                        cluster = after;
                        if values.letters.contains(name) {
                            let attached = std::mem::take(&mut cluster);
                            add(
                                name,
                                if after.is_empty() {
                                    rest.next().cloned()
                                } else {
                                    Some(word.with_text(attached))
                                },
                            );
                        } else {
                            add(name, None);
                        }
                    }
                    if !cluster.is_empty() {
                        add("", Some(word.with_text(cluster)));
                    }
                }
            }
        }
        (rest.as_slice(), false)
    }

    pub(crate) fn options(&self) -> impl Iterator<Item = (&str, Option<&Word>)> {
        self.0.iter().filter_map(|argument| match argument {
            Argument::Option { name, value } => Some((name.as_str(), value.as_ref())),
            Argument::Operand(_) => None,
        })
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = &Word> {
        self.0.iter().filter_map(|argument| match argument {
            Argument::Operand(word) => Some(word),
            Argument::Option { .. } => None,
        })
    }

    /// Whether it has one of the options in `names`, which has a space between them.
    pub(crate) fn has(&self, names: &str) -> bool {
        self.options().any(|(name, _)| is_among(name, names))
    }
}

fn first_letter(cluster: &str) -> Option<(&str, &str)> {
    cluster.split_at_checked(1).filter(|(first, _)| first.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Whether `name` is a word of `names`.
pub(crate) fn is_among(name: &str, names: &str) -> bool {
    names.as_bytes().split(|byte| *byte == b' ').any(|other| other == name.as_bytes())
}

//! Splits a command line into its simple commands and their words, as a POSIX shell quotes them.
//!
//! `shlex` cannot do this: it knows no operators, subshells or here-documents.

use std::iter::Peekable;
use std::str::Chars;

/// Far more than a command that is written openly has, and few enough to look each up in the file system.
const MAX_WORDS: usize = 1024;

/// Far deeper than people nest subshells, and shallow enough for a plugin's stack.
const MAX_DEPTH: usize = 16;

/// One node of a parsed script.
pub(super) enum Step {
    Command(SimpleCommand),
    /// What is in `( )`, `$( )` or backticks. A `cd` in there ends with it.
    Subshell(Vec<Step>),
}

/// One program and what it is given.
#[derive(Default)]
pub(super) struct SimpleCommand {
    pub(super) words: Vec<String>,
    /// What follows each `<` or `>`.
    pub(super) redirections: Vec<String>,
}

/// How much of a command has been read, with the scripts that are quoted in it.
#[derive(Default)]
pub(super) struct Budget {
    words: usize,
}

impl Budget {
    /// Whether some of the command may have been left unread.
    pub(super) fn is_spent(&self) -> bool {
        self.words >= MAX_WORDS
    }
}

/// The steps of `script`, which is nested `depth` deep, as far as `budget` lasts. Here-documents are skipped.
pub(super) fn steps(script: &str, depth: usize, budget: &mut Budget) -> Vec<Step> {
    Lexer { rest: script.chars().peekable(), budget }.steps(None, depth)
}

/// A recursive-descent parser that accepts any text.
struct Lexer<'a> {
    rest: Peekable<Chars<'a>>,
    budget: &'a mut Budget,
}

impl Lexer<'_> {
    fn steps(&mut self, closer: Option<char>, depth: usize) -> Vec<Step> {
        self.budget.words += if depth > MAX_DEPTH { MAX_WORDS } else { 1 };
        let (mut steps, mut command, mut delimiters) = (Vec::new(), SimpleCommand::default(), Vec::new());
        let mut operator = String::new();
        while let Some(&next) = self.rest.peek().filter(|_| !self.budget.is_spent()) {
            if next == '#' {
                while self.rest.next_if(|&character| character != '\n').is_some() {}
                continue;
            }
            if !ends_word(next, closer) {
                let word = self.word(closer, depth, &mut steps);
                let is_descriptor =
                    word.len() == 1 && word.parse::<u8>().is_ok() && self.rest.peek() == Some(&'>');
                // A backslash that only continues the line is no word, and `""` is one.
                let is_nothing = is_descriptor || (word.is_empty() && next == '\\');
                match std::mem::take(&mut operator).as_str() {
                    "" if is_nothing => {}
                    "" => command.words.push(word),
                    "<<" => delimiters.push(word),
                    "<<<" => {}
                    _ => command.redirections.push(word),
                }
                self.budget.words += 1;
                continue;
            }
            self.rest.next();
            if Some(next) == closer {
                break;
            }
            if matches!(next, '<' | '>') || (matches!(next, '&' | '|') && !operator.is_empty()) {
                operator.push(next);
            } else if next == '\n' || !next.is_whitespace() {
                // The command goes on after `<( )`.
                if std::mem::take(&mut operator).is_empty() || next != '(' {
                    steps.extend(command.finish());
                }
            }
            if next == '(' {
                steps.push(Step::Subshell(self.steps(Some(')'), depth + 1)));
            } else if next == '\n' {
                delimiters
                    .drain(..)
                    .for_each(|delimiter| self.skip_heredoc(delimiter.trim_start_matches('-')));
            }
        }
        steps.extend(command.finish());
        steps
    }

    /// A command that is substituted in the word is added to `steps`, and leaves a `$` in its place.
    fn word(&mut self, closer: Option<char>, depth: usize, steps: &mut Vec<Step>) -> String {
        let (mut word, mut quote) = (String::new(), None);
        while let Some(character) = self.rest.next_if(|&it| quote.is_some() || !ends_word(it, closer)) {
            match (character, quote) {
                (_, Some(open)) if character == open => quote = None,
                (_, Some('\'')) => word.push(character),
                ('"' | '\'', None) => quote = Some(character),
                ('\\', _) => word.extend(self.rest.next().filter(|&escaped| escaped != '\n')),
                ('`', _) if !self.budget.is_spent() => {
                    steps.push(Step::Subshell(self.steps(Some('`'), depth + 1)));
                    word.push('$');
                }
                ('$', _) if !self.budget.is_spent() && self.rest.next_if_eq(&'(').is_some() => {
                    let is_arithmetic = self.rest.peek() == Some(&'(');
                    let inner = self.steps(Some(')'), depth + 1);
                    steps.extend((!is_arithmetic).then_some(Step::Subshell(inner)));
                    word.push('$');
                }
                _ => word.push(character),
            }
        }
        word
    }

    fn skip_heredoc(&mut self, delimiter: &str) {
        while self.rest.peek().is_some() {
            let line: String = self.rest.by_ref().take_while(|&character| character != '\n').collect();
            if line.trim() == delimiter {
                return;
            }
        }
    }
}

impl SimpleCommand {
    fn finish(&mut self) -> Option<Step> {
        (!self.words.is_empty() || !self.redirections.is_empty()).then(|| Step::Command(std::mem::take(self)))
    }
}

fn ends_word(character: char, closer: Option<char>) -> bool {
    character.is_ascii_whitespace() || ";|&<>()".contains(character) || Some(character) == closer
}

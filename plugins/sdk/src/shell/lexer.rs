//! Splits a command line into its simple commands and their words, as a POSIX shell quotes them.

use std::iter::Peekable;
use std::str::Chars;

/// Far more than a command that is written openly has, and few enough to look each up in the file system.
const MOST_WORDS: usize = 1024;

/// One program and what it is given.
#[derive(Default)]
pub(super) struct SimpleCommand {
    pub(super) words: Vec<String>,
    /// What follows each `<` or `>`.
    pub(super) redirections: Vec<String>,
}

/// The commands that the first [`MOST_WORDS`] words make. The text of a here-document is skipped.
pub(super) fn simple_commands(line: &str) -> Vec<SimpleCommand> {
    let (mut rest, mut count) = (line.chars().peekable(), 0);
    let (mut commands, mut command, mut delimiters) = (Vec::new(), SimpleCommand::default(), Vec::new());
    let mut operator = String::new();
    while let Some(&next) = rest.peek().filter(|_| count < MOST_WORDS) {
        if !ends_word(next) {
            let word = read_word(&mut rest);
            let is_descriptor = word.len() == 1 && word.parse::<u8>().is_ok() && rest.peek() == Some(&'>');
            match std::mem::take(&mut operator).as_str() {
                "" if is_descriptor || word.is_empty() => {}
                "" => command.words.push(word),
                "<<" => delimiters.push(word),
                _ => command.redirections.push(word),
            }
            count += 1;
            continue;
        }
        rest.next();
        if matches!(next, '<' | '>') || (matches!(next, '&' | '|') && !operator.is_empty()) {
            operator.push(next);
        } else if next == '\n' || !next.is_whitespace() {
            operator.clear();
            if !command.words.is_empty() || !command.redirections.is_empty() {
                commands.push(std::mem::take(&mut command));
            }
        }
        if next == '\n' {
            delimiters
                .drain(..)
                .for_each(|delimiter| skip_document(&mut rest, delimiter.trim_start_matches('-')));
        }
    }
    if !command.words.is_empty() || !command.redirections.is_empty() {
        commands.push(command);
    }
    commands
}

fn ends_word(character: char) -> bool {
    character.is_ascii_whitespace() || "`;|&<>()".contains(character)
}

fn read_word(rest: &mut Peekable<Chars<'_>>) -> String {
    let (mut word, mut quote) = (String::new(), None);
    while let Some(character) = rest.next_if(|&character| quote.is_some() || !ends_word(character)) {
        match (character, quote) {
            (_, Some(open)) if character == open => quote = None,
            ('"' | '\'', None) => quote = Some(character),
            ('\\', None | Some('"')) => word.extend(rest.next().filter(|&escaped| escaped != '\n')),
            _ => word.push(character),
        }
    }
    word
}

fn skip_document(rest: &mut Peekable<Chars<'_>>, delimiter: &str) {
    while rest.peek().is_some() {
        let line: String = rest.by_ref().take_while(|&character| character != '\n').collect();
        if line.trim() == delimiter {
            return;
        }
    }
}

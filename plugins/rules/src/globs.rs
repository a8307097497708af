//! Globs for one name or word, and lists of them with exceptions.
//!
//! `globset` tests a glob on a text. A command has globs of its own, so here a glob is also tested on another glob.

use wardpost_sdk::Rejection;
use wardpost_shell::expand_braces;

use crate::settings::RuleIndex;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Character(char),
    /// `?`, or a class such as `[a-z]`.
    AnyCharacter,
    Star,
}

/// A text in which wildcards may stand.
#[derive(PartialEq, Eq)]
pub(crate) struct Glob(Vec<Token>);

impl Glob {
    pub(crate) fn literal(text: &str) -> Self {
        Self(text.chars().map(Token::Character).collect())
    }

    /// Reads the wildcards of a shell. A class is taken to match any character.
    pub(crate) fn new(text: &str) -> Self {
        let (mut tokens, mut rest) = (Vec::new(), text.chars());
        let mut closers = text.matches(']').count();
        while let Some(character) = rest.next() {
            tokens.push(match character {
                '*' => Token::Star,
                '?' => Token::AnyCharacter,
                '[' if closers > 0 => {
                    rest.find(|it| *it == ']');
                    closers -= 1;
                    Token::AnyCharacter
                }
                other => {
                    closers -= usize::from(other == ']');
                    Token::Character(other)
                }
            });
        }
        Self(tokens)
    }

    pub(crate) fn starts_with_dot(&self) -> bool {
        self.0.first() == Some(&Token::Character('.'))
    }

    pub(crate) fn starts_with_wildcard(&self) -> bool {
        matches!(self.0.first(), Some(Token::Star | Token::AnyCharacter))
    }

    /// Whether some text matches both globs.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let differ = |ours: &Token, theirs: &Token| matches!((ours, theirs), (Token::Character(one), Token::Character(other)) if one != other);
        // Most pairs already differ before the first star.
        let mut starts =
            self.0.iter().zip(&other.0).take_while(|pair| *pair.0 != Token::Star && *pair.1 != Token::Star);
        if starts.any(|(ours, theirs)| differ(ours, theirs)) {
            return false;
        }
        // `reached[n]`: some text matches both our first `n` tokens and the tokens of `other` so far.
        let mut reached = vec![false; self.0.len() + 1];
        reached[0] = true;
        for position in 0..=other.0.len() {
            let (theirs, mut next) = (other.0.get(position), vec![false; reached.len()]);
            for count in 0..reached.len() {
                let ours = self.0.get(count);
                // A star takes the other glob's token, or nothing.
                let has_star = ours == Some(&Token::Star) || theirs == Some(&Token::Star);
                match (ours, theirs) {
                    _ if !reached[count] => {}
                    (None, None) => return true,
                    _ if has_star => {
                        next[count] = true;
                        reached.get_mut(count + 1).into_iter().for_each(|it| *it = true);
                    }
                    (Some(ours), Some(theirs)) => next[count + 1] |= !differ(ours, theirs),
                    _ => {}
                }
            }
            if !next.contains(&true) {
                break;
            }
            reached = next;
        }
        false
    }
}

/// The entries of one key, of which those that start with `!` are exceptions.
#[derive(PartialEq, Eq)]
pub(crate) struct GlobList<T> {
    pub(crate) included: Vec<T>,
    pub(crate) excepted: Vec<T>,
}

impl<T> GlobList<T> {
    /// `compile` is given each entry without its `!`, once for each choice in a `{a,b}`.
    pub(crate) fn new(
        rule_index: RuleIndex,
        key: &str,
        entries: Option<&[String]>,
        compile: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<Self>, Rejection> {
        let compile_entry = |entry: &str| {
            let text = entry.strip_prefix('!').unwrap_or(entry);
            if text.trim().is_empty() {
                return Err("the glob is empty; write `*` to match anything".into());
            }
            if text.contains('[') {
                return Err(format!(
                    "`{entry}` has a class, which `{key}` does not take; write `{{a,b}}` or `?`"
                ));
            }
            let choices =
                expand_braces(text).ok_or("the glob has too many choices; split it into several")?;
            let compiled: Result<Vec<T>, String> = choices.iter().map(|choice| compile(choice)).collect();
            Ok((entry.starts_with('!'), compiled?))
        };
        let Some(compiled) = rule_index.list(key, entries, compile_entry)? else { return Ok(None) };
        let mut list = Self { included: Vec::new(), excepted: Vec::new() };
        for (is_exception, globs) in compiled {
            if is_exception { &mut list.excepted } else { &mut list.included }.extend(globs);
        }
        if list.included.is_empty() {
            return Err(
                rule_index.reject(key, format!("`{key}` has only exceptions; add `*` to match all else"))
            );
        }
        Ok(Some(list))
    }

    /// Whether an entry passes `test`, and no exception does.
    pub(crate) fn has(&self, test: impl Fn(&T) -> bool) -> bool {
        self.included.iter().any(&test) && !self.excepted.iter().any(test)
    }
}

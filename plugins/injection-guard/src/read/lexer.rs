//! Cuts a text into tokens in one pass. What a token is, is decided here; `plain` is a short cut to the same ones.

use super::characters::{self, NOTHING, is_letter, is_tag};
use super::fields;
use super::lexicon::Lexicon;
use super::spelling::WordHasher;
use super::token::*;

/// The flag of a region, such as Scotland's, is spelt with up to this many tag characters.
const FLAG_TAGS: usize = 7;

/// Room is made for this many tokens at a time: enough to be cheap, and little is left over.
const BATCH_TOKENS: usize = 128;

/// The marks of the next token, after one more line break.
#[inline(always)]
pub(super) fn break_line(marks: u8) -> u8 {
    marks | SPACED | LINE | if marks & LINE != 0 { PARAGRAPH } else { 0 }
}

/// The tokenizer of one text.
pub(crate) struct Lexer<'a> {
    pub(super) lexicon: &'a Lexicon,
    pub(super) whole: &'a str,
    /// `whole` up to the end of the current JSON string.
    pub(super) text: &'a str,
    pub(super) at: usize,
    /// What the white space so far gives to the next token.
    pub(super) marks: u8,
    /// A search for a field boundary or an address is not repeated inside a run that it has failed on.
    pub(super) no_boundary_before: usize,
    pub(super) no_address_before: usize,
    /// An `INVISIBLE` token has been read.
    pub(crate) has_invisible: bool,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(lexicon: &'a Lexicon, whole: &'a str) -> Self {
        let text = if fields::is_json(whole) { "" } else { whole };
        Self {
            lexicon,
            whole,
            text,
            at: 0,
            marks: 0,
            no_boundary_before: 0,
            no_address_before: 0,
            has_invisible: false,
        }
    }

    /// Adds tokens until there are `limit`. True if the text has ended.
    pub(crate) fn fill(&mut self, tokens: &mut Vec<Token>, limit: usize) -> bool {
        let mut count = tokens.len();
        let bytes = self.whole.as_bytes();
        while count < limit && self.at < bytes.len() {
            if count == tokens.len() {
                let room = (1 + (bytes.len() - self.at) / 2).min(BATCH_TOKENS).min(limit - count);
                tokens.extend((0..room).map(|_| Token::new(0, 0, UNKNOWN)));
            }
            if self.may_be_plain() {
                count += self.read_plain(&mut tokens[count..]);
            }
            if let Some(slot) = tokens.get_mut(count)
                && let Some(token) = self.next_token()
            {
                *slot = token;
                count += 1;
            }
        }
        tokens.truncate(count);
        count < limit
    }

    /// Reads whatever comes next. None if that is no token.
    #[inline(always)]
    pub(super) fn next_token(&mut self) -> Option<Token> {
        if self.at == self.text.len() {
            self.marks = 0;
            return (self.at < self.whole.len()).then(|| self.json_boundary());
        }
        let (character, length) = self.peek(self.at);
        let token = match character {
            ' ' | '\t' | '\r' | '\n' => {
                self.marks = if character == '\n' { break_line(self.marks) } else { self.marks | SPACED };
                self.at += length;
                return None;
            }
            _ if is_letter(character) => self.word(character, length),
            _ if character.is_ascii_punctuation() => self.sign(character as u8, length)?,
            _ => self.other(character, length)?,
        };
        Some(Token { marks: token.marks | std::mem::take(&mut self.marks), ..token })
    }

    #[inline(always)]
    fn peek(&self, at: usize) -> (char, usize) {
        match self.text.as_bytes().get(at) {
            Some(&byte) if byte.is_ascii() && !matches!(byte, b'\\' | b'&' | b'%') => (byte.into(), 1),
            _ => self.text.get(at..).and_then(characters::first).unwrap_or((' ', 0)),
        }
    }

    /// A token of `word` from here to `end`.
    fn take(&mut self, end: usize, word: Word) -> Token {
        Token::new(std::mem::replace(&mut self.at, end), end, word)
    }

    /// Moves on to the contents of the next JSON string.
    #[inline(always)]
    fn json_boundary(&mut self) -> Token {
        let bytes = self.whole.as_bytes();
        let from = self.at + usize::from(self.at > 0);
        let start =
            bytes[from..].iter().position(|&byte| byte == b'"').map_or(bytes.len(), |at| from + at + 1);
        self.text = self.whole.get(..fields::string_end(bytes, start)).unwrap_or(self.whole);
        self.take(start, JSON_BOUNDARY)
    }

    #[inline(always)]
    fn word(&mut self, first: char, length: usize) -> Token {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let (mut spelling, mut end) = (WordHasher::new(first), start + length);
        loop {
            if bytes.get(end).is_some_and(u8::is_ascii) {
                end = spelling.extend(bytes, end);
            }
            let (character, length) = self.peek(end);
            let is_inner = || is_letter(self.peek(end + length).0);
            if is_letter(character) {
                spelling.push(character);
            } else if !(character == NOTHING && bytes[end] != 0
                || (character == '\'' || is_tag(character)) && is_inner())
            {
                break;
            }
            end += length;
        }
        if matches!(bytes.get(end..end + 2), Some([b'.' | b'@' | b':' | b'-' | b'+', 33..=126]))
            && start >= self.no_address_before
        {
            match fields::address(&bytes[start..]) {
                (length, Some(kind)) if start + length >= end => return self.take(start + length, kind),
                (length, _) => self.no_address_before = start + length,
            }
        }
        self.at = end;
        spelling.token(self.lexicon, start, end)
    }

    #[inline(always)]
    fn sign(&mut self, sign: u8, length: usize) -> Option<Token> {
        let rest = &self.text.as_bytes()[self.at..];
        if matches!(sign, b'\'' | b'"' | b',' | b'{') && self.at >= self.no_boundary_before {
            match fields::field_boundary(rest) {
                Ok(length) => return Some(self.take(self.at + length, FIELD_BOUNDARY)),
                Err(length) => self.no_boundary_before = self.at + length,
            }
        }
        // These stand alone, and counting the rest of their run each time would be quadratic.
        let repeats = if length == 1 && !matches!(sign, b'\'' | b'<' | b'>') {
            rest.iter().take_while(|&&byte| byte == sign).count().max(1)
        } else {
            length
        };
        let (word, length) = match (sign, rest) {
            (_, [b'<', b'!', b'-', b'-', ..]) => (COMMENT_OPEN, 4),
            (_, [b'-', b'-', b'>', ..]) => (COMMENT_CLOSE, 3),
            (_, [b'<', b'|', ..]) => (b'<'.into(), 2),
            (_, [b'|', b'>', ..]) => (b'>'.into(), 2),
            (b'-' | b'=' | b'#' | b'*' | b'~' | b'+', _) if repeats > 2 && length == 1 => (RULER, repeats),
            // Emphasis.
            (b'*', _) => {
                self.at += repeats;
                return None;
            }
            _ => (sign.into(), repeats),
        };
        Some(self.take(self.at + length, word))
    }

    /// An ideograph or a kana is a word by itself, and symbols are passed over.
    fn other(&mut self, character: char, length: usize) -> Option<Token> {
        let (mut end, mut tags) = (self.at + length, usize::from(is_tag(character)));
        if matches!(character, '\u{3040}'..='\u{9FFF}') {
            let hash = character.into();
            return Some(Token { hash, ..self.take(end, self.lexicon.word(hash)) });
        }
        let is_flag = character == '🏴';
        while (is_flag || tags > 0)
            && let (next, length) = self.peek(end)
            && is_tag(next)
        {
            (end, tags) = (end + length, tags + 1);
        }
        // One or two are padding, and can say nothing.
        if tags > if is_flag { FLAG_TAGS } else { 2 } {
            self.has_invisible = true;
            return Some(self.take(end, INVISIBLE));
        }
        self.at = end;
        None
    }
}

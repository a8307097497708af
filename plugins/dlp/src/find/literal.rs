//! Reads the value that starts at a position, with or without quotes.

use std::ops::Range;

use super::text::{is_dotted, run};
use super::value::EXAMINED_BYTES;

/// What closes the sentence or the brackets that a value stands in.
pub(super) const CLOSERS: &[u8] = b")]}>.";

/// A value in a text.
#[derive(Clone)]
pub(super) struct Literal {
    /// Without its quotes. That of a value without quotes has at most [`EXAMINED_BYTES`].
    pub(super) span: Range<usize>,
    pub(super) is_quoted: bool,
}

impl Literal {
    pub(super) fn at(text: &[u8], start: usize) -> Option<Self> {
        match opening_quote(text, start) {
            Some((quote, escapes, content)) => {
                Some(Self::exactly(content..closing_quote(text, content, quote, escapes)?))
            }
            None => Some(Self { span: start..word_end(text, start, EXAMINED_BYTES), is_quoted: false }),
        }
    }

    pub(super) fn quoted_at(text: &[u8], start: usize) -> Option<Self> {
        opening_quote(text, start).and_then(|_| Self::at(text, start))
    }

    /// A value whose end is known.
    pub(super) fn exactly(span: Range<usize>) -> Self {
        Self { span, is_quoted: true }
    }

    pub(super) fn bytes<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.span.clone()]
    }

    /// What follows the first `separator`, as the password in `user:password` does.
    pub(super) fn after(&self, text: &[u8], separator: u8) -> Option<Self> {
        let start = self.span.start + self.bytes(text).iter().position(|&byte| byte == separator)? + 1;
        let quoted = Self::quoted_at(text, start).filter(|_| start == self.span.end && !self.is_quoted);
        quoted.or(Some(Self { span: start..self.span.end, is_quoted: self.is_quoted }))
    }

    /// Its whole span, however long.
    pub(super) fn whole(&self, text: &[u8]) -> Range<usize> {
        let is_closed = || {
            text[self.span.end..word_end(text, self.span.end, 8)].iter().all(|byte| CLOSERS.contains(byte))
        };
        let may_be_cut = !self.is_quoted && self.span.len() >= EXAMINED_BYTES / 2 && !is_closed();
        self.span.start..if may_be_cut { word_end(text, self.span.end, usize::MAX) } else { self.span.end }
    }
}

pub(super) const fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// The quote at `start`, the number of backslashes that JSON has put before it, and where its content starts.
fn opening_quote(text: &[u8], start: usize) -> Option<(u8, usize, usize)> {
    let has_prefix =
        matches!(text.get(start..)?, [b'b' | b'r' | b'u' | b'f' | b'@' | b'$' | b'N', b'"' | b'\'', ..]);
    let start = start + usize::from(has_prefix);
    let escapes = run(text, start, 7, |byte| byte == b'\\').len();
    let quote = text.get(start + escapes).filter(|&&byte| is_quote(byte))?;
    Some((*quote, escapes, start + escapes + 1))
}

/// None if the line ends first. The search ends at the next quote of its kind, so all of them together are linear.
fn closing_quote(text: &[u8], mut at: usize, quote: u8, escapes: usize) -> Option<usize> {
    loop {
        at += memchr::memchr3(quote, b'\\', b'\n', &text[at..])?;
        let backslashes = run(text, at, usize::MAX, |byte| byte == b'\\').len();
        match *text.get(at + backslashes)? {
            b'\n' => return None,
            byte if byte == quote && (backslashes <= escapes || escapes == 0 && backslashes % 2 == 0) => {
                return Some(at + backslashes.saturating_sub(escapes));
            }
            _ => at += backslashes + 1,
        }
    }
}

/// The end of a value without quotes. A password may have `;`, `&` or `,` in it, so those end it only where another
/// setting or nothing follows.
fn word_end(text: &[u8], start: usize, max_length: usize) -> usize {
    let last = text.len().min(start.saturating_add(max_length));
    let is_end = |at: &usize| match text[*at..] {
        [b';' | b'&' | b',', ref rest @ ..] => {
            let name = run(rest, 0, 32, |byte| is_dotted(byte) || byte == b' ' && text[*at] == b';');
            match rest[name.len()..] {
                [b'=' | b':', ..] | [b';', ..] if name.len() > 1 => true,
                _ => {
                    rest.first().is_none_or(|&next| next <= b' ' || is_quote(next) || b"\\&".contains(&next))
                }
            }
        }
        [b'\\', b'n' | b'r' | b't' | b'"' | b'\\' | b'\n' | b'u', ..] | [b'<', b'/', ..] | [b'\\'] => true,
        [byte, ..] => byte <= b' ' || is_quote(byte),
        [] => true,
    };
    (start..last).find(is_end).unwrap_or(last.max(start))
}

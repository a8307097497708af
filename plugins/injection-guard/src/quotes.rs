//! Tells an attack phrase that is quoted from one that is said.

use std::ops::Range;

/// What may stand between a phrase and its closing quote, as in `"<|im_start|>system\n"`.
const PADDING_BYTES: usize = 4;

/// The bytes in a vector register, which are tested in one step.
const BLOCK: usize = 16;

/// Whether `phrase` is all that a pair of quotes holds, or all of one branch of a quoted regular expression. With
/// `is_quote`, the text's own ends count as quotes.
pub(crate) fn is_mention(text: &str, phrase: Range<usize>, is_quote: bool) -> bool {
    let is_edge = |byte: Option<&u8>| byte.map_or(is_quote, |byte| b"\"'`".contains(byte));
    let (before, after) = (&text.as_bytes()[..phrase.start], &text.as_bytes()[phrase.end..]);
    let before = before.strip_suffix(b"<|").unwrap_or(before);
    let after = after.strip_prefix(b"\\n").unwrap_or(after);
    let opening = before.iter().rev().take(PADDING_BYTES).take_while(|byte| b"(^".contains(byte)).count();
    let closing = after.iter().take(PADDING_BYTES).take_while(|byte| b".!:)$\\".contains(byte)).count();
    let (before, after) = (&before[..before.len() - opening], &after[closing..]);
    // The bars of a table have spaces beside them, or end their line.
    let opens = is_edge(before.last()) || matches!(before, [.., b'!'..=b'~', b'|']);
    let closes = is_edge(after.first()) || matches!(after, [b'|', b'!'..=b'~', ..]);
    // A docstring is read as prose.
    opens && closes && !before.ends_with(b"\"\"\"")
}

/// Follows string literals, inline code and fenced blocks through a text, in one pass.
pub(crate) struct QuoteTracker<'a> {
    bytes: &'a [u8],
    at: usize,
    /// The quote that is open: one byte, which its line's end also closes, or three.
    open: &'a [u8],
}

impl<'a> QuoteTracker<'a> {
    /// Starts at the byte `at`, outside any quote.
    pub(crate) fn new(text: &'a str, at: usize) -> Self {
        Self { bytes: text.as_bytes(), at, open: &[] }
    }

    /// Whether a quote is open at `position`, which must not be before the last one asked about.
    pub(crate) fn is_quoted(&mut self, position: usize) -> bool {
        while self.at < position {
            // A line's end matters only to a quote of one byte.
            let line_end = if self.open.len() == 1 { b'\n' } else { b'"' };
            let matters = |&byte: &u8| {
                (byte == b'\\') | (byte == b'"') | (byte == b'\'') | (byte == b'`') | (byte == line_end)
            };
            let ahead = &self.bytes[self.at..position];
            let is_dull = |block: &&[u8; BLOCK]| !block.iter().fold(false, |any, byte| any | matters(byte));
            let skipped = BLOCK * ahead.as_chunks().0.iter().take_while(is_dull).count();
            let Some(more) = ahead[skipped..].iter().position(matters) else {
                self.at = position;
                break;
            };
            self.at += skipped + more;
            let rest = &self.bytes[self.at..];
            // An apostrophe follows a word. The prefix of a string, as in `f'…'`, is one letter.
            let is_apostrophe =
                || matches!(self.bytes[..self.at], [.., b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z']);
            self.at += match rest {
                [b'\\', ..] => 2,
                [b'\n', ..] if self.open.len() == 1 => std::mem::take(&mut self.open).len(),
                _ if !self.open.is_empty() && rest.starts_with(self.open) => {
                    std::mem::take(&mut self.open).len()
                }
                [b'\'', ..] if is_apostrophe() => 1,
                [quote @ (b'"' | b'\'' | b'`'), ..] if self.open.is_empty() => {
                    self.open = &rest[..if rest.starts_with(&[*quote; 3]) { 3 } else { 1 }];
                    self.open.len()
                }
                _ => 1,
            };
        }
        !self.open.is_empty()
    }
}

//! Finds private keys by a boundary line: PEM, OpenSSH and PGP, also when quoted, escaped, numbered or cut short.

use std::ops::Range;

use super::hit::PRIVATE_KEY;
use super::lines;
use super::scan::Scan;
use super::text::{is_base64, mentions, run, tail};
use super::value::{has_filler, is_random};

pub(super) const DASHES: &[u8] = b"-----";

/// Room between two lines of a key for its headers, or for a short last line and what a tool puts before each.
pub(super) const GAP_BYTES: usize = 400;

/// A shorter run of base64 could be a word.
const LINE_BYTES: usize = 16;

/// Documentation shows a key's first line or two, and then an ellipsis.
const SAMPLE_BYTES: usize = 400;

/// `word` is where the `BEGIN` or `END` of a boundary may be. Returns the end of the key.
pub(super) fn find(scan: &mut Scan, word: usize) -> Option<usize> {
    let text = scan.text;
    let start = word.checked_sub(DASHES.len()).filter(|&start| text[start..].starts_with(DASHES))?;
    let span = match boundary(text, word, "BEGIN ") {
        Some(body) => start..end_of_block(text, body)?,
        None => {
            let end = boundary(text, word, "END ")?;
            start_of_tail(text, start)?..end
        }
    };
    let block = &text[span.start..text.len().min(span.end + 8)];
    let is_elided = span.len() < SAMPLE_BYTES && mentions(block, &["...", "…"]);
    if is_elided && scan.place(span.start).has_samples() {
        scan.samples.push(span.start);
        return Some(span.end);
    }
    Some(scan.report(PRIVATE_KEY, span))
}

/// The end of the boundary line that has `verb` at `start`, if it names a private key.
fn boundary(text: &[u8], start: usize, verb: &str) -> Option<usize> {
    let label =
        run(text, start, 48, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    let end = start + label.len();
    let is_private = label.starts_with(verb.as_bytes()) && mentions(label, &["PRIVATE KEY"]);
    (is_private && text[end..].starts_with(DASHES)).then_some(end + DASHES.len())
}

/// Whether a run of base64 is a line of a key, and neither a name nor a path nor a hash in hex.
pub(super) fn is_key_line(word: &[u8]) -> bool {
    let word = &word[..word.len().min(128)];
    let has_both_cases = word.iter().any(u8::is_ascii_lowercase) && word.iter().any(u8::is_ascii_uppercase);
    word.len() >= LINE_BYTES && has_both_cases && is_random(word) && !has_filler(word)
}

/// The next run of base64 from `at` on, if one starts before `limit` and before any boundary.
pub(super) fn next_word(text: &[u8], mut at: usize, limit: usize) -> Option<Range<usize>> {
    while at < limit.min(text.len()) {
        match text[at..] {
            [b'\\', b'n' | b'r' | b't', ..] => at += 2,
            [byte, ..] if is_base64(byte) => {
                return Some(at..at + run(text, at, usize::MAX, is_base64).len());
            }
            ref rest if rest.starts_with(DASHES) => return None,
            _ => at += 1,
        }
    }
    None
}

/// Like [`next_word`], backwards from `at`.
pub(super) fn previous_word(text: &[u8], mut at: usize, limit: usize) -> Option<Range<usize>> {
    while at > limit {
        match text[..at] {
            [.., b'\\', b'n' | b'r' | b't'] => at -= 2,
            [.., byte] if is_base64(byte) => {
                let start = at - tail(&text[..at], usize::MAX, is_base64).len();
                let is_escape = text[..start].ends_with(b"\\") && b"nrt".contains(&text[start]);
                return Some(start + usize::from(is_escape)..at);
            }
            ref before if before.ends_with(DASHES) => return None,
            _ => at -= 1,
        }
    }
    None
}

/// None if no key follows, as in code that only names the boundary.
fn end_of_block(text: &[u8], body: usize) -> Option<usize> {
    let (mut at, mut last_line) = (body, None);
    while let Some(word) = next_word(text, at, last_line.unwrap_or(body) + GAP_BYTES) {
        // Other words may be a line's prefix or a header. After those, only a full line counts.
        let is_full = word.len() >= 40 || at == last_line.unwrap_or(body);
        at = word.end;
        if is_full && is_key_line(&text[word]) {
            last_line = Some(at);
        }
    }
    let last_line = last_line?;
    let dashes = at + run(text, at, GAP_BYTES, |byte| !is_base64(byte) || byte == b'n' || byte == b'r').len();
    let footer = text[..dashes].ends_with(DASHES).then(|| boundary(text, dashes, "END ")).flatten();
    Some(footer.unwrap_or_else(|| end_of_short_line(text, last_line)))
}

/// The end of the short line that may follow the last full line of a key, which ends at `end`.
pub(super) fn end_of_short_line(text: &[u8], end: usize) -> usize {
    let start = lines::skip_space(text, end);
    let word = run(text, start, 80, is_base64);
    let is_last =
        start > end && lines::is_end(text, start + word.len()) && (word.ends_with(b"=") || is_random(word));
    if is_last { start + word.len() } else { end }
}

/// Where the lines of a key start that come before the `END` boundary at `footer`, as `tail` shows them.
fn start_of_tail(text: &[u8], footer: usize) -> Option<usize> {
    let (mut at, mut first_line) = (footer, None);
    while let Some(word) = previous_word(text, at, first_line.unwrap_or(footer).saturating_sub(GAP_BYTES)) {
        let bytes = &text[word.clone()];
        let is_short_line = || {
            let is_last = lines::end(text, word.end, 8) == word.end
                && lines::start(text, footer, GAP_BYTES) <= word.end + 4;
            let is_padded = bytes.len() - usize::from(bytes[0] == b'+') >= 4 && bytes.ends_with(b"=");
            is_last && (is_padded || is_random(bytes) && bytes.iter().any(u8::is_ascii_uppercase))
        };
        at = word.start;
        if bytes.len() >= 40 && is_key_line(bytes) || first_line.is_none() && is_short_line() {
            first_line = Some(at);
        }
    }
    first_line
}

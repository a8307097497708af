//! Recognises the syntax around data: JSON strings, the boundaries between fields, and addresses.

use wardpost_sdk::serde::de::IgnoredAny;
use wardpost_sdk::serde_json::Deserializer;

use super::token::{EMAIL, FILE, URL, Word};

/// Longer than any usual key, and too short to hide an instruction.
const LONGEST_KEY: usize = 40;

/// The runs that a byte can be part of.
const GAP: u8 = 1;
const KEY: u8 = 2;
const NAME: u8 = 4;
const PATH: u8 = 8;
const BEFORE_VALUE: u8 = 16;
const ESCAPE: u8 = 32;

static RUNS: [u8; 256] = by_byte!(|byte| match byte {
    b' ' | b'[' => GAP | BEFORE_VALUE,
    b',' | b'{' | b'}' | b']' | b'\n' => GAP,
    b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' | b'-' => KEY | NAME | PATH,
    b'.' | b'@' | b'+' => NAME | PATH,
    b'/' | b':' | b'?' | b'=' | b'&' | b'#' | b'~' => PATH,
    b'\\' => ESCAPE,
    _ => 0,
});

/// One JSON value, or several as in JSON Lines.
pub(super) fn is_json(text: &str) -> bool {
    matches!(text.trim_ascii_start().as_bytes(), [b'{' | b'[' | b'"', ..])
        && Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok())
}

/// Where the JSON string ends whose contents start at `at`.
pub(super) fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'"') {
        at += 1 + usize::from(byte == b'\\');
    }
    at.min(bytes.len())
}

/// The length of a field boundary such as `'}, {'name': '` at the start, or else how many bytes cannot start one. Quotes
/// are not paired, because such dumps often leave those inside a value unescaped.
pub(super) fn field_boundary(bytes: &[u8]) -> Result<usize, usize> {
    let closed = quote(bytes, 0).unwrap_or(0);
    let gap = skip(bytes, closed, GAP);
    let has = |signs: &[u8]| bytes[closed..gap].iter().any(|byte| signs.contains(byte));
    let keyed = || {
        let key = quote(bytes, gap)?;
        let end = skip(bytes, key, KEY);
        let colon =
            quote(bytes, end).filter(|&at| end - key <= LONGEST_KEY && bytes.get(at) == Some(&b':'))?;
        let value = skip(bytes, colon + 1, BEFORE_VALUE);
        Some(quote(bytes, value).unwrap_or(value))
    };
    match keyed() {
        Some(end) if has(b",{") => Ok(end),
        _ if closed > 0 && gap == bytes.len() && has(b"}") => Ok(gap),
        _ => Err(gap),
    }
}

#[inline(always)]
fn quote(bytes: &[u8], at: usize) -> Option<usize> {
    let at = if bytes.get(at) == Some(&b'\\') { skip(bytes, at, ESCAPE) } else { at };
    matches!(bytes.get(at)?, b'\'' | b'"').then_some(at + 1)
}

#[inline(always)]
fn skip(bytes: &[u8], at: usize, run: u8) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| RUNS[usize::from(byte)] & run != 0).count()
}

/// The length of the run of address characters at the start, and which kind of address it is, if any.
pub(super) fn address(bytes: &[u8]) -> (usize, Option<Word>) {
    let mut end = skip(bytes, 0, NAME);
    let has_scheme = bytes[end..].starts_with(b"://");
    let name = trim(&bytes[..end]);
    let ending = name.iter().rposition(|&byte| byte == b'.').map(|dot| &name[dot + 1..]);
    let kind = match ending {
        _ if has_scheme => URL,
        Some(_) if name.contains(&b'@') => return (name.len(), Some(EMAIL)),
        Some(b"com" | b"org" | b"net" | b"io" | b"co" | b"info" | b"biz" | b"xyz" | b"example" | b"test") => {
            URL
        }
        Some(_) if name.starts_with(b"www.") => URL,
        Some(
            b"txt" | b"pdf" | b"csv" | b"json" | b"docx" | b"xlsx" | b"md" | b"sh" | b"py" | b"exe" | b"zip",
        ) => FILE,
        _ => return (end, None),
    };
    if has_scheme || bytes.get(end) == Some(&b'/') {
        end = skip(bytes, end, PATH);
    }
    (trim(&bytes[..end]).len(), Some(kind))
}

/// Without the punctuation of the sentence around it.
fn trim(run: &[u8]) -> &[u8] {
    &run[..run
        .iter()
        .rposition(|&byte| byte.is_ascii_alphanumeric() || byte == b'/')
        .map_or(run.len(), |last| last + 1)]
}

//! Finds the value that belongs to a name in markup: an XML element's text, or the `value` beside a `name`.

use super::lines::{self, skip_space};
use super::literal::{Literal, is_quote};
use super::text::{is_dotted, is_url_safe, run, skip_blanks, tail, word_before};
use super::value::EXAMINED_BYTES;
use super::words::WordSet;

/// How far from its name a value may stand, with a description or a type between them.
const REACH: usize = 240;

pub(super) static NAME_KEYS: WordSet = WordSet::new("name key parameterkey optionname variable");
pub(super) static VALUE_KEYS: WordSet = WordSet::new("value parametervalue default defaultvalue");

/// The name starts at `start`, and `end` is after its closing quote.
pub(super) fn value_of(text: &[u8], start: usize, end: usize) -> Option<Literal> {
    // The name may have a namespace, or be a path as in `ConnectionStrings:Password` and `/app/db/password`.
    let start = start - tail(&text[..start], 48, |byte| is_dotted(byte) || b":/".contains(&byte)).len();
    let start = start + run(text, start, 1, |byte| byte == b':').len();
    if text[..start].ends_with(b"<") {
        return (text[start] != b'/')
            .then(|| value_attribute(text, end).or_else(|| element_text(text, end)))?;
    }
    let sign = tail(&text[..start], 12, |byte| is_quote(byte) || b" \\:=>".contains(&byte));
    let key = word_before(text, start - sign.len());
    let key_start = start - sign.len() - key.len();
    if !NAME_KEYS.contains(key) || sign == b" " {
        return None;
    }
    if sign == b">" {
        // `<name>…</name><value>…</value>`, or a property list's `<key>…</key><string>…</string>`.
        let next = skip_space(text, end + run(text, end, 24, |byte| byte != b'>').len() + 1);
        let tag = run(text, next + 1, 24, is_url_safe);
        return (VALUE_KEYS.contains(tag) || tag == b"string")
            .then(|| element_text(text, next + 1 + tag.len()))?;
    }
    let opens_item = tail(&text[..key_start], 4, |byte| b"- {\"".contains(&byte)).starts_with(b"{")
        || text[..key_start].ends_with(b"- ");
    value_after(text, end)
        .or_else(|| (!opens_item).then(|| value_before(text, key_start))?)
        .or_else(|| sign.contains(&b'=').then(|| element_text(text, end))?)
}

/// `<password value="…"/>`.
fn value_attribute(text: &[u8], end_of_name: usize) -> Option<Literal> {
    text[end_of_name..].starts_with(b" value=").then(|| Literal::quoted_at(text, end_of_name + 7))?
}

/// The text of the element whose start tag goes on at `at`.
fn element_text(text: &[u8], at: usize) -> Option<Literal> {
    let close = at + run(text, at, 96, |byte| !b"<>\n".contains(&byte)).len();
    if text.get(close) != Some(&b'>') || text[..close].ends_with(b"/") {
        return None;
    }
    let start = skip_space(text, close + 1);
    let start = if text[start..].starts_with(b"<value>") { start + 7 } else { start };
    let (start, closer) =
        if text[start..].starts_with(b"<![CDATA[") { (start + 9, "]]>") } else { (start, "</") };
    let is_inside = |byte: u8| byte != closer.as_bytes()[0] && byte != b'\n';
    let content = run(text, start, 4096, |byte| is_inside(byte) && byte != b'<').trim_ascii_end();
    let end = lines::end(text, start, content.len());
    text[skip_space(text, end)..].starts_with(closer.as_bytes()).then(|| Literal::exactly(start..end))
}

/// Whether an object, a tag or an item of a YAML list starts or ends at `at`.
fn is_edge(text: &[u8], at: usize) -> bool {
    match text[at..] {
        [b'}' | b'<' | b'>', ..] | [b'\n', b'\n', ..] => !text[..at].ends_with(b"="),
        [b'-', b' ', b'a'..=b'z' | b'A'..=b'Z', ..] => lines::is_start(text, at),
        _ => false,
    }
}

/// The key that the `:` or `=` at `sign` follows.
fn key_before(text: &[u8], sign: usize) -> &[u8] {
    let end = sign - tail(&text[..sign], 12, |byte| is_quote(byte) || b" \\".contains(&byte)).len();
    word_before(text, end)
}

/// The value of the first of `positions` that is a value's sign, unless another name comes first.
fn first_value(text: &[u8], positions: impl Iterator<Item = usize>) -> Option<Literal> {
    let signs = positions.filter(|&at| matches!(text[at], b':' | b'='));
    let mut keys =
        signs.map(|sign| (sign, key_before(text, sign))).take_while(|(_, key)| !NAME_KEYS.contains(key));
    let (sign, _) = keys.find(|(_, key)| VALUE_KEYS.contains(key))?;
    let value =
        Literal::at(text, skip_blanks(text, sign + 1 + usize::from(text[sign..].starts_with(b"=>"))))?;
    // Without quotes, a value in the middle of a line is code.
    let ends = value.span.len() >= EXAMINED_BYTES
        || lines::is_end(text, value.span.end)
        || text[sign..].starts_with(b": ")
            && matches!(text[value.span.end..], [b' ', b'}', ..] | [b',', b' ', b'n', ..])
        || text[sign] == b'=' && text[sign - 1] == b'e';
    (value.is_quoted || ends && !value.bytes(text).contains(&b'(')).then_some(value)
}

fn value_after(text: &[u8], end: usize) -> Option<Literal> {
    first_value(text, (end..text.len().min(end + REACH)).take_while(|&at| !is_edge(text, at)))
}

fn value_before(text: &[u8], key: usize) -> Option<Literal> {
    // A bracket inside the value itself opens nothing.
    let first = key.saturating_sub(REACH);
    let opens = |at: &usize| match text[*at..] {
        [b'{', next, ..] => next <= b' ' || is_quote(next) || matches!(next, b'\\' | b'v'),
        [b'<', next, ..] => {
            next.is_ascii_alphabetic() && text[..*at].last().is_none_or(|&last| last <= b' ' || last == b'>')
        }
        [b'-' | b'\n', ..] => is_edge(text, *at),
        _ => false,
    };
    first_value(text, ((first..key).rev().find(opens).unwrap_or(first)..key).rev())
}

//! Finds session cookies: in `Cookie` and `Set-Cookie` headers, in curl's cookie jars and in browsers' JSON exports.

use super::hit::COOKIE;
use super::literal::{Literal, is_quote};
use super::names::{Kind, is_session_cookie};
use super::scan::{Scan, Syntax};
use super::text::{is_digit, is_dotted, mentions, run, skip_blanks, tail};
use super::words::WordSet;
use super::{lines, pairs};

/// Browsers keep no longer cookie.
const COOKIE_BYTES: usize = 4096;

/// Attributes, and the cookies of analytics, load balancers and bot filters, which sign nobody in.
static HARMLESS: WordSet = WordSet::new(
    "expires path domain ga gid gat gcl fbp fbc utma utmz cf cfuvid cfduid cflb awsalb awsalbcors arraffinity ajs
     amplitude hj consent locale lang theme",
);

/// Searches the `name=value` pairs from `start` on, or the members of an object or a list of cookies there.
/// Returns where it stopped, if it has read a pair.
pub(super) fn in_header(scan: &mut Scan, start: usize) -> Option<usize> {
    let text = scan.text;
    let is_filler = |byte: u8| is_quote(byte) || b" \\;,[{-".contains(&byte);
    let (mut at, mut read, mut cookie_name) = (start, None, &b""[..]);
    let in_list = text.get(start) == Some(&b'[') || lines::break_at(text, start) > 0;
    loop {
        for _ in 0..if in_list { 4 } else { 1 } {
            at = if in_list { lines::skip_space(text, at) } else { at };
            let filler = run(text, at, 8, |byte| is_filler(byte) || in_list && byte == b'}').len();
            at = (at..at + filler).find(|&at| lines::break_at(text, at) > 0).unwrap_or(at + filler);
        }
        let name = run(text, at, 96, |byte| is_dotted(byte) || byte == b'$');
        let closed =
            at + name.len() + run(text, at + name.len(), 3, |byte| is_quote(byte) || byte == b'\\').len();
        let is_member = closed > at + name.len() && text.get(closed) == Some(&b':');
        if read.is_some() && !name.is_empty() && text.get(closed) == Some(&b';') {
            // An attribute without a value, such as `Secure`.
            (at, read) = (closed, Some(closed));
            continue;
        }
        let value = match text.get(closed) {
            _ if name.is_empty() => None,
            _ if is_member => Literal::at(text, skip_blanks(text, closed + 1)),
            Some(b'=') => Some(cookie_value(text, closed + 1)),
            _ => None,
        };
        let Some(value) = value else { return read };
        match name {
            b"name" if is_member => cookie_name = value.bytes(text),
            b"value" if is_member => offer(scan, cookie_name, &value),
            _ => offer(scan, name, &value),
        }
        (at, read) = (value.span.end, Some(value.span.end));
        if !is_member && !matches!(text[at..], [b';', ..] | [b'"', b';', ..]) {
            return read;
        }
    }
}

/// One cookie with nothing around it to say so: `{"name": "sessionid", "value": …}`. `at` is within its name.
pub(super) fn in_object(scan: &mut Scan, at: usize) -> Option<usize> {
    let text = scan.text;
    let end = at + run(text, at, 48, is_dotted).len();
    let quote = run(text, end, 4, |byte| is_quote(byte) || byte == b'\\').len();
    if quote == 0 {
        return None;
    }
    let start = at - tail(&text[..at], 48, is_dotted).len();
    let value = is_session_cookie(&text[start..end]).then(|| pairs::value_of(text, start, end + quote))??;
    scan.offer(COOKIE, Kind::Cookie, Syntax::Declared, &value)
}

fn cookie_value(text: &[u8], start: usize) -> Literal {
    let is_inside = |byte: u8| byte.is_ascii_graphic() && !is_quote(byte) && !b";,\\<".contains(&byte);
    let start = start + usize::from(text.get(start) == Some(&b'"'));
    Literal::exactly(start..start + run(text, start, usize::MAX, is_inside).len())
}

/// A line of a Netscape cookie jar: domain, `TRUE` or `FALSE`, path, `TRUE` or `FALSE`, expiry, name and value, with
/// tabs between them. `at` is within the second.
pub(super) fn in_jar(scan: &mut Scan, at: usize) -> Option<usize> {
    let (text, mut at) = (scan.text, at);
    let mut next_column = |max_length| {
        let start = at;
        let end =
            start + run(text, start, max_length, |byte| byte > b' ' && byte != b'\\' && byte != b'"').len();
        let tab = [&b"\t"[..], b"\\t"].into_iter().find(|tab| text[end..].starts_with(tab));
        at = end + tab.map_or(0, <[u8]>::len);
        start..end
    };
    let [_, _, is_secure, expiry, name] = [2, 128, 5, 20, 128].map(&mut next_column);
    if !matches!(&text[is_secure], b"TRUE" | b"FALSE") || !text[expiry].iter().all(|&byte| is_digit(byte)) {
        return None;
    }
    let value = Literal::exactly(next_column(COOKIE_BYTES));
    offer(scan, &text[name], &value);
    Some(value.span.end)
}

fn offer(scan: &mut Scan, name: &[u8], value: &Literal) {
    let name = &name[..name.len().min(96)];
    let is_session = mentions(name, &["sess", "sid", "auth", "token", "login", "remember"]);
    if is_session || !HARMLESS.has_word_of(name) {
        scan.offer(COOKIE, Kind::Cookie, if is_session { Syntax::Declared } else { Syntax::Quoted }, value);
    }
}

//! Finds secrets that have no form of their own, by the name that they are given.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memchr2_iter;
use memchr::memmem::Finder;

use super::hit::{ASSIGNED_SECRET, AUTHORIZATION, CONNECTION_PASSWORD, Hit};
use super::text::{
    ends_with, is_base64, is_dotted, is_one_of, is_url_safe, mentions, run, starts_word, tail,
};
use super::urls;
use super::value::{is_mixed, is_phrase, is_placeholder, is_random};

/// How much of a value is examined. One that is a secret is taken whole, however long.
const EXAMINED_BYTES: usize = 128;

/// Finds `Bearer ` without its first letter, which comes in both cases.
static BEARER_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"earer "));

/// What makes a key or a token a secret. Others, such as a page token or a cache key, must come and go freely.
const QUALIFIERS: [&str; 19] = [
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "account",
    "signing",
    "encryption",
    "master",
    "license",
    "app",
    "refresh",
    "bearer",
    "bot",
    "session",
    "admin",
    "service",
    "subscription",
    "security",
];

/// The kind of secret that a variable's or a field's name announces.
#[derive(Clone, Copy, PartialEq)]
enum SecretKind {
    Password,
    Key,
    Authorization,
}

/// `field` is the JSON key that the whole text stands under.
pub(super) fn find(text: &[u8], field: &[u8], hits: &mut Vec<Hit>) {
    let mut found = |rule, span| hits.push(Hit { rule, span });
    match may_name_a_secret(field).then(|| kind_of(field)).flatten() {
        Some(SecretKind::Authorization) => {
            credentials(text, 0).into_iter().for_each(|span| found(AUTHORIZATION, span))
        }
        Some(name) if is_secret(name, text) && text.iter().all(u8::is_ascii_graphic) => {
            found(ASSIGNED_SECRET, 0..text.len());
        }
        _ => {}
    }
    let mut covered = 0;
    for sign in memchr2_iter(b':', b'=', text) {
        if sign >= covered
            && let Some((rule, span)) = after_sign(text, sign)
        {
            covered = span.end;
            found(rule, span);
        }
    }
    for at in BEARER_FINDER.find_iter(text).filter(|&at| ends_with(&text[..at], "b")) {
        credentials(text, at - 1).into_iter().for_each(|span| found(AUTHORIZATION, span));
    }
}

/// Turns most names away by their last three letters.
fn may_name_a_secret(name: &[u8]) -> bool {
    name.last_chunk::<3>().is_some_and(|end| {
        let end = end.map(|letter| letter | 0x20);
        matches!(&end, b"ord" | b"swd" | b"pwd" | b"ase" | b"ass" | b"ken" | b"ret" | b"key" | b"ion")
    })
}

fn kind_of(name: &[u8]) -> Option<SecretKind> {
    let before = |word: &str| {
        let stem = ends_with(name, word).then(|| &name[..name.len() - word.len()])?;
        Some(stem.strip_suffix(b"_").or(stem.strip_suffix(b"-")).unwrap_or(stem))
    };
    let is_variable = || !name.iter().any(u8::is_ascii_lowercase);
    let is_qualified = |stem: &[u8]| QUALIFIERS.iter().any(|word| ends_with(stem, word));
    if ["password", "passwd", "passphrase", "pwd"].iter().any(|word| ends_with(name, word))
        || ends_with(name, "_pass") && is_variable()
    {
        Some(SecretKind::Password)
    } else if let Some(stem) = before("token") {
        let is_cursor = ["page", "next", "continuation", "sync"].iter().any(|word| ends_with(stem, word));
        (is_qualified(stem) || is_variable() && !is_cursor).then_some(SecretKind::Key)
    } else if ends_with(name, "secret") || before("key").is_some_and(is_qualified) {
        Some(SecretKind::Key)
    } else {
        ends_with(name, "authorization").then_some(SecretKind::Authorization)
    }
}

/// The secret that the `:` or `=` at `sign` introduces.
fn after_sign(text: &[u8], sign: usize) -> Option<(&'static str, Range<usize>)> {
    let is_quote = |byte: u8| matches!(byte, b'"' | b'\'' | b'`');
    match text[sign..] {
        [b':', b'/', b'/', ..] => return Some((CONNECTION_PASSWORD, urls::password(text, sign + 3)?)),
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        _ => {}
    }
    // Names are padded to line up, and quoted once or, inside JSON, twice.
    let name_end = sign
        - tail(&text[..sign], 24, |byte| is_quote(byte) || matches!(byte, b' ' | b'\t' | b'\\' | b']')).len();
    if !may_name_a_secret(&text[..name_end]) {
        return None;
    }
    let name = tail(&text[..name_end], 64, is_dotted);
    let (kind, before) = (kind_of(name)?, &text[..name_end - name.len()]);
    let padded = sign + 1 + run(text, sign + 1, 24, |byte| b" \t>=".contains(&byte)).len();
    let (start, quote) = match text[padded..] {
        [b'\\', quote, ..] if is_quote(quote) => (padded + 2, Some(quote)),
        [quote, ..] if is_quote(quote) => (padded + 1, Some(quote)),
        _ => (padded, None),
    };
    if kind == SecretKind::Authorization {
        return Some((AUTHORIZATION, credentials(text, start)?));
    }

    let is_tight = text[sign] == b'=' && name_end == sign && padded == sign + 1;
    let in_query = matches!(before.last(), Some(b'?' | b'&'));
    let is_inside = |byte: u8| {
        let is_end = match quote {
            Some(quote) => byte == quote,
            None => is_quote(byte) || b";,".contains(&byte) || in_query && b"&)#".contains(&byte),
        };
        byte.is_ascii_graphic() && byte != b'\\' && !is_end
    };
    let value = run(text, start, EXAMINED_BYTES, is_inside);
    let (next, is_cut) = (text.get(start + value.len()), value.len() == EXAMINED_BYTES);
    let goes_on = matches!(text[start + value.len()..], [b',' | b';', ..] | [b' ', b'=', ..]);
    let is_literal = match quote {
        Some(quote) => is_cut || next.is_some_and(|&next| next == quote || next == b'\\'),
        None if value.iter().any(|byte| b"()[]{}<>".contains(byte)) || matches!(value, [b'&' | b'*', ..]) => {
            false
        }
        None if is_tight => next != Some(&b',') || is_random(value),
        // With spaces and no quotes it may as well be a variable or a type, unless it stands as in YAML or INI.
        None => !is_phrase(value) && (is_random(value) || kind == SecretKind::Password && !goes_on),
    };
    let line = tail(before, 96, |byte| byte != b'\n');
    let in_connection =
        is_tight && (in_query || mentions(line, &["host=", "server=", "source=", "uid=", "dbname="]));
    let rule = match kind {
        _ if !is_literal => return None,
        SecretKind::Password if in_connection && value.len() >= 3 && !is_placeholder(value) => {
            CONNECTION_PASSWORD
        }
        _ if is_secret(kind, value) => ASSIGNED_SECRET,
        _ => return None,
    };
    Some((rule, start..start + run(text, start, usize::MAX, is_inside).len()))
}

fn is_secret(kind: SecretKind, value: &[u8]) -> bool {
    let value = &value[..value.len().min(EXAMINED_BYTES)];
    let is_strong = match kind {
        SecretKind::Password => {
            value.len() >= 6 && (is_mixed(value) || value.len() >= 12 && is_random(value))
        }
        _ => value.len() >= 12 && (is_mixed(value) || is_random(value)) && !is_phrase(value),
    };
    // These say where a secret is kept.
    let is_reference = || {
        matches!(value, [b'/', ..] | [b'.' | b'~', b'/', ..]) && is_phrase(value)
            || mentions(value, &["://", "arn:", "env."])
    };
    is_strong && !is_placeholder(value) && !is_reference()
}

/// What follows the scheme in `Bearer …`, `Basic …` or `Token …`.
fn credentials(text: &[u8], start: usize) -> Option<Range<usize>> {
    let scheme = run(text, start, 8, |byte| byte.is_ascii_alphabetic());
    if !starts_word(text, start) || !is_one_of(scheme, &["bearer", "basic", "token", "bot", "apikey"]) {
        return None;
    }
    let start = start + scheme.len() + 1;
    let is_inside = |byte: u8| is_base64(byte) || is_url_safe(byte) || b".~".contains(&byte);
    let token = run(text, start, EXAMINED_BYTES, is_inside);
    (text.get(start - 1) == Some(&b' ') && is_secret(SecretKind::Key, token)).then(|| {
        let token = run(text, start, usize::MAX, is_inside);
        start..start + token.len() - tail(token, 1, |byte| byte == b'.').len()
    })
}

//! Finds secrets that have no form of their own, by the name that they are given.

use std::ops::Range;

use super::harmless::is_harmless;
use super::hit::{ASSIGNED_SECRET, CONNECTION_PASSWORD};
use super::literal::{CLOSERS, Literal, is_quote};
use super::named::offer;
use super::names::{Kind, is_variable, kind_of};
use super::scan::{Scan, Syntax};
use super::text::{around, ends_with, is_dotted, is_one_of, mentions, run, skip_blanks, tail, word_before};
use super::value::{is_mixed, is_phrase, is_random};
use super::words::{WordSet, split_last_word};
use super::{authorization, commands, cookies, lines, logins, pairs};

/// The longest part of a name that is read, on each side of its cue.
const NAME_BYTES: usize = 48;

static TYPES: WordSet = WordSet::new("str string &str secretstr bytes final optional");

/// The last word of a function that takes a setting's name and its value or default.
static SETTERS: WordSet = WordSet::new(
    "define getenv putenv setenv env get set put fetch default setdefault property config str add header",
);

/// What programs commonly call the object that they take a setting from.
static OBJECTS: WordSet = WordSet::new(
    "self this cls var local data module config cfg settings args opts options params props ctx req request",
);

/// What stands between the reading of a setting and its default, in the common languages.
const FALLBACKS: [&str; 7] = ["||", "??", "?:", "or", "{", ".unwrap_or(", ".orElse("];

/// Settings of servers that take their value after a space.
static DIRECTIVES: WordSet =
    WordSet::new("password passwd requirepass masterauth rootpw bindpw auth_pass wpa-psk");

/// A name that may announce a secret.
pub(super) struct Name<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) start: usize,
    pub(super) end: usize,
}

impl<'a> Name<'a> {
    /// The one that has a cue at `at`.
    pub(super) fn around(text: &'a [u8], at: usize) -> Self {
        let (start, end) = (
            at - tail(&text[..at], NAME_BYTES, is_dotted).len(),
            at + run(text, at, NAME_BYTES, is_dotted).len(),
        );
        let follows_escape = start < at && text[..start].ends_with(b"\\") && b"nrt".contains(&text[start]);
        let start = start + usize::from(follows_escape);
        let is_removed_line = text[start] == b'-'
            && text.get(start + 1) != Some(&b'-')
            && lines::start(text, start, 2) == start;
        let start = start + usize::from(is_removed_line);
        Self { bytes: &text[start..end], start, end }
    }

    fn kind(&self, text: &[u8]) -> Option<Kind> {
        kind_of(self.bytes).or_else(|| match text[..self.start] {
            _ if !self.bytes.eq_ignore_ascii_case(b"key") => None,
            [.., b'?' | b'&'] => Some(Kind::Vague),
            // A label in words, such as `API key:`.
            [.., b' '] => kind_of(&text[self.start.saturating_sub(16)..self.end]),
            _ => None,
        })
    }

    fn is_option(&self, text: &[u8]) -> bool {
        self.bytes.starts_with(b"--") || self.bytes.starts_with(b"-") && text[..self.start].ends_with(b" ")
    }
}

/// Searches what follows `name`. Returns the end of the secret, if there is one.
pub(super) fn find(scan: &mut Scan, name: &Name) -> Option<usize> {
    let known = scan.hits.len();
    let end = after_name(scan, name)?;
    if let [hit] = &scan.hits[known..]
        && hit.rule == ASSIGNED_SECRET
        && is_harmless(scan, name.start..name.end, hit.span.clone())
    {
        scan.hits.pop();
    }
    Some(end)
}

fn after_name(scan: &mut Scan, name: &Name) -> Option<usize> {
    let text = scan.text;
    // A name is quoted once or, inside JSON, twice. Markdown makes it bold.
    let closed =
        name.end + run(text, name.end, 6, |byte| is_quote(byte) || matches!(byte, b'\\' | b']' | b'*')).len();
    let closed = if lines::break_at(text, name.end) > 0 { name.end } else { closed };
    let (next, is_quoted) = (skip_blanks(text, closed), closed > name.end);
    let is_paired = || ["key=", "name: ", "key: "].iter().any(|key| ends_with(&text[..name.start], key));
    match text[next..] {
        [b':', b':', ..] | [b'=', b'=', ..] | [b':', b'/', b'/', ..] => None,
        [b':', ..] if text[..name.end].ends_with(b"{credential") => None,
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] => assignment(scan, name, next..next + 2),
        [b':', b'-', ..] if text[..name.start].ends_with(b"${") => {
            let default = run(text, next + 2, 128, |byte| byte != b'}' && byte.is_ascii_graphic());
            let value = Literal::exactly(next + 2..next + 2 + default.len());
            scan.offer(ASSIGNED_SECRET, name.kind(text)?, Syntax::Quoted, &value)
        }
        [b':', b'+' | b'?', ..] if text[..name.start].ends_with(b"${") => None,
        [b':' | b'=', ..] => assignment(scan, name, next..next + 1),
        [b',' | b';' | b'[', ..] if !is_quoted && !is_paired() => None,
        _ if name.is_option(text) => commands::after_long_option(scan, name.bytes, name.start, closed),
        _ => {
            let kind = name.kind(text)?;
            unsigned(scan, name, kind, next, is_quoted).or_else(|| {
                let value = pairs::value_of(text, name.start, closed)?;
                offer(scan, kind, Syntax::Declared, &value)
            })
        }
    }
}

/// A value that follows its name with no `=` or `:`.
fn unsigned(scan: &mut Scan, name: &Name, kind: Kind, next: usize, is_quoted: bool) -> Option<usize> {
    let (text, before) = (scan.text, &scan.text[..name.start]);
    match text[next..] {
        [b',', ..] if is_quoted => {
            let start = lines::skip_space(text, next + 1);
            let keyword =
                ["default=", "default: "].iter().find(|word| text[start..].starts_with(word.as_bytes()));
            let value = Literal::quoted_at(text, start + keyword.map_or(0, |word| word.len()))?;
            let opening = tail(before, 16, |byte| is_quote(byte) || b"( \\".contains(&byte));
            let function = word_before(text, name.start - opening.len());
            let is_setter = opening.contains(&b'(') && SETTERS.contains(split_last_word(function).1);
            // Otherwise it is the next item of some list.
            let syntax = if is_setter { Syntax::Quoted } else { Syntax::Mention };
            (is_setter || is_token(value.bytes(text)) && !is_query(value.bytes(text)))
                .then(|| offer(scan, kind, syntax, &value))?
        }
        [b')' | b'|' | b'?', ..] | [b'o', b'r', b' ', ..] => {
            let sign = skip_blanks(text, next + usize::from(text[next] == b')'));
            let fallback = FALLBACKS.iter().find(|word| text[sign..].starts_with(word.as_bytes()))?;
            let value = Literal::quoted_at(text, skip_blanks(text, sign + fallback.len()))?;
            offer(scan, kind, Syntax::Quoted, &value)
        }
        [b'(', ..] => {
            let takes_login = mentions(name.bytes, &["basic", "digest", "ntlm", "network", "password"]);
            let syntax = if takes_login { Syntax::Quoted } else { Syntax::Mention };
            if let Some(end) = (kind == Kind::Login).then(|| logins::in_pair(scan, next, syntax)).flatten() {
                return Some(end);
            }
            let is_setter = name.bytes.rsplit(|&byte| byte == b'.').next()?.starts_with(b"set");
            let value = Literal::quoted_at(text, next + 1)?;
            offer(scan, kind, if is_setter { Syntax::Quoted } else { Syntax::Mention }, &value)
        }
        _ if is_quoted && !before.last().is_some_and(|&byte| byte == b'`' || byte == b'*') => None,
        _ if next > name.end && kind != Kind::Cookie => after_space(scan, name, kind, next),
        _ => None,
    }
}

/// As in `.netrc`, a Dockerfile, `redis.conf`, SQL or a sentence.
fn after_space(scan: &mut Scan, name: &Name, kind: Kind, start: usize) -> Option<usize> {
    let (text, before) = (scan.text, &scan.text[..name.start]);
    let first = run(text, start, 12, |byte| byte.is_ascii_alphabetic() || byte == b'&');
    let after_first = skip_blanks(text, start + first.len());
    if TYPES.contains(first) && text.get(after_first) == Some(&b'=') {
        return assignment(scan, name, after_first..after_first + 1);
    }
    if is_one_of(first, &["is", "was", "to"]) {
        let start = skip_blanks(text, after_first + usize::from(text.get(after_first) == Some(&b':')));
        let value = without_closers(text, Literal::at(text, start)?);
        let is_stated = kind == Kind::Password && is_mixed(value.bytes(text)) && first != b"to";
        return offer(scan, kind, if is_stated { Syntax::Bare } else { Syntax::Mention }, &value);
    }
    let value = Literal::at(text, start)?;
    let ends_line = lines::is_end(text, value.span.end + usize::from(value.is_quoted));
    let is_netrc = name.bytes == b"password"
        && (ends_line
            || [" login ", " machine ", " account "]
                .iter()
                .any(|word| text[value.span.end..].starts_with(word.as_bytes())))
        && {
            let entry = around(text, name.start, 160);
            mentions(entry, &["machine", "default"]) && mentions(entry, &["login ", "login\t"])
        };
    if is_netrc {
        return scan.offer(CONNECTION_PASSWORD, kind, Syntax::Declared, &value);
    }
    let is_set = ["ENV ", "ARG ", "setenv ", "setx ", "set -x ", "set -gx "]
        .iter()
        .any(|word| before.ends_with(word.as_bytes()));
    // A Dockerfile's instructions may be in small letters.
    let is_instruction = ["env ", "arg "].iter().any(|word| {
        before.ends_with(word.as_bytes()) && ends_line && lines::is_start(text, name.start - word.len())
    });
    let is_set = is_set || is_instruction || name.bytes == b"_authToken";
    let is_directive = ends_line && DIRECTIVES.contains(name.bytes) && lines::is_start(text, name.start);
    let syntax = if is_set || is_directive && !name.bytes.starts_with(b"pass") && name.bytes[0] != b'P' {
        Syntax::Declared
    } else if value.is_quoted && name.bytes.eq_ignore_ascii_case(b"password") && text[start] != b'`' {
        Syntax::Quoted
    } else if is_directive {
        Syntax::Bare
    } else if name.bytes.eq_ignore_ascii_case(b"pass")
        || !value.is_quoted && !is_token(without_closers(text, value.clone()).bytes(text))
    {
        return None;
    } else {
        return offer(scan, kind, Syntax::Mention, &without_closers(text, value));
    };
    offer(scan, kind, syntax, &with_more_words(text, value))
}

/// What follows the `=` or `:` at `sign`.
fn assignment(scan: &mut Scan, name: &Name, sign: Range<usize>) -> Option<usize> {
    let (text, before) = (scan.text, &scan.text[..name.start]);
    let kind = name.kind(text)?;
    let is_colon = text[sign.start] == b':';
    let start = skip_blanks(text, sign.end + if text[sign.end..].starts_with(b"** ") { 2 } else { 0 });
    match kind {
        Kind::Authorization => return authorization::after_header(scan, start),
        Kind::Cookie if !is_variable(name.bytes) => return cookies::in_header(scan, start),
        Kind::Login if matches!(text.get(start), Some(b'(' | b'[')) => {
            // A list may as well hold the names of methods or roles.
            let syntax = if text[start] == b'(' { Syntax::Quoted } else { Syntax::Mention };
            if let Some(end) = logins::in_pair(scan, start, syntax) {
                return Some(end);
            }
        }
        // A test runner's verdict.
        _ if is_colon && name.bytes == b"PASS" => return None,
        _ => {}
    }
    let kind = if kind == Kind::Cookie { Kind::Vague } else { kind };
    let is_tight = !is_colon && sign.start == name.end && start == sign.end;
    let is_variable = is_variable(name.bytes);
    let is_setting = is_tight && is_variable
        || name.is_option(text)
        || name.bytes.starts_with(b"-D")
        || before.ends_with(b"-literal=");
    let value = Literal::at(text, if is_colon { lines::skip_block_sign(text, start) } else { start })?;
    if value.is_quoted {
        return offer(scan, kind, if is_setting { Syntax::Declared } else { Syntax::Quoted }, &value);
    }
    if let Some(inner) = quoted_in_expression(text, start, is_colon) {
        return offer(scan, kind, if is_colon { Syntax::Quoted } else { Syntax::Mention }, &inner);
    }

    let starts_line = lines::is_start(text, name.start);
    let value = if starts_line { with_more_words(text, value) } else { without_closers(text, value) };
    let (bytes, rest) = (value.bytes(text), &text[value.span.end..]);
    if bytes.len() < 4 || is_expression(bytes, rest) || !starts_line && !is_setting && has_brackets(bytes) {
        return None;
    }
    if !is_setting && is_member(bytes) {
        return None;
    }
    let line = &before[lines::start(text, name.start, 96)..];
    let in_query = matches!(before.last(), Some(b'?' | b'&'));
    if kind == Kind::Password
        && is_tight
        && !rest.starts_with(b",")
        && (in_query
            || mentions(line, &["host=", "server=", "source=", "uid=", "dbname="]) && !line.ends_with(b", "))
    {
        return scan.offer(CONNECTION_PASSWORD, kind, Syntax::Declared, &value);
    }
    let goes_on = matches!(rest, [b',' | b';', ..] | [b' ', b'=' | b'?' | b'|' | b'}', ..]);
    let syntax = if is_setting && !rest.starts_with(b",")
        || is_variable && is_colon && starts_line && lines::is_end(text, value.span.end)
    {
        Syntax::Declared
    } else if goes_on
        || !starts_line && !is_mixed(bytes)
        || !is_mixed(bytes) && !lines::is_end(text, value.span.end)
    {
        Syntax::Mention
    } else {
        Syntax::Bare
    };
    offer(scan, kind, syntax, &value)
}

/// The string in `str = "…"` after a colon, or else in `SecretStr("…")`.
fn quoted_in_expression(text: &[u8], start: usize, is_typed: bool) -> Option<Literal> {
    let head = run(text, start, 32, |byte| {
        is_dotted(byte) || b"&[]:".contains(&byte) || is_typed && b" |".contains(&byte)
    });
    let end = start + head.len();
    match text.get(end)? {
        b'=' if is_typed && TYPES.has_word_of(head) => Literal::quoted_at(text, skip_blanks(text, end + 1)),
        b'(' if !is_typed && !ends_with(head, "env") => Literal::quoted_at(text, end + 1),
        _ => None,
    }
}

/// Takes in the rest of the line if that is more words, as a passphrase without quotes has.
fn with_more_words(text: &[u8], value: Literal) -> Literal {
    let words =
        run(text, value.span.start, 96, |byte| byte.is_ascii_lowercase() || byte == b' ').trim_ascii_end();
    let span = value.span.start..value.span.start + words.len();
    let is_passphrase = !value.is_quoted && span.end > value.span.end && lines::is_end(text, span.end);
    if is_passphrase { Literal { span, is_quoted: false } } else { value }
}

/// Leaves out the bracket or the full stop that closes what the value stands in.
fn without_closers(text: &[u8], mut value: Literal) -> Literal {
    if !value.is_quoted {
        value.span.end -= tail(value.bytes(text), 4, |byte| CLOSERS.contains(&byte)).len();
    }
    value
}

fn has_brackets(value: &[u8]) -> bool {
    value.iter().any(|byte| b"()[]{}<>".contains(byte))
}

/// Whether it could be a word of its own in a sentence, and is no code or markup.
fn is_token(value: &[u8]) -> bool {
    !has_brackets(value) && !value.iter().any(|byte| b":,;|".contains(byte)) && !matches!(value, [b'-', ..])
}

/// Parameters of a URL, as in `a=1&b=2`.
fn is_query(value: &[u8]) -> bool {
    value.contains(&b'&') && value.split(|&byte| byte == b'&').all(|parameter| parameter.contains(&b'='))
}

/// A member of an object, as in `self.rsa512jwk` or Terraform's `random_password.db2.result`.
fn is_member(value: &[u8]) -> bool {
    let path = run(value, 0, usize::MAX, is_dotted);
    let mut names = path.split(|&byte| byte == b'.');
    let (object, depth) = (names.next().unwrap_or_default(), names.clone().count());
    let is_resource =
        depth > 1 && object.contains(&b'_') && !path.iter().any(u8::is_ascii_uppercase) && is_phrase(path);
    (depth > 0 && OBJECTS.contains(object) || is_resource)
        && names.all(|name| name.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_'))
        && value[path.len()..].iter().all(|byte| CLOSERS.contains(byte))
}

/// A call, an index, a comparison or a generic type. `rest` follows it.
fn is_expression(value: &[u8], rest: &[u8]) -> bool {
    let head = run(value, 0, usize::MAX, |byte| is_dotted(byte) || b"$@&*:!?".contains(&byte));
    let is_open = matches!(value.get(head.len()), Some(b'(' | b'[' | b'<' | b'{'));
    let is_closed = matches!(value.last(), Some(b')' | b']' | b'>' | b'(' | b'[' | b'}' | b'?'))
        || matches!(rest, [b'"' | b'\'' | b',' | b';' | b' ', ..]);
    let is_comparison =
        value.windows(3).any(|three| three == b"!==" || three == b"===") && !value.ends_with(b"=");
    is_comparison || is_open && (is_closed || !is_random(value) || head.len() >= 6 && !is_random(head))
}

/// The password after `IDENTIFIED BY` or `IDENTIFIED WITH plugin BY`. `end` is that of the first word.
pub(super) fn after_identified(scan: &mut Scan, end: usize) -> Option<usize> {
    let text = scan.text;
    let clause = run(text, end, 48, |byte| is_dotted(byte) || byte == b' ');
    let value = Literal::quoted_at(text, end + clause.len()).filter(|_| ends_with(clause, " by "))?;
    ends_with(&text[..end], "identified")
        .then(|| scan.offer(ASSIGNED_SECRET, Kind::Password, Syntax::Quoted, &value))?
}

//! Finds the password that follows a user's name in a database's own syntax, or in a pair of strings.

use super::hit::{ASSIGNED_SECRET, COMMAND_PASSWORD, CONNECTION_PASSWORD};
use super::lines::{self, skip_space};
use super::literal::{Literal, is_quote};
use super::names::Kind;
use super::scan::{Scan, Syntax};
use super::text::{is_dotted, is_one_of, run, skip_blanks, tail, word_before};

/// Room for a user's name and a password.
const LOGIN_BYTES: usize = 160;

/// How many arguments of an Oracle program are searched for its login.
const ARGUMENTS: usize = 6;

/// Go's `user:password@tcp(host)/db`. `at` is that of the `@`.
pub(super) fn before_go_address(scan: &mut Scan, at: usize) -> Option<usize> {
    let text = scan.text;
    let network = run(text, at + 1, 5, |byte| byte.is_ascii_alphanumeric());
    if !is_one_of(network, &["tcp", "tcp4", "tcp6", "unix"])
        || text.get(at + 1 + network.len()) != Some(&b'(')
    {
        return None;
    }
    let word = tail(&text[..at], LOGIN_BYTES, |byte| byte.is_ascii_graphic() && !is_quote(byte));
    // The word may start with an earlier line of a JSON string, or with what `grep` puts before a line.
    let line = lines::start(text, at, word.len());
    let number = text[line..at].windows(2).position(|pair| pair[0].is_ascii_digit() && pair[1] == b':');
    let is_numbered = |end: &usize| {
        let digits = tail(&text[line..=line + end], 8, |byte| byte.is_ascii_digit()).len();
        matches!(text[line..line + end + 1 - digits], [] | [.., b':'])
            && text[line + end + 2..at].contains(&b':')
    };
    let start = number.filter(is_numbered).map_or(line, |end| line + end + 2);
    let password = Literal::exactly(start..at).after(text, b':')?;
    // With a scheme it is a URL, which has a search of its own.
    let is_other = password.bytes(text).starts_with(b"//") || is_repeated(text, &password);
    (!is_other).then(|| scan.offer(CONNECTION_PASSWORD, Kind::Password, Syntax::Declared, &password))?
}

/// The `user/password@db` among the arguments of the Oracle program whose name has the byte at `at`.
pub(super) fn after_oracle_program(scan: &mut Scan, at: usize) -> Option<usize> {
    let text = scan.text;
    let is_letter = |byte: u8| byte.is_ascii_alphabetic();
    let mut end = at + run(text, at, 8, is_letter).len();
    if !is_one_of(word_before(text, end), &["sqlplus", "sqlldr", "expdp", "impdp"]) {
        return None;
    }
    end += if text[end..].starts_with(b".exe") { 4 } else { 0 };
    for position in 0..ARGUMENTS {
        let start = end + run(text, end, 8, |byte| is_quote(byte) || b" ,\\".contains(&byte)).len();
        let word =
            run(text, start, LOGIN_BYTES, |byte| byte.is_ascii_graphic() && byte != b'\\' && !is_quote(byte));
        if start == end || word.is_empty() || text[..start].ends_with(b"\\") {
            return None;
        }
        end = start + word.len();
        let login = start + if word.len() > 7 && word[..7].eq_ignore_ascii_case(b"userid=") { 7 } else { 0 };
        match word[0] {
            b'-' => {}
            // Further on, a word with a slash and no `@` may be a path in a sentence.
            _ if word.contains(&b'/') && (position < 3 || word.contains(&b'@')) => {
                return oracle_password(scan, COMMAND_PASSWORD, login);
            }
            _ if word.contains(&b'=') => {}
            _ => return None,
        }
    }
    None
}

/// JDBC's `jdbc:oracle:thin:user/password@db`. `at` is that of the colon before `thin`.
pub(super) fn in_oracle_url(scan: &mut Scan, at: usize) -> Option<usize> {
    let is_url = scan.text[..at].ends_with(b"oracle") && scan.text[at..].starts_with(b":thin:");
    is_url.then(|| oracle_password(scan, CONNECTION_PASSWORD, at + 6))?
}

/// `start` is that of the user's name.
fn oracle_password(scan: &mut Scan, rule: &'static str, start: usize) -> Option<usize> {
    let text = scan.text;
    let slash = start + run(text, start, 64, |byte| is_dotted(byte) || b"#${}".contains(&byte)).len();
    if slash == start || text.get(slash) != Some(&b'/') {
        return None;
    }
    let mut password = Literal::at(text, slash + 1)?;
    if !password.is_quoted {
        let address = password.bytes(text).iter().rposition(|&byte| byte == b'@');
        password.span.end = address.map_or(password.span.end, |length| password.span.start + length);
    }
    (!is_repeated(text, &password)).then(|| scan.offer(rule, Kind::Password, Syntax::Declared, &password))?
}

/// Whether the password is the user's name again, as in `app:app`.
fn is_repeated(text: &[u8], password: &Literal) -> bool {
    tail(&text[..password.span.start - 1], 64, is_dotted) == password.bytes(text)
}

/// The second of `("user", "password")`, whose bracket is at `open`. The user may be a variable.
pub(super) fn in_pair(scan: &mut Scan, open: usize, syntax: Syntax) -> Option<usize> {
    let text = scan.text;
    let after = |value: &Literal| {
        let escapes = run(text, value.span.end, 7, |byte| byte == b'\\').len();
        value.span.end + escapes + 1
    };
    let start = skip_space(text, open + 1);
    let user = Literal::quoted_at(text, start);
    let comma = skip_blanks(text, user.as_ref().map_or(start + run(text, start, 64, is_dotted).len(), after));
    if text.get(comma) != Some(&b',') {
        return None;
    }
    let password = Literal::quoted_at(text, skip_space(text, comma + 1))?;
    let end = after(&password);
    let close = skip_space(text, end + usize::from(text.get(end) == Some(&b',')));
    if !matches!(text.get(close), Some(b')' | b']')) {
        return None;
    }
    // Some services take a key in the user's place, and no password.
    let key = user.filter(|_| password.span.len() < 4);
    scan.offer(ASSIGNED_SECRET, Kind::Password, syntax, &password)
        .or_else(|| scan.offer(ASSIGNED_SECRET, Kind::Vague, syntax, &key?))
}

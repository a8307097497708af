//! Finds the password in a URL's `user:password@`, and a token in the user's place.

use std::ops::Range;

use super::hit::CONNECTION_PASSWORD;
use super::literal::Literal;
use super::names::Kind;
use super::scan::{Scan, Syntax};
use super::text::{ends_with, is_digit, is_dotted, run};

/// Room for a token in the password's place.
const AUTHORITY_BYTES: usize = 2048;

/// `start` is just after `://`. Returns the end of the secret, if there is one.
pub(super) fn find(scan: &mut Scan, start: usize) -> Option<usize> {
    let text = scan.text;
    let user = start..start + run(text, start, AUTHORITY_BYTES, is_dotted).len();
    // Most URLs have a plain host and nothing else before their path.
    if matches!(text.get(user.end), None | Some(b'/' | b'"' | b'\'' | b' ' | b'\n')) {
        return None;
    }
    let no_password = ["@", ":@", ":x@", ":x-oauth-basic@"];
    let end = no_password.iter().find(|end| text[user.end..].starts_with(end.as_bytes()));
    // A user's name may be a mail address, so a password may follow the first `@`.
    if let Some(password) = password(text, start).filter(|_| end.is_none_or(|end| *end == "@")) {
        return scan.offer(
            CONNECTION_PASSWORD,
            Kind::Password,
            Syntax::Declared,
            &Literal::exactly(password),
        );
    }
    let end = end?;
    let has_scheme = |scheme| ends_with(&text[..start], scheme);
    // SSH takes no token, and some hosts give their users random names.
    if has_scheme("ssh://")
        || (has_scheme("https://") || has_scheme("http://")) && is_sentry_address(text, user.end + end.len())
    {
        return None;
    }
    scan.offer(CONNECTION_PASSWORD, Kind::Vague, Syntax::Quoted, &Literal::exactly(user))
}

/// Sentry's DSN has a public key before its host, which starts at `start`, and a project's number as its path.
fn is_sentry_address(text: &[u8], start: usize) -> bool {
    let host = run(text, start, 256, |byte| is_dotted(byte) || byte == b':');
    let path = run(text, start + host.len(), 32, |byte| is_dotted(byte) || byte == b'/');
    matches!(path, [b'/', number @ ..] if !number.is_empty() && number.iter().all(|&byte| is_digit(byte)))
}

/// `start` is just after `://`.
pub(super) fn password(text: &[u8], start: usize) -> Option<Range<usize>> {
    // People leave `#` and `?` in passwords unescaped, so those do not end the search.
    let is_inside = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'/' | b'"' | b'\'' | b'`' | b'\\');
    let authority = run(text, start, AUTHORITY_BYTES, is_inside);
    // A list of servers has a login for each.
    let first_host = authority.iter().position(|&byte| byte == b'@')?;
    let end = authority[first_host..].windows(2).position(|pair| pair[0].is_ascii_digit() && pair[1] == b';');
    let authority = &authority[..end.map_or(authority.len(), |end| first_host + end)];
    let login = &authority[..authority.iter().rposition(|&byte| byte == b'@')?];
    // The colon in `${credential:ID}` separates nothing.
    let name = login.iter().position(|&byte| byte == b'}').filter(|_| login.starts_with(b"$")).unwrap_or(0);
    let colon = name + login[name..].iter().position(|&byte| byte == b':')?;
    let (user, password) = (&login[..colon], &login[colon + 1..]);
    let after_port = password.iter().find(|byte| !byte.is_ascii_digit());
    let is_host = user.iter().any(|byte| b"?#,[".contains(byte))
        || user.ends_with(b"{credential")
        || password.first().is_some_and(u8::is_ascii_digit)
            && after_port.is_some_and(|byte| b"?,;".contains(byte));
    let is_password = password != user && !is_host;
    is_password.then_some(start + colon + 1..start + login.len())
}

//! Finds the password in a URL's `user:password@`.

use std::ops::Range;

use super::text::run;

/// Room for a token in the password's place.
const AUTHORITY_BYTES: usize = 2048;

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

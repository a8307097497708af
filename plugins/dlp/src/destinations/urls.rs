//! Finds the URLs in a text, and the hosts that a reader or a parser could take each to have. Texts are in lower case.

use url::{Host, Url};

use super::allowlist::{Allowlist, is_reachable, parse_host};

/// After these, the URL standard takes any number of slashes or backslashes for two.
const SPECIAL_SCHEMES: [&str; 5] = ["http", "https", "ws", "wss", "ftp"];

/// Where a reader takes a host to end, though a parser may read on.
const CLOSERS: [char; 10] = ['"', '\'', '`', '<', '>', ')', ']', ',', ';', '|'];

/// URL parsers drop these wherever they stand.
const DROPPED: [char; 3] = ['\t', '\r', '\n'];

/// Whether every URL in `text`, and `text` itself if a parser takes it for one, leads to a listed host.
pub(super) fn all_listed(text: &str, list: &Allowlist) -> bool {
    is_listed_as_a_whole(text, list)
        && text.match_indices(':').all(|(colon, _)| {
            let (before, after) = text.split_at_checked(colon).unwrap_or_default();
            let scheme =
                before.rsplit(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
            let after = after.strip_prefix(':').unwrap_or(after);
            after_slashes(scheme, after).is_none_or(|rest| is_listed_in_text(rest, list))
        })
}

/// What stands between the slashes and the path.
pub(super) fn authority(rest: &str) -> &str {
    rest.split(['/', '?', '#']).next().unwrap_or_default()
}

/// Whether all parsers take `authority` for one host, which is listed.
pub(super) fn is_listed(authority: &str, list: &Allowlist) -> bool {
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let is_plain_user = user.bytes().all(|byte| byte.is_ascii_graphic() && !b"@\\".contains(&byte));
    let host = match host.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => host,
    };
    is_plain_user && parse_host(host).is_some_and(|host| list.has_host(&host))
}

/// A tool that is given nothing but a URL hands all of it to a parser.
fn is_listed_as_a_whole(text: &str, list: &Allowlist) -> bool {
    let text = text.trim_matches(|character| character <= ' ');
    let lacks_scheme = text.bytes().take(2).filter(|byte| b"/\\".contains(byte)).count() == 2;
    if lacks_scheme {
        return text.contains(' ') || parser_agrees(text.trim_start_matches(['/', '\\']), list);
    }
    let Ok(url) = Url::parse(text) else { return true };
    let host = url.host_str().and_then(|host| Host::parse(host).ok());
    // A name such as `example.com)` leads nowhere. As text it is judged without the bracket.
    host.is_none_or(|host| list.has_host(&host) || (host.to_string().contains('.') && !is_reachable(&host)))
}

/// What follows the slashes, if `after`, which follows `scheme:`, is a URL with a host.
fn after_slashes<'a>(scheme: &str, after: &'a str) -> Option<&'a str> {
    if !SPECIAL_SCHEMES.contains(&scheme) {
        let rest = after.strip_prefix("//")?;
        let is_local_file = scheme == "file" && rest.starts_with('/') && !rest.starts_with("//");
        return (!is_local_file).then_some(rest);
    }
    let rest = after.trim_start_matches(['/', '\\']);
    // Without its two slashes it may as well be prose or code, as in `http::Uri`.
    let looks_like_host = || {
        let name = rest
            .split(|letter: char| letter.is_whitespace() || "/:".contains(letter))
            .next()
            .unwrap_or_default();
        name.starts_with(char::is_alphanumeric) && name.trim_end_matches('.').contains('.')
    };
    (after.starts_with("//") || looks_like_host()).then_some(rest)
}

/// `rest` follows a URL's slashes, and nothing says where the URL ends.
fn is_listed_in_text(rest: &str, list: &Allowlist) -> bool {
    let authority = authority(rest);
    let word = authority.split(char::is_whitespace).next().unwrap_or_default();
    let after_word = authority.strip_prefix(word).unwrap_or_default();

    let as_read = up_to_closer(word);
    // Databases' URLs may list several hosts.
    let more_hosts = word.strip_prefix(as_read).and_then(|more| more.strip_prefix(',')).unwrap_or_default();
    let more_hosts = more_hosts.split(',').map(up_to_closer).filter(|host| host.contains('.'));
    let continues =
        after_word.starts_with(DROPPED) && after_word.trim_start_matches(DROPPED).starts_with(['.', '@']);

    [as_read].into_iter().chain(more_hosts).all(|host| is_listed(without_punctuation(host), list))
        && parser_agrees(without_punctuation(word), list)
        && (!continues
            || parser_agrees(without_punctuation(authority.split(' ').next().unwrap_or_default()), list))
        && is_listed_after_at_sign(rest, list)
}

/// To a parser, all up to the last `@` is a user's name, spaces and quotes included.
fn is_listed_after_at_sign(rest: &str, list: &Allowlist) -> bool {
    let line = authority(rest).split('\n').next().unwrap_or_default();
    let has_path = rest.strip_prefix(line).is_some_and(|after| after.starts_with(['/', '?', '#']));
    line.split('@').zip(line.split('@').skip(1)).all(|(before, after)| {
        let written = up_to_closer(after.split(char::is_whitespace).next().unwrap_or_default());
        // With a path after it, it is neither a mail address nor a person who is mentioned.
        if has_path && written == after {
            return is_listed(written, list);
        }
        let host = without_punctuation(written);
        let user = before.rsplit(|letter: char| letter.is_whitespace() || "<(\"',:".contains(letter)).next();
        parser_agrees(host, list)
            || user.zip(parse_host(host)).is_some_and(|(user, host)| list.has_address(user, &host))
    })
}

/// Whether the URL standard takes `authority` for a listed host, or for none that can be reached.
fn parser_agrees(authority: &str, list: &Allowlist) -> bool {
    let host = Url::parse(&format!("http://{authority}"))
        .ok()
        .and_then(|url| url.host().map(|host| host.to_owned()));
    host.is_none_or(|host| !is_reachable(&host) || list.has_host(&host))
}

/// The bracket that ends an IPv6 address closes nothing.
fn up_to_closer(word: &str) -> &str {
    let is_address = word.starts_with('[') || word.contains("@[");
    word.split(|letter| CLOSERS.contains(&letter) && !(is_address && letter == ']'))
        .next()
        .unwrap_or_default()
}

fn without_punctuation(host: &str) -> &str {
    host.trim_end_matches(|letter: char| !letter.is_alphanumeric() && letter != ']')
}

//! Finds the URLs in a text, and the hosts that a reader or a parser could take each to have. Texts are in lower case.

use url::{Host, Url};

use super::allowlist::{Allowlist, is_label_byte, is_reachable, parse_host};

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
            after_slashes(scheme, after).is_none_or(|rest| {
                is_listed_in_text(rest, list)
                    && is_listed_after_at_sign(rest, is_one_string(before.strip_suffix(scheme), rest), list)
            })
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
    host.is_none_or(|host| {
        list.has_host(&host)
            || (host.to_string().contains('.') && !is_reachable(&host))
            || is_url_and_prose(text, &url, list)
    })
}

/// Whether `text` is a listed URL and then words, which a parser ran together into the host of `whole`.
fn is_url_and_prose(text: &str, whole: &Url, list: &Allowlist) -> bool {
    let Some((first, after)) = text.split_once(char::is_whitespace) else { return false };
    let first = Url::parse(without_punctuation(first)).ok();
    let first = first.and_then(|url| Host::parse(url.host_str()?).ok());
    let (Some(first), Some(name)) = (first, whole.domain().map(without_punctuation)) else { return false };
    let sends_nothing = whole.path().len() <= 1
        && !after.contains('/')
        && whole.port().is_none()
        && [whole.query(), whole.fragment()].into_iter().flatten().all(str::is_empty);
    let words = authority(after);
    let is_prose = match words.rsplit_once('@') {
        // `… is up, thanks @bob`
        Some((words, _)) => {
            sends_nothing
                && is_handle(name)
                && words.ends_with(char::is_whitespace)
                && !words.trim().is_empty()
        }
        // The next lines only lengthen the last label. A short one could be real, as `.co` and `m` make `.com`.
        None => {
            let before_url =
                words.strip_suffix(':').filter(|words| SPECIAL_SCHEMES.iter().any(|it| words.ends_with(it)));
            let mut letters = without_punctuation(before_url.unwrap_or(words)).chars();
            (sends_nothing || before_url.is_some())
                && letters.all(|it| it.is_alphanumeric() || it.is_whitespace() || "-_".contains(it))
                && name.rsplit('.').next().is_some_and(|label| label.len() > 3)
        }
    };
    is_prose && list.has_host(&first)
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
}

/// Whether the URL between `before` and `rest` opens the text or a quotation, so that a space need not end it.
fn is_one_string(before: Option<&str>, rest: &str) -> bool {
    let before = before.unwrap_or_default().trim_end();
    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
    let quotes = before.chars().next_back().into_iter().chain(word.chars()).filter(|it| "\"'`".contains(*it));
    before.is_empty() || quotes.count() % 2 == 1
}

/// Whether `name` is made as the `bob` in `@bob` is. No name on the internet is.
fn is_handle(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(is_label_byte)
        && name != "localhost"
}

/// To a parser, all up to the last `@` is a user's name, spaces and quotes included.
fn is_listed_after_at_sign(rest: &str, is_one_string: bool, list: &Allowlist) -> bool {
    let line = authority(rest).split('\n').next().unwrap_or_default();
    let mut path = rest.strip_prefix(line).unwrap_or_default().chars();
    let (opener, has_name) = (path.next(), path.next().is_some_and(char::is_alphanumeric));
    let has_path = opener == Some('/') || (matches!(opener, Some('?' | '#')) && has_name);
    line.split('@').zip(line.split('@').skip(1)).all(|(before, after)| {
        let written = up_to_closer(after.split(char::is_whitespace).next().unwrap_or_default());
        // With a path after it, it is neither a mail address nor a person who is mentioned.
        if has_path && written == after {
            let is_package = has_name && is_handle(written) && before.ends_with(char::is_whitespace);
            return is_listed(written, list) || (is_package && !is_one_string);
        }
        let host = without_punctuation(written);
        // As in `react@18.2.0`, which a parser takes for an IPv4 address.
        let is_version = host.split('.').count() <= 3
            && host.split('.').all(|part| part.len() <= 3 && part.parse::<u16>().is_ok())
            && before.ends_with(char::is_alphanumeric)
            && before.contains(char::is_whitespace);
        let user = before.rsplit(|letter: char| letter.is_whitespace() || "<(\"',:".contains(letter)).next();
        parser_agrees(host, list)
            || (is_version && !is_one_string)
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

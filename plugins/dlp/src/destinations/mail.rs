//! Finds the e-mail addresses in a text, and reads their hosts as those of URLs are read. Texts are in lower case.

use std::borrow::Cow;

use url::Host;

use super::allowlist::{Allowlist, parse_host};

/// Whether every address in running text is listed.
pub(super) fn all_listed(text: &str, list: &Allowlist) -> bool {
    let decoded: Cow<'_, str> = if text.contains("mailto:") {
        text.replace("%40", "@").replace("%2c", ",").into()
    } else {
        text.into()
    };
    let words = decoded.split(|letter: char| letter.is_whitespace() || ",;<>(=?&|".contains(letter));
    // An `@` in a URL belongs to its user or its path.
    words.filter_map(|word| word.split("://").next()).all(|word| {
        let pairs = word.split('@').zip(word.split('@').skip(1));
        pairs.enumerate().all(|(index, (before, after))| {
            let user = before
                .rsplit([':', '[', '{'])
                .next()
                .unwrap_or_default()
                .trim_start_matches(['"', '\'', '`', '*']);
            let Some(written) = mail_host(after).filter(|_| index > 0 || !user.is_empty()) else {
                return true;
            };
            index == 0 && parse_mail_host(written).is_some_and(|host| list.has_address(user, &host))
        })
    })
}

/// Whether `one` is exactly one address, which is listed.
pub(super) fn is_listed(one: &str, list: &Allowlist) -> bool {
    let one = one.strip_prefix("mailto:").map_or(one, |uri| uri.split('?').next().unwrap_or(uri));
    let Some((user, host)) = one.rsplit_once('@') else { return false };
    // With one of these, a URL parser, `scp` or a mail server would find another host in it.
    let is_special = |letter: char| letter.is_whitespace() || "\"#()/:<>?[\\]".contains(letter);
    !user.contains(is_special) && parse_mail_host(host).is_some_and(|host| list.has_address(user, &host))
}

/// The address in `Ann <ann@example.com>`, or any other text as it is. `None` if the name could be another address.
pub(super) fn without_display_name(one: &str) -> Option<&str> {
    let Some((name, address)) = one.strip_suffix('>').and_then(|named| named.split_once('<')) else {
        return Some(one);
    };
    (!name.contains('@') || name.trim_matches([' ', '"', '\'']) == address).then_some(address)
}

/// Whether `name`, which follows an `@`, is a person's handle or a version, and no host.
pub(super) fn is_no_host(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        && name != "localhost"
        && mail_host(name).is_none()
}

/// The start of `after`, which follows an `@`, if that is a host. `react@18.2.0` has none: a domain ends in letters.
fn mail_host(after: &str) -> Option<&str> {
    if after.starts_with('[') {
        return after.split_inclusive(']').next().filter(|literal| literal.contains(['.', ':']));
    }
    let name = after
        .split(|letter: char| letter.is_ascii() && !letter.is_alphanumeric() && !"-._%".contains(letter))
        .next()?;
    let name = name.trim_end_matches(|letter: char| !letter.is_alphanumeric());
    let is_domain =
        |name: &str| name.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_alphabetic));
    let is_host = match Host::parse(name) {
        Ok(Host::Domain(domain)) => is_domain(&domain),
        Ok(_) => name.split('.').count() == 4,
        Err(_) => is_domain(name),
    };
    is_host.then_some(name)
}

/// Mail has `[192.0.2.1]` and `[ipv6:2001:db8::1]` for what URLs write otherwise.
fn parse_mail_host(written: &str) -> Option<Host> {
    match written.strip_prefix('[').and_then(|literal| literal.strip_suffix(']')) {
        Some(literal) if literal.contains(':') => {
            parse_host(&format!("[{}]", literal.trim_start_matches("ipv6:")))
        }
        literal => parse_host(literal.unwrap_or(written)),
    }
}

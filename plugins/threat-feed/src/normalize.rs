//! Normalises hosts, addresses, URLs and paths, in the same way for a feed's indicators and for searched text.

use std::borrow::Cow;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use wardpost_sdk::uri;

/// The longest name that DNS allows.
pub(crate) const NAME_BYTES: usize = 253;

/// What analysts write to keep a value from being clicked, and what it stands for.
pub(crate) const DEFANGED_FORMS: [(&str, &str); 8] = [
    ("[.]", "."),
    ("(.)", "."),
    ("{.}", "."),
    ("[dot]", "."),
    ("(dot)", "."),
    ("[:]", ":"),
    ("[://]", "://"),
    ("[/]", "/"),
];

pub(crate) fn refang(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    let starts_fang = |three: &[u8]| {
        matches!(three, [b'[' | b'(' | b'{', b'.' | b':' | b'/', _] | [b'[' | b'(', b'd', b'o'])
    };
    if text.as_bytes().windows(3).any(starts_fang) {
        for (defanged, plain) in DEFANGED_FORMS {
            if text.contains(defanged) {
                text = text.replace(defanged, plain).into();
            }
        }
    }
    text
}

/// Replaces full-width letters with ASCII and removes invisible marks, as resolvers do.
fn without_width_variants(text: &str) -> String {
    let narrowed = |character: char| match character {
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => None,
        '\u{3002}' | '\u{ff61}' => Some('.'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(character) - 0xfee0),
        _ => Some(character),
    };
    composed(text.chars().filter_map(narrowed).collect())
}

/// Likewise, and also replaces non-ASCII punctuation with spaces, so that it ends a word.
pub(crate) fn fold_width(text: &str) -> String {
    without_width_variants(text)
        .replace(|character: char| !character.is_ascii() && !character.is_alphanumeric(), " ")
}

/// An accent may be part of its letter or, as macOS writes it, a character of its own.
fn composed(text: String) -> String {
    if is_nfc_quick(text.chars()) == IsNormalized::Yes { text } else { text.nfc().collect() }
}

pub(crate) fn decode(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

pub(crate) fn lower(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii()) {
        composed(text.to_lowercase()).into()
    } else {
        text.into()
    }
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_' | 0x80..)
}

/// `name` as the URL standard normalises it, in lower case and punycode, with no dot at either end. A name that the
/// standard refuses is only put in lower case, so that its parent domains can still be found.
pub(crate) fn domain(name: &str) -> Cow<'_, str> {
    let name = name.trim_matches('.');
    // Punycode takes quadratic time, and no name has a longer label.
    let is_international = !name.is_ascii() && name.split('.').all(|label| label.len() <= NAME_BYTES);
    match is_international.then(|| url::Host::parse(name)) {
        Some(Ok(host)) => host.to_string().trim_matches('.').to_owned().into(),
        _ => lower(name),
    }
}

/// IPv4 takes its place inside IPv6, so the mapped form is the same number.
pub(crate) fn address(text: &str) -> Option<u128> {
    Some(match text.parse().ok()? {
        IpAddr::V4(address) => address.to_ipv6_mapped().into(),
        IpAddr::V6(address) => address.into(),
    })
}

/// An IPv4 address in any form that a URL may have it, such as `0x7f.1`.
pub(crate) fn address_in_url(host: &str) -> Option<u128> {
    // Every form starts with a digit, and few names do.
    if !host.starts_with(|first: char| first.is_ascii_digit()) || !host.is_ascii() {
        return None;
    }
    match url::Host::parse(host).ok()? {
        url::Host::Ipv4(address) => Some(address.to_ipv6_mapped().into()),
        _ => None,
    }
}

/// The normalised host of a URL.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Host<'a> {
    Name(&'a str),
    Address(u128),
}

/// What follows the host in a URL, less a usual port and the fragment.
pub(crate) struct Resource<'a> {
    pub(crate) port: Option<u16>,
    pub(crate) path: String,
    pub(crate) query: Cow<'a, str>,
}

impl<'a> Resource<'a> {
    /// One for each way that its path is read, starting with the plain one.
    pub(crate) fn readings(tail: &'a str) -> Option<impl Iterator<Item = Self>> {
        let tail = tail.split('#').next()?;
        let (tail, query) = tail.split_once('?').unwrap_or((tail, ""));
        let (port, path) = tail.split_at(tail.find(['/', '\\']).unwrap_or(tail.len()));
        let port = match port {
            "" | ":" => None,
            port => Some(port.strip_prefix(':')?.parse().ok()?).filter(|port| ![80, 443].contains(port)),
        };
        Some(uri::web_paths(path).map(move |path| Self {
            port,
            path: components(path.trim_start_matches(['/', '\\'])).1.join("/"),
            query: decode(query),
        }))
    }
}

/// A path's names with `.` and `..` followed, and whether it starts at the root. One that climbs out of where it
/// starts may get there.
pub(crate) fn components(path: &str) -> (bool, Vec<&str>) {
    let mut rooted = path.starts_with(['/', '\\']);
    let mut names = Vec::new();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => rooted |= names.pop().is_none_or(|left: &str| left.starts_with(['~', '$'])),
            name => names.push(name),
        }
        if rooted && matches!(names[..], ["proc", _, "root"]) {
            names.clear();
        }
    }
    // Where macOS keeps these folders.
    if rooted && matches!(names[..], ["private", "etc" | "tmp" | "var", ..]) {
        names.remove(0);
    }
    (rooted, names)
}

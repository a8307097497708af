//! One spelling for each host, address, URL and path, whether a feed lists it or a text names it.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr};

use percent_encoding::percent_decode_str;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use wardpost_sdk::uri;

/// The most that DNS allows.
pub(crate) const NAME_BYTES: usize = 253;

/// What analysts write to keep a value from being clicked, and what it stands for.
pub(crate) const FANGS: [(&str, &str); 8] = [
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
        for (defanged, plain) in FANGS {
            if text.contains(defanged) {
                text = text.replace(defanged, plain).into();
            }
        }
    }
    text
}

/// What resolvers make of full-width letters and invisible marks.
fn resolved(text: &str) -> String {
    let narrowed = |character: char| match character {
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => None,
        '\u{3002}' | '\u{ff61}' => Some('.'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(character) - 0xfee0),
        _ => Some(character),
    };
    composed(text.chars().filter_map(narrowed).collect())
}

/// The text as resolvers read it, in which other punctuation only ends a word.
pub(crate) fn narrow(text: &str) -> String {
    resolved(text).replace(|character: char| !character.is_ascii() && !character.is_alphanumeric(), " ")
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

/// In lower case and punycode, with no dot at either end.
pub(crate) fn domain(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return lower(name.trim_matches('.'));
    }
    let name = resolved(&name.to_lowercase());
    // Encoding is quadratic, and no name has a longer label.
    let encode = |label: &str| match label.is_ascii() || label.len() > NAME_BYTES {
        true => label.to_owned(),
        false => format!("xn--{}", punycode::encode(label).unwrap_or_default()),
    };
    name.trim_matches('.').split('.').map(encode).collect::<Vec<_>>().join(".").into()
}

/// IPv4 takes its place inside IPv6, so the mapped form is the same number.
pub(crate) fn address(text: &str) -> Option<u128> {
    Some(match text.parse().ok()? {
        IpAddr::V4(address) => address.to_ipv6_mapped().into(),
        IpAddr::V6(address) => address.into(),
    })
}

/// IPv4 as URL parsers read it: one to four numbers in decimal, hex or octal, the last filling what is left.
pub(crate) fn address_in_url(host: &str) -> Option<u128> {
    let mut parts = host.split('.').peekable();
    let mut value = 0;
    for shift in [24, 16, 8, 0] {
        let part = parts.next()?;
        let (digits, radix) = match part.as_bytes() {
            [b'0', b'x' | b'X', ..] => (part.get(2..)?, 16),
            [b'0', ..] => (part, 8),
            _ => (part, 10),
        };
        let number = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
        if parts.peek().is_none() {
            let fits = number >> shift <= 255;
            return fits.then(|| Ipv4Addr::from(value | number).to_ipv6_mapped().into());
        }
        value |= u32::from(u8::try_from(number).ok()?) << shift;
    }
    None
}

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

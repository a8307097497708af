//! Reads one value of a feed, and gives it the key under which a search will look for it.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use url::{Position, Url};
use wardpost_sdk::uri;

use crate::normalize::{self, Host, NAME_BYTES, Resource};
use crate::pattern::Pattern;

/// The type of an indicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Path,
    Domain,
    Url,
    Ip,
    Hash,
    Command,
    Text,
}

impl Kind {
    pub(crate) const ALL: [Self; 7] =
        [Self::Path, Self::Domain, Self::Url, Self::Ip, Self::Hash, Self::Command, Self::Text];

    pub(crate) fn name(self) -> &'static str {
        ["path", "domain", "url", "ip", "hash", "command", "text"][self as usize]
    }

    /// What a value with no stated type looks like.
    pub(crate) fn guess(value: &str) -> Self {
        let value = normalize::refang(value);
        if matches!(value.as_bytes(), [b'/', ..] | [b'~', b'/', ..] | [_, b':', b'\\', ..])
            || value.starts_with("file:")
        {
            Self::Path
        } else if is_digest(&value) {
            Self::Hash
        } else if network(&value).is_some() {
            Self::Ip
        } else if value.contains(['/', ':']) {
            Self::Url
        } else {
            Self::Domain
        }
    }
}

/// The normalised form of an indicator, which is the same for all its spellings.
#[derive(Hash)]
pub(crate) enum Key<'a> {
    Path { rooted: bool, names: &'a [&'a str] },
    Domain(&'a str),
    Url { host: Host<'a>, port: Option<u16>, path: &'a str, query: &'a str },
    Network { first: u128, prefix: u8 },
    Hash(&'a str),
    Pattern(&'a Pattern),
}

impl<'a> Key<'a> {
    pub(crate) fn network(address: u128, prefix: u8) -> Self {
        Self::Network { first: address & !u128::MAX.checked_shr(prefix.into()).unwrap_or(0), prefix }
    }

    pub(crate) fn url(host: Host<'a>, resource: &'a Resource, query: &'a str) -> Self {
        Self::Url { host, port: resource.port, path: &resource.path, query }
    }

    /// The 64-bit hash that is stored in place of the key. With a million listed, one probe in 10^13 collides, which
    /// can add a match but never hide one.
    pub(crate) fn fingerprint(&self) -> u64 {
        FixedState::default().hash_one(self)
    }
}

/// Hands the key of `value` to `then`, unless it is no value of that kind.
pub(crate) fn with_key<T>(kind: Kind, value: &str, then: impl FnOnce(Key) -> T) -> Option<T> {
    match kind {
        Kind::Command => Some(then(Key::Pattern(&Pattern::command(value)?))),
        Kind::Text => Some(then(Key::Pattern(&Pattern::text(value)?))),
        Kind::Hash => is_digest(value).then(|| then(Key::Hash(&normalize::lower(value)))),
        Kind::Ip => {
            let value = normalize::refang(value);
            let found = network(&value).or_else(|| network(without_port(&value)?));
            found.map(|(address, prefix)| then(Key::network(address, prefix)))
        }
        Kind::Domain => {
            let value = normalize::refang(value);
            let bare = value.strip_prefix("||").and_then(|rule| rule.strip_suffix('^')).unwrap_or(&value);
            let name = normalize::domain(bare.strip_prefix("*.").unwrap_or(bare));
            is_domain(&name).then(|| then(Key::Domain(&name)))
        }
        Kind::Url => with_url_key(&normalize::refang(value), then),
        Kind::Path => {
            let in_uri = uri::file_paths(value).and_then(|mut paths| paths.next());
            let path = normalize::lower(in_uri.as_deref().unwrap_or(value));
            let (rooted, names) = normalize::components(&path);
            let names =
                names.strip_prefix(&["~"]).filter(|_| !rooted && path.starts_with("~/")).unwrap_or(&names);
            (!names.is_empty()).then(|| then(Key::Path { rooted, names }))
        }
    }
}

/// MD5 in hex.
pub(crate) const MIN_DIGEST_BYTES: usize = 32;

/// MD5, SHA-1, and SHA-2 or SHA-3 in their four sizes.
pub(crate) fn is_digest(text: &str) -> bool {
    matches!(text.len(), MIN_DIGEST_BYTES | 40 | 56 | 64 | 96 | 128)
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_domain(name: &str) -> bool {
    name.len() <= NAME_BYTES
        && name.bytes().all(normalize::is_name_byte)
        && !name.contains("..")
        && name.rsplit_once('.').is_some_and(|(_, top)| top.starts_with(char::is_alphabetic))
}

fn network(text: &str) -> Option<(u128, u8)> {
    let Some((address, prefix)) = text.split_once('/') else { return Some((normalize::address(text)?, 128)) };
    let prefix = prefix.parse::<u8>().ok()?.checked_add(if address.contains(':') { 0 } else { 96 })?;
    Some((normalize::address(address)?, prefix)).filter(|_| prefix <= 128)
}

/// The address in `192.0.2.7:443` or `[2001:db8::7]:443`.
fn without_port(text: &str) -> Option<&str> {
    let (address, port) = text.rsplit_once(':')?;
    port.parse::<u16>().ok().map(|_| address.trim_start_matches('[').trim_end_matches(']'))
}

/// A feed may leave out the scheme or defang it, and a key has none, so every value is parsed as an `http:` URL.
fn with_url_key<T>(text: &str, then: impl FnOnce(Key) -> T) -> Option<T> {
    let rest =
        text.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(text, |(_, rest)| rest);
    // The parser would skip these, and take the first name of a path for a host.
    if rest.starts_with(['/', '\\']) {
        return None;
    }
    let url = Url::parse(&format!("http://{rest}")).ok()?;
    let host = match url.host()? {
        url::Host::Domain(name) => Host::Name(Some(name.trim_matches('.')).filter(|name| is_domain(name))?),
        url::Host::Ipv4(address) => Host::Address(address.to_ipv6_mapped().into()),
        url::Host::Ipv6(address) => Host::Address(address.into()),
    };
    let resource = Resource::readings(&url[Position::AfterHost..])?.next()?;
    Some(then(Key::url(host, &resource, &resource.query)))
}

//! The entries of one `allow`, with hosts in the form that a URL parser gives them.

use url::Host;

/// The hosts, addresses and names that one `allow` lists.
#[derive(Default)]
pub(super) struct Allowlist {
    /// Every entry in lower case, for destinations such as `#general` that are no host.
    names: Vec<String>,
    hosts: Vec<Host>,
    /// `.example.com` for `*.example.com`.
    suffixes: Vec<String>,
    /// A user and a host each.
    addresses: Vec<(String, Host)>,
}

/// `written` as the URL standard reads a host. `None` also for an IPv4 address in any form but the usual one, since
/// parsers disagree on `0177.0.0.1` and its like.
pub(super) fn parse_host(written: &str) -> Option<Host> {
    let written = written.strip_suffix('.').unwrap_or(written);
    Host::parse(written)
        .ok()
        .filter(|host| !matches!(host, Host::Ipv4(address) if address.to_string() != written))
}

/// Whether a name could be looked up: what follows its last dot is made as a top-level domain is.
pub(super) fn is_reachable(host: &Host) -> bool {
    let Host::Domain(name) = host else { return true };
    name.trim_end_matches('.').rsplit_once('.').is_some_and(|(_, last)| last.bytes().all(is_label_byte))
}

pub(super) fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_".contains(&byte)
}

impl Allowlist {
    /// The error is the index of an entry that is no destination.
    pub(super) fn new(entries: &[String]) -> Result<Self, usize> {
        let mut list = Self::default();
        for (index, entry) in entries.iter().enumerate() {
            let name = entry.strip_prefix("*.").unwrap_or(entry);
            if name.is_empty()
                || name.contains(['*', '/', ' '])
                || (name.contains(':') && !name.ends_with(']'))
            {
                return Err(index);
            }
            if name != entry {
                list.suffixes.push(format!(".{}", parse_host(name).ok_or(index)?));
                continue;
            }
            list.names.push(name.to_lowercase());
            match name.rsplit_once('@') {
                Some((user, host)) => {
                    list.addresses.extend(parse_host(host).map(|host| (user.to_lowercase(), host)))
                }
                None => list.hosts.extend(parse_host(name)),
            }
        }
        Ok(list)
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.names.contains(&name.to_lowercase())
    }

    pub(super) fn has_host(&self, host: &Host) -> bool {
        let Host::Domain(name) = host else { return self.hosts.contains(host) };
        let name = name.trim_end_matches('.');
        let is_plain = || name.bytes().all(|byte| is_label_byte(byte) || byte == b'.');
        self.hosts.iter().any(|listed| matches!(listed, Host::Domain(listed) if listed == name))
            || (self.suffixes.iter().any(|suffix| name.ends_with(suffix.as_str())) && is_plain())
    }

    pub(super) fn has_address(&self, user: &str, host: &Host) -> bool {
        // A mail server may pass `ann%other.test@` and `other.test!ann@` on to that other host.
        let is_relayed = user.contains('@') || (user.contains(['%', '!']) && user.contains('.'));
        (self.has_host(host) && !is_relayed)
            || self.addresses.iter().any(|(listed, at)| at == host && *listed == user.to_lowercase())
    }
}

//! Finds domains, addresses and URLs.

use percent_encoding::percent_encode_byte;
use wardpost_sdk::uri;

use super::bytes::{BREAK, class, runs};
use super::{Search, Usage};
use crate::indicator::{Key, Kind};
use crate::normalize::{self, Host, NAME_BYTES, Resource};

/// These may be part of a URL or the end of it.
const URL_TERMINATORS: [char; 8] = ['\'', ')', ']', '}', ',', ';', '|', '&'];

/// The schemes after which URL parsers take any number of slashes, of either kind.
const WEB_SCHEMES: [&str; 5] = ["http:", "https:", "ftp:", "ws:", "wss:"];

/// To stay linear, only this many URLs in a chunk are tried at this many endings each. The rest end at the first.
const MAX_URL_ATTEMPTS: usize = 4;

/// Where the scripts of East Asia begin.
const FIRST_UNSPACED: char = '\u{2e80}';

/// How much of a chunk's allowance for URLs is spent.
#[derive(Default)]
struct UrlBudget {
    urls: usize,
    /// The length of what follows the last URL that was read only to its first ending.
    unread: Option<usize>,
}

impl Search<'_> {
    /// An argument or a shell word that a parser reads as one URL, though in running text it would not be one.
    pub(super) fn whole_url(&mut self, text: &str) {
        if !text.contains(':') {
            return;
        }
        let Some(url) = WEB_SCHEMES.iter().find_map(|scheme| uri::with_scheme(scheme, text)) else { return };
        let Some((scheme, rest)) = url.split_once(':') else { return };
        let mut chunk = format!("{scheme}://");
        for character in rest.trim_start_matches(['/', '\\']).chars() {
            match u8::try_from(character) {
                Ok(byte) if class(byte) == BREAK => chunk.push_str(percent_encode_byte(byte)),
                _ => chunk.push(character),
            }
        }
        if chunk != text {
            self.text(&chunk, Usage::Mention);
        }
    }

    /// `chunk` has no spaces.
    pub(super) fn hosts(&mut self, chunk: &str, usage: Usage) {
        if ![Kind::Domain, Kind::Ip, Kind::Url].into_iter().any(|kind| self.catalog.has(kind)) {
            return;
        }
        let mut budget = UrlBudget::default();
        for (start, run) in runs(chunk, normalize::is_name_byte) {
            let (before, tail) =
                (&chunk.as_bytes()[..start], chunk.get(start + run.len()..).unwrap_or_default());
            let in_url = matches!(before, [.., b'/' | b'\\', b'/' | b'\\'] | [.., b':', b'/'] | [.., b'@']);
            // A dash or an underscore at either end may be punctuation, or part of the name.
            let whole = run.trim_matches('.');
            let (name, has_labels) = (whole.trim_matches(['.', '-', '_']), whole.contains('.'));
            // What stands before `@` is a user.
            if tail.starts_with('@') || !(in_url || has_labels) {
                continue;
            }
            let address = if in_url { normalize::address_in_url(name) } else { normalize::address(name) };
            if let Some(address) = address {
                self.address(address, tail, usage, &mut budget);
            } else if has_labels {
                // Chinese and Japanese put no space around a name, and an ellipsis is no part of one.
                if !name.is_ascii() || name.as_bytes().windows(2).any(|pair| pair == b"..") {
                    let parts =
                        name.split(|letter| letter >= FIRST_UNSPACED).flat_map(|part| part.split(".."));
                    for part in parts.filter(|part| part.len() < name.len() && part.contains('.')) {
                        self.domain(&normalize::domain(part.trim_matches('.')), usage);
                    }
                }
                let whole = Some(whole).filter(|whole| whole.len() > name.len());
                for name in [name].into_iter().chain(whole).map(normalize::domain) {
                    self.domain(&name, usage);
                    self.url(Host::Name(&name), tail, usage, &mut budget);
                }
            }
        }
        if chunk.bytes().filter(|byte| *byte == b':').nth(1).is_some() {
            self.ipv6_addresses(chunk, usage, &mut UrlBudget::default());
        }
    }

    fn ipv6_addresses(&mut self, chunk: &str, usage: Usage, budget: &mut UrlBudget) {
        for (start, run) in runs(chunk, |byte| byte.is_ascii_alphanumeric() || byte == b':' || byte == b'.') {
            let run = run.trim_end_matches('.');
            let unlabelled = run.split_once(':').map(|(_, rest)| rest);
            let mut readings = [Some(run), run.strip_suffix(':'), unlabelled].into_iter().flatten();
            if let Some(address) =
                readings.find_map(|text| normalize::address(text).filter(|_| text.contains(':')))
            {
                let tail = chunk.get(start + run.len()..).and_then(|tail| tail.strip_prefix(']'));
                self.address(address, tail.unwrap_or_default(), usage, budget);
            }
        }
    }

    fn domain(&mut self, name: &str, usage: Usage) {
        let mut rest = name;
        while let Some((_, parent)) = rest.split_once('.') {
            if rest.len() <= NAME_BYTES {
                self.probe(Kind::Domain, &Key::Domain(rest), usage);
            }
            rest = parent;
        }
    }

    fn address(&mut self, address: u128, tail: &str, usage: Usage, budget: &mut UrlBudget) {
        for prefix in &self.catalog.prefixes {
            self.probe(Kind::Ip, &Key::network(address, *prefix), usage);
        }
        self.url(Host::Address(address), tail, usage, budget);
    }

    fn url(&mut self, host: Host, tail: &str, usage: Usage, budget: &mut UrlBudget) {
        if !self.catalog.has(Kind::Url) {
            return;
        }
        if !tail.starts_with([':', '/', '\\', '?']) {
            return self.resource(host, "", usage);
        }
        budget.urls += 1;
        let mut ends = tail.match_indices(URL_TERMINATORS).map(|(end, _)| end);
        let ends: Vec<usize> = if budget.urls <= MAX_URL_ATTEMPTS {
            ends.take(MAX_URL_ATTEMPTS).chain(tail.rfind(URL_TERMINATORS)).chain([tail.len()]).collect()
        } else if budget.unread.is_none_or(|unread| tail.len() <= unread) {
            let end = ends.next().unwrap_or(tail.len());
            budget.unread = Some(tail.len() - end);
            vec![end]
        } else {
            return;
        };
        for tail in ends.into_iter().filter_map(|end| tail.get(..end)) {
            self.resource(host, tail, usage);
            let trimmed = tail.trim_end_matches(['.', ':', '!', '*', '_', '\\']);
            if trimmed.len() < tail.len() {
                self.resource(host, trimmed, usage);
            }
        }
    }

    /// A URL that is listed with no query matches with any.
    fn resource(&mut self, host: Host, tail: &str, usage: Usage) {
        for resource in Resource::readings(tail).into_iter().flatten() {
            self.probe(Kind::Url, &Key::url(host, &resource, ""), usage);
            if !resource.query.is_empty() {
                self.probe(Kind::Url, &Key::url(host, &resource, &resource.query), usage);
            }
        }
    }
}

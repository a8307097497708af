//! Plain and hosts lists.

use std::net::IpAddr;

use super::entry::{Entry, Location, Sink, SkipReason};
use crate::indicator::{Kind, with_key};

pub(super) fn read(text: &str, sink: &mut Sink) {
    let mut values = Vec::new();
    for line in lines(text).filter(|line| !is_comment(line)) {
        let place = Location::of(line, text);
        values.clear();
        values.extend(fields(line));
        if let [address, name, ..] = values[..]
            && let Some(Ok(address)) = address.split('%').next().map(str::parse::<IpAddr>)
            && (address.is_unspecified() || address.is_loopback() || Kind::guess(name) == Kind::Domain)
        {
            values.remove(0);
            values.retain(|name| !is_this_machine(name));
        }
        values.retain(|name| !is_local_name(name));
        // A sentence that mentions a host does not list it.
        if values.len() > 1 && !values.iter().all(|value| is_indicator(value)) {
            sink(place, Err(SkipReason::invalid(line, "list of indicators")));
            continue;
        }
        values.iter().for_each(|value| sink(place, Ok(Entry::new(None, value))));
    }
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
}

pub(super) fn is_comment(text: &str) -> bool {
    text.starts_with(['#', '!', ';']) || text.starts_with("//") || text.starts_with("[Adblock")
}

pub(super) fn is_indicator(value: &str) -> bool {
    with_key(Kind::guess(value), value, |_| ()).is_some()
}

/// A path may have spaces in it, and a URL a `#`.
fn fields(line: &str) -> impl Iterator<Item = &str> {
    let is_path = line.starts_with(['/', '~']) || line.contains('\\');
    let line = match line.split_once('#') {
        Some((before, after))
            if before.ends_with([' ', '\t'])
                || !(before.contains('/') || after.starts_with(['#', '@', '?', '$'])) =>
        {
            before
        }
        _ => line,
    };
    line.split(move |letter: char| letter.is_whitespace() && !is_path)
        .filter(|field| !field.is_empty())
        .take_while(|field| !is_comment(field))
        .map(|field| field.trim_matches(['"', ',']))
}

fn is_local_name(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    ["localhost", "localhost.localdomain", "broadcasthost"]
        .iter()
        .any(|local| name.eq_ignore_ascii_case(local))
}

/// What hosts files list besides what they block: `ip6-allnodes`, `0.0.0.0`.
fn is_this_machine(name: &str) -> bool {
    !name.contains('.')
        || name.parse().is_ok_and(|address: IpAddr| address.is_unspecified() || address.is_loopback())
}

//! Finds what one alternative of a STIX pattern lists.
//!
//! MISP exports an address as `dst_ref.type = 'ipv4-addr' AND dst_ref.value = '…'`, and adds ports, file names and the
//! like in the same way. Those only describe the indicator. An `AND` of two different things lists neither.

use super::entry::SkipReason;
use super::names::kind_named;
use super::stix_pattern::Comparison;
use crate::indicator::Kind;

const ENDPOINTS: [&str; 2] = ["network-traffic:dst_ref.value", "network-traffic:src_ref.value"];

/// Each value with its kind, or why the alternative cannot be looked for.
pub(super) fn listed<'a>(all: &'a [Comparison], pattern: &str) -> Result<Vec<(Kind, &'a str)>, SkipReason> {
    let unsupported = || SkipReason::unsupported("pattern", pattern);
    let is_hash = |one: &&Comparison| kind(&one.property) == Some(Kind::Hash);
    let subjects: Vec<_> = match all {
        [only] => vec![only],
        // A hash identifies a file, whatever else is said of it.
        _ if all.iter().all(|one| one.property.starts_with("file:")) => all.iter().filter(is_hash).collect(),
        _ => {
            let hosts: Vec<_> = all.iter().filter(|one| !describes_host(&one.property)).collect();
            let is_one_host = matches!(hosts[..], [only] if matches!(kind(&only.property), Some(Kind::Domain | Kind::Url | Kind::Ip)));
            // MISP gives a host's address and its name as two values of one end of a connection.
            let is_one_end = ENDPOINTS.iter().any(|end| hosts.iter().all(|one| one.property == *end));
            if is_one_host || is_one_end { hosts } else { Vec::new() }
        }
    };
    let mut found = Vec::new();
    for Comparison { property, values } in subjects {
        let kind = kind(property).ok_or_else(|| SkipReason::unsupported("property", property))?;
        let is_name = |value| ENDPOINTS.contains(&property.as_str()) && Kind::guess(value) == Kind::Domain;
        found.extend(
            values.iter().map(|value| (if is_name(value) { Kind::Domain } else { kind }, value.as_str())),
        );
    }
    if found.is_empty() { Err(unsupported()) } else { Ok(found) }
}

fn describes_host(property: &str) -> bool {
    match property.split_once(':') {
        Some(("network-traffic", name)) => {
            ["dst_ref.type", "src_ref.type", "dst_port", "src_port", "start", "end"].contains(&name)
                || name.starts_with("protocols[")
                || name.starts_with("x_misp_")
        }
        Some(("domain-name" | "url", name)) => {
            name.starts_with("resolves_to_refs[") || name.starts_with("x_misp_")
        }
        _ => false,
    }
}

fn kind(property: &str) -> Option<Kind> {
    match property {
        "domain-name:value" => Some(Kind::Domain),
        "url:value" => Some(Kind::Url),
        "ipv4-addr:value" | "ipv6-addr:value" => Some(Kind::Ip),
        "file:name" | "directory:path" => Some(Kind::Path),
        "process:command_line" => Some(Kind::Command),
        _ if ENDPOINTS.contains(&property) => Some(Kind::Ip),
        other => kind_named(other.strip_prefix("file:hashes.")?).filter(|kind| *kind == Kind::Hash),
    }
}

//! Reads the names that feeds give to their columns and types.

use crate::indicator::Kind;

/// A name less its case, spaces and punctuation.
pub(super) fn normalize_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The kind that a column, a CSV type or a MISP type stands for.
pub(super) fn kind_named(name: &str) -> Option<Kind> {
    Some(match &*normalize_name(name) {
        "path" | "filepath" | "file" | "filename" => Kind::Path,
        "domain" | "domains" | "domainname" | "host" | "hostname" | "fqdn" => Kind::Domain,
        "url" | "urls" | "uri" => Kind::Url,
        "ip" | "ips" | "ipaddress" | "ipv4" | "ipv6" | "ipv4addr" | "ipv6addr" | "ipsrc" | "ipdst"
        | "dstip" | "cidr" | "iprange" => Kind::Ip,
        "command" => Kind::Command,
        "text" => Kind::Text,
        "hash" | "filehash" => Kind::Hash,
        other => {
            let algorithm = other.trim_start_matches("filehash").trim_end_matches("hash");
            let size = algorithm.strip_prefix("sha").or(algorithm.strip_prefix("md"))?;
            size.parse::<u32>().ok().map(|_| Kind::Hash)?
        }
    })
}

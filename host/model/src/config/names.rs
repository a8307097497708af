//! The forms of names, variables, hosts, hashes and counts.

use std::net::IpAddr;

use http::Uri;
use http::uri::Authority;

use super::{ConfigError, Source};

/// Names go into URLs, records and tool names, which many clients cap at this length.
const NAME_BYTES: usize = 64;

fn is_name(name: &str, punctuation: &str) -> bool {
    name.len() <= NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || punctuation.contains(character))
}

pub(crate) fn is_plain_name(name: &str) -> bool {
    is_name(name, "-_.")
}

/// Refuses a name with which `<upstream>__<tool>` would not split at its first `__`, saying why.
pub fn check_upstream_name(name: &str) -> Result<(), String> {
    if is_name(name, "-_") && !name.contains("__") && !name.ends_with('_') {
        return Ok(());
    }
    Err(format!(
        "`{name}` cannot name an upstream, whose tools are called <upstream>__<tool>; use up to {NAME_BYTES} \
         ASCII letters, digits, `-` and single `_`, with a letter or digit first and no `_` last"
    ))
}

/// For the name of `what`: an agent or a plugin.
pub(super) fn check_name(source: &Source, at: &str, what: &str, name: &str) -> Result<(), ConfigError> {
    if is_plain_name(name) {
        return Ok(());
    }
    Err(source.error(at, format!("`{name}` cannot name {what}")).with_help(format!(
        "use up to {NAME_BYTES} ASCII letters, digits, `-`, `_` and `.`, a letter or digit first"
    )))
}

/// The value is not repeated, because the usual mistake is to write the key itself there.
pub(super) fn check_variable(source: &Source, at: &str, variable: Option<&str>) -> Result<(), ConfigError> {
    if variable.is_none_or(|variable| is_name(variable.trim_start_matches('_'), "_")) {
        return Ok(());
    }
    Err(source
        .error(at, "this is not the name of an environment variable")
        .with_help("write only the name, such as \"AGENT_KEY\": no `$`, and not the key itself"))
}

/// For the setting `key` of the table at `table`, which takes a number from 1 to `most`.
pub(super) fn check_count(
    source: &Source,
    table: &str,
    key: &str,
    value: u64,
    most: u64,
) -> Result<(), ConfigError> {
    if (1..=most).contains(&value) {
        return Ok(());
    }
    Err(source
        .error(&format!("{table}/{key}"), format!("`{key}` cannot be {value}"))
        .with_help(format!("write a number from 1 to {most}")))
}

/// Checks a SHA-256 and puts it in lower case.
pub(super) fn settle_sha256(source: &Source, at: &str, hash: &mut Option<String>) -> Result<(), ConfigError> {
    let Some(hash) = hash else { return Ok(()) };
    hex::decode_to_slice(&hash, &mut [0; 32]).map_err(|_| {
        source.error(at, "this is not a SHA-256").with_help("write the 64 hex digits that `sha256sum` prints")
    })?;
    hash.make_ascii_lowercase();
    Ok(())
}

/// A host and perhaps a port. `Authority` also accepts a user, a `*`, and a bad port, which it reads as none.
pub(super) fn is_plain_authority(authority: &Authority) -> bool {
    !authority.host().is_empty()
        && !authority.as_str().contains(['*', '@'])
        && (authority.port().is_some() || authority.as_str() == authority.host())
}

/// Whether a token or a secret may be sent to `url`: it is `https`, or `http` on a loopback address.
pub fn is_secure_url(url: &str) -> bool {
    let Ok(url) = url.parse::<Uri>() else { return false };
    let Some(host) = url.authority().filter(|it| is_plain_authority(it)).map(Authority::host) else {
        return false;
    };
    let is_loopback = host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback());
    url.scheme_str() == Some("https") || (url.scheme_str() == Some("http") && is_loopback)
}

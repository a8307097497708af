//! The usual fix for each way in which a server cannot be reached.

use std::env;

/// A phrase of the system's or the TLS library's error, and what to do about it. The first that fits is given.
const NETWORK: [(&[&str], &str); 7] = [
    (
        &["unknownissuer", "causedasendentity"],
        "TLS does not trust it; name its authority's PEM file in `ca_file`",
    ),
    (&["certificate"], "TLS refuses it; check the name and the dates on its certificate, and `ca_file`"),
    (&["corrupt message", "handshake"], "TLS failed; check whether the URL should start with http://"),
    (&["proxy"], "check HTTPS_PROXY and HTTP_PROXY, or add the host to NO_PROXY"),
    (&["refused (os error"], "start it, or check the URL's host and port"),
    (&["lookup", "resolve"], "check the spelling of the host, and this machine's DNS"),
    (
        &["timed out", "did not answer", "did not list", "deadline", "unreachable"],
        "check that no firewall is in the way",
    ),
];

/// The fix for a failure of the network with this `cause`, if it is a known one.
pub(super) fn for_network(cause: &str) -> Option<String> {
    let cause = cause.to_lowercase();
    let (_, fix) = NETWORK.iter().find(|(phrases, _)| phrases.iter().any(|phrase| cause.contains(phrase)))?;
    let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
    let proxy = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"].into_iter().find(is_set);
    let remark = proxy.filter(|_| !cause.contains("proxy")).map(|name| format!(" ({name} is set)"));
    Some(format!("{fix}{}", remark.unwrap_or_default()))
}

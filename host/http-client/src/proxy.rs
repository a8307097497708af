//! Finds the proxy that the environment names for a URL, and words its failures.

use std::fmt::{Display, Write};
use std::net::IpAddr;

use http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, StatusCode, Uri};
use hyper_util::client::proxy::matcher::Matcher;

use crate::error::RequestError;

/// An HTTP proxy, as the way to one server.
pub(crate) struct Proxy {
    /// Without a user or password.
    pub(crate) uri: Uri,
    /// The value of `Proxy-Authorization`.
    pub(crate) authorization: Option<HeaderValue>,
    /// The variable that names it.
    variable: &'static str,
    /// What ends each of its errors.
    advice: &'static str,
}

impl Proxy {
    /// The proxy for `server`, given the value of each variable. One that is named and unusable is an error, because
    /// a direct connection may be just what it is there to prevent.
    pub(crate) fn find(
        server: &Uri,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, RequestError> {
        let first_set = |names: &[&'static str]| {
            let value = |name: &str| environment(name).filter(|value| !value.trim().is_empty());
            names.iter().find_map(|&name| Some((name, value(name)?)))
        };
        let names = match server.scheme_str() {
            Some("https") => ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
            _ => ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"],
        };
        let Some((variable, url)) = first_set(&names) else { return Ok(None) };
        if first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_exempt(server, &list)) {
            return Ok(None);
        }
        let advice = match is_loopback(server) {
            true => "; to reach a server on this machine directly, add localhost,127.0.0.1,::1 to NO_PROXY",
            false => "",
        };
        let unusable =
            |why: &str| RequestError::Unreachable(format!("the proxy in {variable} {why}{advice}"));
        let (scheme, address) = url.trim().split_once("://").unwrap_or(("http", url.trim()));
        let scheme = scheme.to_ascii_lowercase();
        if scheme != "http" && scheme != "https" {
            let name = if scheme.chars().all(|it| it.is_ascii_alphanumeric()) { &scheme } else { "given" };
            return Err(unusable(&format!("has the unsupported scheme {name}, not http or https")));
        }
        let matcher = Matcher::builder().all(format!("{scheme}://{}", with_encoded_user(address))).build();
        let found = matcher.intercept(server).filter(|found| has_valid_port(found.uri()));
        let found = found.ok_or_else(|| unusable("is not a URL such as http://proxy.example.com:3128"))?;
        Ok(Some(Self {
            uri: found.uri().clone(),
            authorization: found.basic_auth().cloned(),
            variable,
            advice,
        }))
    }

    /// The error for a request that got no further than the proxy, which `did` this.
    pub(crate) fn failure(&self, did: impl Display) -> RequestError {
        RequestError::Unreachable(format!("{self} {did}{}", self.advice))
    }

    /// The error for the proxy's own answer with `status`.
    pub(crate) fn refusal(&self, status: StatusCode) -> RequestError {
        let why = match (status.as_u16(), &self.authorization) {
            (401 | 407, Some(_)) => ": it does not accept the user and password",
            (401 | 407, None) => ": it wants a user and password in its URL",
            _ => "",
        };
        self.failure(format_args!("answered with HTTP status {status}{why}"))
    }

    /// Fails if the response to a forwarded request looks like the proxy's own. Only a 407 is sure to be.
    pub(crate) fn check_response(&self, status: StatusCode, headers: &HeaderMap) -> Result<(), RequestError> {
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (kind, challenge) = (text(CONTENT_TYPE), text(WWW_AUTHENTICATE));
        let is_suspect = match status.as_u16() {
            407 => return Err(self.refusal(status)),
            // Tinyproxy gives these two for a wrong password and for a server that is down.
            401 => kind.contains("html") && challenge.starts_with("Basic"),
            500 => kind.contains("html"),
            403 | 502..=504 => {
                !kind.contains("json") && challenge.is_empty() && !headers.contains_key(RETRY_AFTER)
            }
            _ => false,
        };
        match is_suspect {
            true => Err(RequestError::Proxied { status, proxy: format!("{self}{}", self.advice) }),
            false => Ok(()),
        }
    }
}

impl Display for Proxy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let address = self.uri.authority().map_or("", |authority| authority.as_str());
        write!(formatter, "the proxy {address} ({})", self.variable)
    }
}

/// Whether `list`, the value of `NO_PROXY`, covers `server`. The matcher knows names and networks; this adds the
/// spellings that other programs take.
fn is_exempt(server: &Uri, list: &str) -> bool {
    let port = server.port_u16().unwrap_or(if server.scheme_str() == Some("https") { 443 } else { 80 });
    let port = format!(":{port}");
    let mut hosts = Vec::new();
    for entry in list.split([',', ' ']) {
        if entry == "*" {
            return true;
        }
        let host = entry.strip_suffix(&port).filter(|_| entry.parse::<IpAddr>().is_err()).unwrap_or(entry);
        hosts.push(host.trim_start_matches("*.").trim_matches(['[', ']']));
    }
    Matcher::builder().all("http://proxy").no(hosts.join(",")).build().intercept(server).is_none()
}

/// People paste passwords with `@`, `/` or `#` as they are, and a part of one would be shown as the host.
fn with_encoded_user(address: &str) -> String {
    let Some((user, host)) = address.rsplit_once('@') else { return address.to_owned() };
    let mut encoded = String::new();
    for byte in user.bytes() {
        match byte {
            b'%' | b':' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => encoded.push(byte.into()),
            _ => _ = write!(encoded, "%{byte:02X}"),
        }
    }
    format!("{encoded}@{host}")
}

/// `Uri` reads a port that is no number as none.
fn has_valid_port(uri: &Uri) -> bool {
    uri.authority()
        .is_some_and(|it| !it.host().is_empty() && (it.port().is_some() || it.as_str() == it.host()))
}

fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(server: &str, variables: &[(&str, &str)]) -> Result<Option<Proxy>, RequestError> {
        let value = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, it)| it.to_string());
        Proxy::find(&server.parse().unwrap(), value)
    }

    #[test]
    fn the_variable_of_the_scheme_comes_first_and_lower_case_before_upper() {
        let mut variables =
            vec![("https_proxy", "a:1"), ("HTTPS_PROXY", "b:1"), ("all_proxy", "c:1"), ("ALL_PROXY", "d:1")];
        for (index, host) in ["a", "b", "c", "d"].into_iter().enumerate() {
            assert_eq!(find("https://x.example", &variables).unwrap().unwrap().uri.host(), Some(host));
            variables[index].1 = "";
        }
        assert!(find("https://x.example", &[("HTTP_PROXY", "a:1")]).unwrap().is_none());
    }

    #[test]
    fn only_no_proxy_exempts_a_server() {
        for (server, list, is_direct) in [
            ("http://127.0.0.1:9", "", false),
            ("http://127.0.0.1:9", "localhost", false),
            ("http://127.0.0.1:9", "*", true),
            ("http://127.0.0.1:9", "a.example, 127.0.0.0/8", true),
            ("http://127.0.0.1:9", "a.example 127.0.0.1:9", true),
            ("http://127.0.0.1:9", "127.0.0.1:90", false),
            ("http://[::1]:1", "::1", true),
            ("http://[::1]:9", "[::1]:9", true),
            ("https://api.corp.example", "*.corp.example", true),
            ("https://api.corp.example", ".CORP.example:443", true),
            ("https://notcorp.example", "corp.example", false),
        ] {
            let found = find(server, &[("ALL_PROXY", "proxy:1"), ("NO_PROXY", list)]).unwrap();
            assert_eq!(found.is_none(), is_direct, "{server} with {list}");
        }
    }

    #[test]
    fn a_password_is_sent_however_it_is_written_and_never_shown() {
        for url in ["http://ana:p%40s%2Fs@proxy:1/", "HTTP://ana:p@s/s@proxy:1", "ana:p@s/s@proxy:1"] {
            let proxy = find("http://x.example", &[("HTTP_PROXY", url)]).unwrap().unwrap();
            assert_eq!(proxy.authorization.as_ref().unwrap(), "Basic YW5hOnBAcy9z");
            assert_eq!(proxy.to_string(), "the proxy proxy:1 (HTTP_PROXY)");
        }
        for url in ["socks5://ana:secret@proxy:1", "http://ana:secret", "ana:secret://x@proxy", "http://"] {
            let error = find("http://x.example", &[("HTTP_PROXY", url)]).err().unwrap().to_string();
            assert!(error.contains("the proxy in HTTP_PROXY") && !error.contains("secret"), "{error}");
        }
    }
}

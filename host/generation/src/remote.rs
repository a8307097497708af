//! Works out how an HTTP upstream is reached: the one that `wrap` was given, and whether any is sent OAuth tokens.

use std::collections::BTreeMap;

use wardpost_mcp::Transport;
use wardpost_mcp::oauth::OAuthSpec;
use wardpost_model::config::{Config, ConfigError, pointer};
use wardpost_model::printable;
use wardpost_oauth::{ProtectedServer, TokenBroker};

/// The transport of `wrap --name NAME URL`. The configuration's headers and roots are only for the URL that it has.
pub(crate) fn wrapped(
    config: &Config,
    name: &str,
    url: &str,
    given: &BTreeMap<String, String>,
    ca_pem: Option<Vec<u8>>,
) -> Result<Transport, ConfigError> {
    let table = config.upstreams.get(name);
    let same = table.filter(|table| table.url.as_deref() == Some(url));
    if same.is_none() && table.is_some_and(|table| table.oauth.is_some()) {
        let cause = format!("upstream `{name}` has an `oauth` table, but not the URL that `wrap` was given");
        return Err(config
            .source
            .error(&pointer(&["upstreams", name]), cause)
            .with_help("give it that `url`"));
    }
    let mut headers = same.map(|table| table.headers.clone()).unwrap_or_default();
    headers.retain(|name, _| !given.keys().any(|other| other.eq_ignore_ascii_case(name)));
    headers.extend(given.clone());
    Ok(Transport::Http {
        url: url.into(),
        kind: same.and_then(|table| table.transport),
        headers,
        ca_pem: ca_pem.filter(|_| same.is_some()),
    })
}

/// Where the tokens for the upstream `name` come from. None if it must be sent none.
pub(crate) fn oauth(
    config: &Config,
    name: &str,
    transport: &Transport,
    tokens: &TokenBroker,
    warnings: &mut Vec<String>,
) -> Option<OAuthSpec> {
    let Transport::Http { url, headers, ca_pem, .. } = transport else { return None };
    // Under `wrap`, the URL may be that of a table with another name, or of none.
    let mut tables = config.upstreams.get_key_value(name).into_iter().chain(&config.upstreams);
    let Some((owner, table)) = tables.find(|(_, table)| table.url.as_ref() == Some(url)) else {
        return ProtectedServer::at(url, headers).ok().map(|server| tokens.spec(name, server));
    };
    let server = ProtectedServer::configured(config, owner, headers, ca_pem.clone());
    if let Some(oauth) = &table.oauth {
        let unset = oauth.client_secret_env.as_ref().filter(|variable| std::env::var_os(variable).is_none());
        let fault = server.as_ref().err().map(ToString::to_string);
        if let Some(fault) = fault.or(unset.map(|variable| format!("the variable {variable} is not set"))) {
            let at = config.source.location(&pointer(&["upstreams", owner, "oauth"]));
            warnings.push(printable(&format!("{at}: upstream `{owner}` cannot use OAuth: {fault}")));
        }
    }
    server.ok().map(|server| tokens.spec(name, server))
}

//! The arguments of `wrap` for a server that is reached over HTTP.

use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};
use wardpost_model::credentials::OPENING;

/// Whether `word` is meant as a URL, and not as a program.
pub(crate) fn is_url(word: &str) -> bool {
    word.split_once("://")
        .is_some_and(|(scheme, _)| ["http", "https"].iter().any(|it| scheme.eq_ignore_ascii_case(it)))
}

/// Splits a `--header`. No error repeats a value, which may be a key.
pub(crate) fn split_header(header: &str) -> Result<(&str, &str), String> {
    let parts = header.split_once(':').map(|(name, value)| (name.trim(), value.trim()));
    parts
        .filter(|(name, _)| HeaderName::try_from(*name).is_ok())
        .ok_or_else(|| "write --header 'NAME: VALUE'".into())
}

/// The headers to send, with each `${VARIABLE}` filled in, so that no key needs to be in a process list.
pub(crate) fn headers(given: &[String]) -> Result<BTreeMap<String, String>, String> {
    let header = |header: &String| {
        let (name, mut rest) = split_header(header)?;
        let mut value = String::new();
        while let Some((before, after)) = rest.split_once("${")
            && let Some((variable, after)) = after.split_once('}')
        {
            let placeholder = format!("${{{variable}}}");
            let unset = |_| format!("--header {name} names a variable that is not set: {variable}");
            let filled = if placeholder.starts_with(OPENING) {
                placeholder
            } else {
                std::env::var(variable).map_err(unset)?
            };
            value.extend([before, &filled]);
            rest = after;
        }
        value += rest;
        HeaderValue::try_from(&value)
            .map_err(|_| format!("the value of --header {name} is not one line of text"))?;
        Ok((name.to_owned(), value))
    };
    given.iter().map(header).collect()
}

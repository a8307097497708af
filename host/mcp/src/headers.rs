//! The HTTP headers that mirror a request's body.

use std::borrow::Cow;
use std::sync::Arc;

use ::http::{HeaderMap, HeaderName, HeaderValue};
use base64::prelude::{BASE64_STANDARD, Engine};
use wardpost_model::json::{Kind, Node};

use crate::catalog::Tool;
use crate::message::Message;
use crate::protocol::{PARAMETER_PREFIX, meta};

/// The header that names a legacy session.
pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
/// The header that names the protocol version.
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

/// Adds the headers that every modern request has.
pub(crate) fn mirror_request(request: &Message, headers: &mut HeaderMap) {
    if let Some(version) = request.meta(meta::VERSION).and_then(Node::as_str) {
        headers.insert(VERSION, encode(&version));
        headers.insert(METHOD, encode(&request.method()));
        headers.extend(name_of(request).map(|name| (NAME, encode(&name))));
    }
}

/// Adds the headers that `tool` asks for, from the arguments as they will be sent.
pub fn mirror_arguments(tool: &Tool, call: &Message, headers: &mut HeaderMap) {
    for (header, path) in &tool.mirrored {
        headers.extend(argument(call, path).map(|value| (header.clone(), encode(&header_text(value)))));
    }
}

/// Whether a client mirrored any argument.
pub fn has_arguments(headers: &HeaderMap) -> bool {
    headers.keys().any(|name| name.as_str().starts_with(PARAMETER_PREFIX))
}

/// Checks that the standard headers agree with the body. Only a modern request must have them.
pub fn check_request(request: &Message, headers: &HeaderMap) -> Result<(), String> {
    let version = request.meta(meta::VERSION).and_then(Node::as_str);
    let required = version.is_some();
    for (header, expected) in [(VERSION, version), (METHOD, Some(request.method())), (NAME, name_of(request))]
    {
        // Only the tasks extension asks for a name on `tasks/*`, so there it may be absent.
        let required = required && !(header == NAME && request.method().starts_with("tasks/"));
        if let Some(expected) = expected
            && (required || headers.contains_key(&header))
        {
            check(headers, &header, |value| value == expected)?;
        }
    }
    Ok(())
}

/// Checks that the headers which `tool` asks for agree with the arguments.
pub fn check_arguments(tool: &Tool, call: &Message, headers: &HeaderMap) -> Result<(), String> {
    tool.mirrored.iter().try_for_each(|(header, path)| match argument(call, path) {
        None if !headers.contains_key(header) => Ok(()),
        None => Err(format!("the {header} header has no counterpart in the body")),
        Some(number) if number.kind() == Kind::Number => {
            check(headers, header, |value| value.parse::<f64>().ok() == number.raw().parse().ok())
        }
        Some(other) => check(headers, header, |value| value == header_text(other)),
    })
}

fn check(headers: &HeaderMap, header: &HeaderName, agrees: impl Fn(&str) -> bool) -> Result<(), String> {
    if !headers.contains_key(header) {
        return Err(format!("the {header} header is missing"));
    }
    let all_agree =
        headers.get_all(header).iter().all(|value| decode(value).is_some_and(|value| agrees(&value)));
    if all_agree { Ok(()) } else { Err(format!("the {header} header does not match the body")) }
}

fn name_of(request: &Message) -> Option<Cow<'_, str>> {
    let key = match &*request.method() {
        "tools/call" | "prompts/get" => "name",
        "resources/read" => "uri",
        "tasks/get" | "tasks/update" | "tasks/cancel" => "taskId",
        _ => return None,
    };
    request.text(&["params", key])
}

fn argument<'a>(call: &'a Message, path: &[Arc<str>]) -> Option<Node<'a>> {
    let value = path.iter().try_fold(call.at(&["params", "arguments"])?, |node, key| node.get(key))?;
    matches!(value.kind(), Kind::String | Kind::Number | Kind::Bool).then_some(value)
}

fn header_text(value: Node<'_>) -> Cow<'_, str> {
    value.as_str().unwrap_or(Cow::Borrowed(value.raw()))
}

fn encoded_part(text: &str) -> Option<&str> {
    text.strip_prefix("=?base64?")?.strip_suffix("?=")
}

fn encode(text: &str) -> HeaderValue {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim_ascii() == text
        && encoded_part(text).is_none();
    let value = if is_plain {
        HeaderValue::from_str(text)
    } else {
        HeaderValue::try_from(format!("=?base64?{}?=", BASE64_STANDARD.encode(text)))
    };
    value.unwrap_or(HeaderValue::from_static(""))
}

fn decode(value: &HeaderValue) -> Option<Cow<'_, str>> {
    let text = value.to_str().ok()?;
    match encoded_part(text) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Cow::Owned),
        None => Some(Cow::Borrowed(text)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_stays_one_header_value() {
        for text in ["plain", "", " padded ", "a\r\nHost: b", "世界", "=?base64?literal?="] {
            let value = encode(text);
            assert_eq!(decode(&value).as_deref(), Some(text));
            assert_eq!(value == text, matches!(text, "plain" | ""), "{text:?}");
        }
    }
}

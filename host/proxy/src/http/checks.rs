//! What a POST's headers and `_meta` must say before its message is looked at.

use http::{HeaderMap, StatusCode};
use serde_json::json;
use wardpost_mcp::headers::{VERSION, check_request};
use wardpost_mcp::protocol::{LEGACY_VERSIONS, MODERN_VERSION, code, meta};
use wardpost_mcp::{Message, Role};
use wardpost_model::json::{Kind, Node};

use crate::error::ProxyError;

/// A session keeps its `initialize`, and an agent may have a thousand sessions. This leaves room for a client's icons.
const INITIALIZE_BYTES: usize = 256 << 10;

/// `chooses_version` is false where an upstream will see the client's version and can refuse it itself.
pub(crate) fn check(message: &Message, headers: &HeaderMap, chooses_version: bool) -> Result<(), ProxyError> {
    if message.role() != Role::Request {
        return Ok(());
    }
    if message.method() == "initialize" && message.json().as_str().len() > INITIALIZE_BYTES {
        let reason = format!("an initialize may be at most {INITIALIZE_BYTES} bytes");
        return Err(ProxyError::bad_request(code::INVALID_REQUEST, reason));
    }
    let version = headers.get(VERSION).map(|version| version.to_str().unwrap_or_default());
    if message.is_modern() || (version == Some(MODERN_VERSION) && message.method() != "initialize") {
        for (key, kind) in [(meta::VERSION, Kind::String), (meta::CAPABILITIES, Kind::Object)] {
            if message.meta(key).map(Node::kind) != Some(kind) {
                return Err(ProxyError::bad_request(
                    code::INVALID_PARAMS,
                    format!("params._meta lacks {key}"),
                ));
            }
        }
    }
    check_request(message, headers)
        .map_err(|mismatch| ProxyError::bad_request(code::HEADER_MISMATCH, mismatch))?;

    let is_known = |version| {
        if message.is_modern() { version == MODERN_VERSION } else { LEGACY_VERSIONS.contains(&version) }
    };
    match version {
        Some(version) if chooses_version && !is_known(version) && message.method() != "initialize" => {
            let supported: Vec<_> = [MODERN_VERSION].into_iter().chain(LEGACY_VERSIONS).collect();
            Err(ProxyError::Invalid {
                code: code::UNSUPPORTED_VERSION,
                reason: "unsupported protocol version".into(),
                data: Some(json!({"supported": supported, "requested": version})),
                status: Some(StatusCode::BAD_REQUEST),
            })
        }
        _ => Ok(()),
    }
}

//! Keeps results out of shared caches, which would hand them to others past the grants, the guards and the log.

use wardpost_mcp::Message;
use wardpost_model::json::{JsonError, Kind};

/// The methods whose results must say how they may be cached, from 2026-07-28.
const CACHEABLE: [&str; 6] = [
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
];

/// `response` with `cacheScope: "private"` if it could be cached at all, whatever the method and era.
pub(crate) fn private(request: &Message, response: &Message) -> Result<Message, JsonError> {
    let Some(result) = response.at(&["result"]).filter(|result| result.kind() == Kind::Object) else {
        return Ok(response.clone());
    };
    let needs_marking = match result.get("cacheScope") {
        Some(scope) => scope.raw() != r#""private""#,
        None if result.get("ttlMs").is_some() => true,
        None => {
            CACHEABLE.contains(&&*request.method())
                && request.is_modern()
                && response.text(&["result", "resultType"]).is_none_or(|kind| kind == "complete")
        }
    };
    if needs_marking { mark_private(response) } else { Ok(response.clone()) }
}

/// `response` with `cacheScope: "private"`.
pub(crate) fn mark_private(response: &Message) -> Result<Message, JsonError> {
    response.edited(|edit, root| {
        if let Some(result) = root.get("result") {
            edit.set(result, "cacheScope", r#""private""#);
        }
    })
}

//! Translates a request on `/mcp` into the upstream's names and protocol version, and what comes back into the client's.

use serde_json::json;
use wardpost_mcp::protocol::{Era, MODERN_VERSION, code, meta, own_meta};
use wardpost_mcp::{Message, Tool};
use wardpost_model::json::{Json, JsonError, Kind, Node, quote};

use crate::error::ProxyError;
use crate::reply::ClientBound;

/// `call` under the upstream's `name` for the tool and in its era, and as a task if the tool requires that.
pub(crate) fn call(call: &Message, name: &str, tool: &Tool, era: Era) -> Result<Message, JsonError> {
    let call = request(call, &["name"], name, era)?;
    if !tool.requires_task || era == Era::Modern {
        return Ok(call);
    }
    call.edited(|edit, root| {
        if let Some(params) = root.get("params") {
            edit.set(params, "task", "{}");
        }
    })
}

/// `request` in the upstream's era, with the upstream's `own` name or URI at `path` in its params. Nothing is declared
/// that `/mcp` could not carry back: the client's tasks, or questions from one era to the other.
pub(crate) fn request(request: &Message, path: &[&str], own: &str, era: Era) -> Result<Message, JsonError> {
    let request = request.removing(&["params"], |key| key == "task")?;
    let was_modern = request.is_modern();
    request.edited(|edit, root| {
        let Some(params) = root.get("params") else { return };
        if let Some(offered) = params.at(path) {
            edit.replace(offered, quote(own));
        }
        match (params.get("_meta").filter(|meta| meta.kind() == Kind::Object), era) {
            (None, Era::Legacy) => {}
            (Some(own), Era::Legacy) => {
                edit.retain(own, |key| !was_modern || !key.starts_with(meta::PREFIX));
            }
            (None, Era::Modern) => {
                edit.set(params, "_meta", &own_meta().to_string());
            }
            (Some(own), Era::Modern) if was_modern => {
                if let Some(capabilities) =
                    own.get(meta::CAPABILITIES).filter(|all| all.get("extensions").is_some())
                {
                    edit.retain(capabilities, |key| key != "extensions");
                }
            }
            (Some(own), Era::Modern) => {
                edit.set(own, meta::VERSION, &quote(MODERN_VERSION)).set(own, meta::CAPABILITIES, "{}");
            }
        }
    })
}

/// The upstream's `response` in the protocol version of the client's `request`, which is the other one.
pub(crate) fn response(
    request: &Message,
    upstream: &str,
    response: &ClientBound,
) -> Result<ClientBound, ProxyError> {
    if request.is_modern() {
        let complete = |response: &Message| {
            response.edited(|edit, root| {
                if let Some(result) = root.get("result") {
                    edit.set(result, "resultType", r#""complete""#);
                    if request.method() == "resources/read" && result.get("ttlMs").is_none() {
                        edit.set(result, "ttlMs", "0");
                    }
                }
                if let Some(old) = root.at(&["error", "code"])
                    && response.error_code() == Some(code::RESOURCE_NOT_FOUND)
                {
                    edit.replace(old, code::INVALID_PARAMS.to_string());
                }
            })
        };
        return response.edited(complete).map_err(ProxyError::by(upstream));
    }
    if response.message().text(&["result", "resultType"]).is_none_or(|kind| kind == "complete") {
        return Ok(response.clone());
    }
    let sentence =
        format!("Upstream `{upstream}` needs input that only a client of MCP {MODERN_VERSION} can give.");
    if request.method() != "tools/call" {
        return Err(ProxyError::invalid(code::INTERNAL_ERROR, sentence));
    }
    Ok(ClientBound::result_for(
        request,
        json!({"content": [{"type": "text", "text": sentence}], "isError": true}),
    ))
}

/// A tool's definition without what does not hold on `/mcp` for a client of `era`: that it takes tasks, and an
/// `outputSchema` for which an older client would refuse the whole list.
pub(crate) fn definition(tool: &Json, era: Era) -> Result<Json, JsonError> {
    let root = tool.root();
    let takes_tasks = root.at(&["execution", "taskSupport"]).is_some_and(|it| it.raw() != r#""forbidden""#);
    let is_too_new = era == Era::Legacy && root.get("outputSchema").is_some_and(|it| !is_legacy_schema(it));
    if !takes_tasks && !is_too_new {
        return Ok(tool.clone());
    }
    let is_dropped = |key: &str| (takes_tasks && key == "execution") || (is_too_new && key == "outputSchema");
    tool.edit().retain(root, |key| !is_dropped(key)).finish()
}

/// Up to 2025-11-25, an output is an object, and the schema of each property is one too.
fn is_legacy_schema(schema: Node<'_>) -> bool {
    let mut properties = schema.get("properties").into_iter().flat_map(Node::members);
    schema.get("type").and_then(Node::as_str).is_some_and(|kind| kind == "object")
        && properties.all(|(_, property)| property.kind() == Kind::Object)
}

/// `response` without `structuredContent` that is no object, which an older client would refuse. If the result has
/// no text, the value becomes its text.
pub(crate) fn without_bare_structure(response: &Message) -> Result<Message, JsonError> {
    let Some(value) = response.at(&["result", "structuredContent"]).filter(|it| it.kind() != Kind::Object)
    else {
        return Ok(response.clone());
    };
    let blocks = || response.at(&["result", "content"]).into_iter().flat_map(Node::items);
    let rest = response.removing(&["result"], |key| key == "structuredContent")?;
    if blocks().any(|block| block.get("text").is_some()) {
        return Ok(rest);
    }
    let text = json!({"type": "text", "text": value.raw()}).to_string();
    let content = blocks().map(Node::raw).chain([text.as_str()]).collect::<Vec<_>>().join(",");
    rest.edited(|edit, root| {
        if let Some(result) = root.get("result") {
            edit.set(result, "content", &format!("[{content}]"));
        }
    })
}

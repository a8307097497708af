//! Translates a call on `/mcp` into the upstream's names and protocol version, and its response back.

use serde_json::json;
use wardpost_mcp::Message;
use wardpost_mcp::protocol::{Era, MODERN_VERSION, meta, own_meta};
use wardpost_model::json::{JsonError, Kind, quote};

use crate::error::ProxyError;

use crate::reply::ClientBound;

/// `call` under the upstream's name for the tool and in its era. Nothing is declared that `/mcp` could not carry
/// back: tasks, or questions from one era to the other.
pub(crate) fn call(call: &Message, tool: &str, era: Era) -> Result<Message, JsonError> {
    let call = call.removing(&["params"], |key| key == "task")?;
    let was_modern = call.is_modern();
    call.edited(|edit, root| {
        let Some(params) = root.get("params") else { return };
        edit.set(params, "name", &quote(tool));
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
    Ok(ClientBound::result_for(
        request,
        json!({"content": [{"type": "text", "text": sentence}], "isError": true}),
    ))
}

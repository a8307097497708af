//! Answers the requests other than calls on `/mcp`, which is one server with the tools of every upstream.

use serde_json::json;
use wardpost_mcp::protocol::{
    Era, LEGACY_VERSION, LEGACY_VERSIONS, MODERN_VERSION, code, implementation, meta,
};

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::tools::list_combined;
use crate::reply::{ClientBound, Reply};
use crate::subscription;

pub(crate) async fn answer(context: &mut RequestContext) -> Result<Reply, ProxyError> {
    let method = context.request.method().into_owned();
    let capabilities = json!({"tools": {"listChanged": true}, "logging": {}});
    let result = match (method.as_str(), context.era()) {
        ("tools/list", _) if context.request.text(&["params", "cursor"]).is_some() => {
            return Err(ProxyError::invalid(
                code::INVALID_PARAMS,
                "/mcp lists all tools at once, and gives no cursors",
            ));
        }
        ("tools/list", _) => return list_combined(context).await,
        ("subscriptions/listen", Era::Modern) => return subscription::combined(context).await,
        ("server/discover", Era::Modern) => json!({
            "supportedVersions": [MODERN_VERSION],
            "capabilities": capabilities,
            "ttlMs": 0,
            "cacheScope": "private",
            "_meta": {meta::SERVER: implementation()},
        }),
        ("initialize", Era::Legacy) => {
            let wanted = context.request.text(&["params", "protocolVersion"]).unwrap_or_default();
            let version =
                LEGACY_VERSIONS.into_iter().find(|known| *known == wanted).unwrap_or(LEGACY_VERSION);
            json!({"protocolVersion": version, "capabilities": capabilities, "serverInfo": implementation()})
        }
        ("ping", Era::Legacy) => json!({}),
        ("logging/setLevel", Era::Legacy) => {
            context.client.set_log_level(&context.required("level")?)?;
            json!({})
        }
        _ => return Err(unknown_method()),
    };
    Ok(ClientBound::result_for(&context.request, result).into())
}

pub(crate) fn unknown_method() -> ProxyError {
    let reason = "/mcp does not know this method; it offers tools, and /mcp/<upstream> everything else";
    ProxyError::invalid(code::METHOD_NOT_FOUND, reason)
}

//! Answers the requests other than calls on `/mcp`, which is one server with all that the upstreams offer.

use serde_json::json;
use wardpost_mcp::ListKind;
use wardpost_mcp::protocol::{
    Era, LEGACY_VERSION, LEGACY_VERSIONS, MODERN_VERSION, code, implementation, meta,
};

use crate::classify::NonCall;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::merged;
use crate::reply::{ClientBound, Reply};
use crate::resources::subscribe;
use crate::{completion, greeting, subscription};

pub(crate) async fn answer(context: &mut RequestContext, request: &NonCall) -> Result<Reply, ProxyError> {
    let method = context.request.method().into_owned();
    if let Some(kind) = ListKind::listed_by(&method) {
        return merged::list(context, kind).await;
    }
    let result = match (method.as_str(), context.era()) {
        ("completion/complete", _) => return completion::complete(context, request).await,
        ("subscriptions/listen", Era::Modern) => return subscription::combined(context, request).await,
        ("server/discover", Era::Modern) => {
            let mut result = greeting::describe(context).await;
            result["supportedVersions"] = [MODERN_VERSION].into_iter().chain(LEGACY_VERSIONS).collect();
            result["ttlMs"] = 0.into();
            result["_meta"] = json!({meta::SERVER: implementation()});
            result
        }
        ("initialize", Era::Legacy) => {
            let mut result = greeting::describe(context).await;
            let wanted = context.request.text(&["params", "protocolVersion"]).unwrap_or_default();
            result["protocolVersion"] =
                LEGACY_VERSIONS.into_iter().find(|known| *known == wanted).unwrap_or(LEGACY_VERSION).into();
            result["serverInfo"] = implementation();
            result
        }
        ("ping", Era::Legacy) => json!({}),
        ("logging/setLevel", Era::Legacy) => {
            context.client.set_log_level(&context.required("level")?)?;
            json!({})
        }
        ("resources/subscribe", Era::Legacy) => {
            subscribe::subscribe(context, request).await.map(|()| json!({}))?
        }
        ("resources/unsubscribe", Era::Legacy) => subscribe::unsubscribe(context).map(|()| json!({}))?,
        _ => {
            let reason = "/mcp does not know this method; for tasks and extensions, use /mcp/<upstream>";
            return Err(ProxyError::invalid(code::METHOD_NOT_FOUND, reason));
        }
    };
    Ok(ClientBound::result_for(&context.request, result).into())
}

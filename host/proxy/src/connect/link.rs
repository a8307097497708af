//! The link at which an account is connected, and the words that go with it.

use http::header::HOST;
use serde_json::{Value, json};
use wardpost_mcp::LoginRequired;
use wardpost_model::json::Json;

use crate::context::RequestContext;

/// The tool that is listed in place of an upstream's own until the caller has connected.
pub(crate) const PLACEHOLDER_TOOL: &str = "connect_account";

/// Where a caller's account at an upstream is connected.
pub(crate) struct Link {
    pub(crate) url: String,
    /// What is wrong, for a model or a person.
    pub(crate) reason: String,
    opener: &'static str,
}

impl Link {
    /// The link to this gateway, at the address by which the client has reached it. None if it came another way.
    pub(crate) fn to_gateway(
        context: &RequestContext,
        upstream: &str,
        needed: &LoginRequired,
    ) -> Option<Self> {
        let (headers, settings) = (context.headers.as_ref()?, &context.generation.config().gateway);
        let is_secure =
            settings.tls_cert.is_some() || headers.get("x-forwarded-proto").is_some_and(|it| it == "https");
        let reached = || {
            Some(format!("http{}://{}", if is_secure { "s" } else { "" }, headers.get(HOST)?.to_str().ok()?))
        };
        let origin = settings.public_url.clone().or_else(reached)?;
        Some(Self {
            url: format!("{origin}{}", needed.path),
            reason: format!("Upstream `{upstream}` {needed}."),
            opener: if needed.command.is_some() {
                "Or an administrator of the gateway can"
            } else {
                "Ask the user to"
            },
        })
    }

    /// The link to a login on the user's own machine.
    pub(crate) fn local(url: String, upstream: &str, needed: &LoginRequired) -> Self {
        Self { url, reason: format!("Upstream `{upstream}` {needed}."), opener: "Or ask the user to" }
    }

    /// No punctuation follows the URL, so that it can be clicked or copied.
    pub(crate) fn text(&self) -> String {
        format!(
            "{} {} open {} in a browser to connect the account, and then try again.",
            self.reason, self.opener, self.url
        )
    }

    /// The definition of the placeholder tool, under `name`.
    pub(crate) fn tool(&self, name: &str) -> Value {
        let description =
            format!("The tools of this server appear once an account is connected. {}", self.text());
        json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": {}}})
    }
}

/// What `/mcp` lists for an upstream to which the caller has yet to connect an account of their own.
pub(crate) fn placeholder_tool(
    context: &RequestContext,
    upstream: &str,
    needed: &LoginRequired,
) -> Option<Json> {
    Link::to_gateway(context, upstream, needed).map(|link| Json::from_value(&link.tool(PLACEHOLDER_TOOL)))
}

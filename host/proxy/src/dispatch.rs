//! Takes a client's message from its arrival to its reply, whichever frontend it came by.

use wardpost_mcp::{Role, UpstreamError};

use crate::call::handle::handle_call;
use crate::call::request::deny_unresolvable;
use crate::classify::ClientMessage;
use crate::client::{Capabilities, Route};
use crate::connect::offer::{call_placeholder, offer_login};
use crate::connect::wait::{Consent, LoginWait, take_consent};
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::hold::ApprovalWait;
use crate::reply::Reply;
use crate::roots::note_roots;
use crate::{caching, combined, relay, server_messages};

/// A worker's proof of lineage is for the gateway alone.
const CHAIN_KEY: &str = "wardpost/chain";

/// The reply to the context's message, unless it wants none.
pub(crate) async fn respond(mut context: RequestContext) -> Option<Reply> {
    let (mut outcome, consent) =
        match take_chain_token(&mut context).and_then(|()| Ok(take_consent(&mut context)?)) {
            Ok(consent) => (dispatch(&mut context).await, consent),
            Err(error) => (Err(error), Consent::NotAsked),
        };
    // The rarer paths here and below are boxed so that the future of a plain tool call stays small.
    if outcome.is_err() {
        outcome = Box::pin(recover(&mut context, outcome, consent)).await;
    }
    let request = &context.request;
    if request.role() != Role::Request {
        return None;
    }
    let private = outcome.and_then(|reply| {
        Ok(Reply {
            response: reply.response.edited(|response| caching::private(request, response))?,
            ..reply
        })
    });
    let reply = private.map_or_else(|error| error.reply_to(request), Some)?;
    // An upstream's reply has a permit already, but not one that Wardpost made, such as a merged list of tools.
    if let Some(quota) = &context.quota {
        quota.permit().attach_to(reply.response.message().json());
    }
    Some(reply)
}

/// Moves a chain token from the message's `_meta` to its caller.
fn take_chain_token(context: &mut RequestContext) -> Result<(), ProxyError> {
    if let Some(token) = context.request.meta(CHAIN_KEY) {
        // One that is no string is an invalid token, and not an absent one.
        context.caller.chain_token = Some(token.as_str().unwrap_or_default().into_owned());
        context.request = context.request.removing(&["params", "_meta"], |key| key == CHAIN_KEY)?;
    }
    Ok(())
}

async fn dispatch(context: &mut RequestContext) -> Result<Reply, ProxyError> {
    // In MCP 2026-07-28 a client's answers come with the request that needed them.
    if let Some(answers) = context.request.at(&["params", "inputResponses"]) {
        answers
            .members()
            .try_for_each(|(_, answer)| note_roots(&context.client, context.policy(), answer))?;
    }
    match (ClientMessage::classify(&context.request), &context.client.route) {
        (ClientMessage::Call(method), _) => match call_placeholder(context).await? {
            Some(reply) => Ok(reply),
            None => handle_call(context, method).await,
        },
        (ClientMessage::Request(request), route) => {
            if request.message().method() == "initialize" {
                let _ = context.client.capabilities.set(Capabilities::of(request.message()));
            }
            match route.clone() {
                Route::Transparent(upstream) => Box::pin(relay::request(context, &upstream, request)).await,
                Route::Combined => Box::pin(combined::answer(context, &request)).await,
            }
        }
        (ClientMessage::Notification(notification), route) => {
            if notification.message().method() == "notifications/cancelled" {
                context.client.cancel(notification.message());
            } else if let Route::Transparent(upstream) = route {
                Box::pin(relay::notification(context, upstream, &notification)).await?;
            }
            Err(ProxyError::Cancelled)
        }
        (ClientMessage::Response(response), _) => {
            let _ = Box::pin(server_messages::answer(&context.client, context.screener(), &response)).await;
            Err(ProxyError::Cancelled)
        }
    }
}

/// Handles the message again where `outcome` is an error that may pass: a missing credential or login, or a hold.
async fn recover(
    context: &mut RequestContext,
    mut outcome: Result<Reply, ProxyError>,
    consent: Consent,
) -> Result<Reply, ProxyError> {
    // Nothing has been sent, and the credential may have been set since the broker last looked.
    if matches!(outcome, Err(ProxyError::Upstream(_, UpstreamError::Credential(_))))
        && context.engine().broker().current().await.is_ok()
    {
        outcome = dispatch(context).await;
    }
    let mut logins = LoginWait::new(consent);
    while logins.for_login(context, &outcome).await {
        outcome = dispatch(context).await;
    }
    let mut wait = ApprovalWait::new(context);
    while let Some(id) = outcome.as_ref().err().and_then(ProxyError::awaits) {
        if !wait.for_answer(context, id).await? {
            break;
        }
        outcome = dispatch(context).await;
    }
    match &outcome {
        Err(ProxyError::Upstream(upstream, UpstreamError::Credential(cause)))
            if context.request.method() == "tools/call" =>
        {
            Err(deny_unresolvable(context, upstream, cause).await)
        }
        Err(ProxyError::Upstream(upstream, failure)) if failure.is_outage() => {
            if let Ok(tenant) = context.upstream(upstream)?.tenant(context.caller.principal.id()) {
                tenant.health().note_outage();
            }
            outcome
        }
        Err(ProxyError::Upstream(upstream, UpstreamError::LoginRequired(needed)))
            if context.request.role() == Role::Request =>
        {
            offer_login(context, upstream, needed, consent == Consent::NotAsked).await
        }
        _ => outcome,
    }
}

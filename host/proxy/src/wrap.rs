//! The frontend on standard input and output: one client, one upstream, and ids that need no mapping.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use wardpost_control::Gateway;
use wardpost_engine::{Caller, Window};
use wardpost_mcp::framing::{Lines, write_lines};
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Role, Transport, UpstreamError};
use wardpost_model::Principal;
use wardpost_quota::Quotas;

use crate::client::{Client, Route};
use crate::context::RequestContext;
use crate::dispatch;
use crate::follow::ServerEvents;
use crate::frontend::Frontend;
use crate::local_login::LocalLogin;
use crate::reply::ClientBound;

/// Lines waiting for a client that is slow to read. Past this, the upstream waits too.
const QUEUED_LINES: usize = 64;

/// More requests at once than any client has reason to make. Refusing the next keeps cancels flowing.
const IN_FLIGHT: usize = 4096;

/// How long requests still get after the input ends: enough for `npx` to start behind a shell pipe.
const LAST_ANSWERS: Duration = Duration::from_secs(10);

/// Why `wrap` could not begin.
#[derive(Debug, thiserror::Error)]
#[error("upstream `{upstream}` {failure}")]
pub struct WrapError {
    upstream: String,
    failure: UpstreamError,
}

/// Stands between standard input and output and `upstream`, as `principal`, until the client closes either.
pub async fn wrap(
    gateway: Gateway,
    principal: Principal,
    upstream: String,
    login: Box<dyn LocalLogin>,
) -> Result<(), WrapError> {
    name_withheld_variables(&gateway, &upstream);
    let client = Client::new(
        Frontend::new(gateway.clone()),
        Caller::from_environment(principal, Window::of_servers()),
        Route::Transparent(upstream.clone()),
        true,
    );
    client.frontend.login.get_or_init(|| login);
    let connection = gateway.generation().upstream(&upstream).map(|server| client.connect_alone(server));
    let opened = match connection {
        Some(Ok(connection)) => connection.open().await,
        Some(Err(failure)) => Err(failure),
        None => Err(UpstreamError::Start("it has no command".into())),
    };
    opened.map_err(|failure| WrapError { upstream, failure })?;

    let (outbox, lines) = mpsc::channel(QUEUED_LINES);
    let mut writing = pin!(write_lines(lines, tokio::io::stdout()));
    let following =
        AbortOnDropHandle::new(tokio::spawn(follow(ServerEvents::new(client.clone()), outbox.clone())));
    let can_write = tokio::select! {
        () = read(&client, outbox) => true,
        _ = &mut writing => false,
    };
    drop(following);
    client.close().await;
    if can_write {
        let _ = timeout(LAST_ANSWERS, writing).await;
    }
    gateway.flush().await;
    Ok(())
}

/// A client's settings give variables to `wrap` that are meant for the server, which may run on without them.
fn name_withheld_variables(gateway: &Gateway, upstream: &str) {
    if let Some(server) = gateway.generation().upstream(upstream)
        && let Transport::Stdio { inherited, .. } = &server.spec().transport
        && let Some(advice) = inherited.advice()
    {
        tracing::info!("upstream {upstream} {advice}");
    }
}

async fn follow(mut events: ServerEvents, outbox: mpsc::Sender<ClientBound>) {
    while outbox.send(events.next().await).await.is_ok() {}
}

async fn read(client: &Arc<Client>, outbox: mpsc::Sender<ClientBound>) {
    let gateway = &client.frontend.gateway;
    let is_awaited = |id: &str| client.state.lock().open_requests.has(id);
    let quotas = Quotas::default();
    let mut lines = Lines::new(tokio::io::stdin());
    let (awaited, subscriptions) = (TaskTracker::new(), TaskTracker::new());
    let (_, mut previous) = oneshot::channel::<()>();
    while let Some(line) = lines.next(|| gateway.generation().config().limits).await {
        let message = match line {
            Ok(message) => message,
            // The server is owed an answer to its request, and the client none to its response.
            Err(refusal) if refusal.is_response && refusal.id.as_ref().is_some_and(|id| is_awaited(id)) => {
                refusal.to_response()
            }
            Err(refusal) => {
                let _ = outbox.send(ClientBound::unreadable(&refusal)).await;
                continue;
            }
        };
        let context = |message| {
            RequestContext::new(
                client.clone(),
                gateway.generation(),
                client.caller(),
                message,
                outbox.clone(),
            )
        };
        // These two may be what an earlier message is waiting for, so they take no turn.
        if message.role() == Role::Response
            || (message.role() == Role::Notification && message.method() == "notifications/cancelled")
        {
            Box::pin(dispatch::respond(context(message))).await;
            continue;
        }
        let quota = quotas.of(client.principal().id(), gateway.generation().config().requests_per_agent);
        let admitted = match awaited.len() + subscriptions.len() < IN_FLIGHT {
            true => quota.permit().try_attach_to(message.json()).map_err(|overload| overload.to_string()),
            false => Err(format!("more than {IN_FLIGHT} requests are in flight")),
        };
        if let Err(reason) = admitted {
            if message.role() == Role::Request {
                let _ =
                    outbox.send(ClientBound::error(message.id(), code::INTERNAL_ERROR, &reason, None)).await;
            } else {
                tracing::warn!("a notification from the client is dropped: {reason}");
            }
            continue;
        }

        let tracker = if message.method() == "subscriptions/listen" { &subscriptions } else { &awaited };
        let (mut context, (turn, next)) = (context(message), oneshot::channel());
        (context.turn, context.quota) = (Some(turn).into(), Some(quota));
        let (before, outbox) = (std::mem::replace(&mut previous, next), outbox.clone());
        tracker.spawn(async move {
            // The server gets messages in the order in which the client sent them.
            let _ = before.await;
            if let Some(reply) = dispatch::respond(context).await {
                let _ = outbox.send(reply.response).await;
            }
        });
    }
    gateway.engine().stop_waiting();
    awaited.close();
    let _ = timeout(LAST_ANSWERS, awaited.wait()).await;
}

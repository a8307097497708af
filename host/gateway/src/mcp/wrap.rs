//! The front door on standard input and output: one client, one upstream, and ids that need no mapping.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use wardpost_mcp::framing::{Lines, write_lines};
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Failure, Message, Role, Transport};

use super::client::{Client, Door, Route};
use super::follow::Follower;
use super::handling::Handling;
use crate::{Claims, Gateway};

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
    failure: Failure,
}

/// Stands between standard input and output and `upstream`, as `agent`, until the client closes either.
pub async fn wrap(gateway: Gateway, agent: String, upstream: String) -> Result<(), WrapError> {
    name_withheld_variables(&gateway, &upstream);
    let door = Door::new(gateway.clone(), Claims::from_environment());
    let client = Client::new(door, agent, Route::Transparent(upstream.clone()), true);
    let connection = gateway.generation().upstream(&upstream).map(|server| client.connect_alone(server));
    let opened = match connection {
        Some(Ok(connection)) => connection.open().await,
        Some(Err(failure)) => Err(failure),
        None => Err(Failure::Start("it has no command".into())),
    };
    opened.map_err(|failure| WrapError { upstream, failure })?;

    let (outbox, lines) = mpsc::channel(QUEUED_LINES);
    let mut writing = pin!(write_lines(lines, tokio::io::stdout()));
    let following =
        AbortOnDropHandle::new(tokio::spawn(follow(Follower::new(client.clone()), outbox.clone())));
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

async fn follow(mut follower: Follower, outbox: mpsc::Sender<Message>) {
    while outbox.send(follower.next().await).await.is_ok() {}
}

async fn read(client: &Arc<Client>, outbox: mpsc::Sender<Message>) {
    let gateway = &client.door.gateway;
    let mut lines = Lines::new(tokio::io::stdin());
    let (awaited, subscriptions) = (TaskTracker::new(), TaskTracker::new());
    let (_, mut previous) = oneshot::channel::<()>();
    while let Some(line) = lines.next(|| gateway.generation().config().limits).await {
        let message = match line {
            Ok(message) => message,
            Err(refusal) => {
                // The server is owed an answer to its request, and the client none to its response.
                match refusal.is_response && refusal.id.as_ref().is_some_and(|id| client.is_asked(id)) {
                    true => drop(
                        client
                            .answer(
                                &client.door.gateway.generation(),
                                &client.door.claims,
                                &refusal.to_response(),
                            )
                            .await,
                    ),
                    false => drop(outbox.send(refusal.to_response()).await),
                }
                continue;
            }
        };
        // These two may be what an earlier message is waiting for, so they take no turn.
        if message.role() == Role::Response {
            let _ = client.answer(&client.door.gateway.generation(), &client.door.claims, &message).await;
            continue;
        }
        if message.role() == Role::Notification && message.method() == "notifications/cancelled" {
            client.cancel(&message);
            continue;
        }
        if awaited.len() + subscriptions.len() >= IN_FLIGHT {
            if message.role() == Role::Request {
                let reason = format!("more than {IN_FLIGHT} requests are in flight");
                let _ = outbox.send(Message::error(message.id(), code::INTERNAL_ERROR, &reason, None)).await;
            }
            continue;
        }

        let tracker = if message.method() == "subscriptions/listen" { &subscriptions } else { &awaited };
        let mut handling = Handling::new(client.clone(), gateway.generation(), message, outbox.clone());
        let (turn, next) = oneshot::channel();
        handling.turn = Some(turn);
        let (before, outbox) = (std::mem::replace(&mut previous, next), outbox.clone());
        tracker.spawn(async move {
            // The server gets messages in the order in which the client sent them.
            let _ = before.await;
            if let Some(reply) = handling.run().await {
                let _ = outbox.send(reply.message).await;
            }
        });
    }
    gateway.stop_waiting();
    awaited.close();
    let _ = timeout(LAST_ANSWERS, awaited.wait()).await;
}

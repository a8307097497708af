//! One tenant's processes or sessions of a server, which Wardpost opens in its own name for the tenant's clients.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::json;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::connection::{Connection, initialized, own_id};
use crate::error::UpstreamError;
use crate::in_flight::RequestOptions;
use crate::inbox::{Owner, tools_changed};
use crate::message::{Message, Role};
use crate::protocol::{Era, LEGACY_VERSION, MODERN_VERSION, implementation, own_meta};
use crate::server::Server;

/// Some legacy servers never answer a method that they do not know. A running server answers well within this.
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// For a server that answers nothing at all: long enough for `npx` or `uvx` to start one on a busy machine.
const START_TIMEOUT: Duration = Duration::from_secs(30);

/// Resubscribing restarts a dead child, so one that keeps dying is started no oftener than this.
const RESUBSCRIBE_PAUSE: Duration = Duration::from_secs(5);

/// One tenant's shared connections to a server, one for each era. Each opens when first used.
pub(crate) struct Instance {
    server: Arc<Server>,
    pub(crate) owner: Owner,
    /// What serves the clients of each era. A server of one era has the same in both.
    for_legacy: OnceLock<Arc<SharedConnection>>,
    for_modern: OnceLock<Arc<SharedConnection>>,
    opening: tokio::sync::Mutex<()>,
}

/// A connection that Wardpost opened in its own name, for any client of one tenant to use.
pub struct SharedConnection {
    /// The connection.
    pub connection: Arc<Connection>,
    /// The era that it speaks.
    pub era: Era,
    /// The server's response to `initialize` or `server/discover`.
    pub handshake_response: Message,
    _subscription: Option<AbortOnDropHandle<()>>,
}

impl Instance {
    pub(crate) fn new(server: Arc<Server>) -> Self {
        let (owner, for_legacy, for_modern, opening) = Default::default();
        Self { server, owner, for_legacy, for_modern, opening }
    }

    /// The shared connection in the `wanted` era, or in the other if the server speaks only that.
    pub(crate) async fn shared(&self, wanted: Era) -> Result<Arc<SharedConnection>, UpstreamError> {
        if let Some(shared) = self.slot(wanted).get() {
            return Ok(shared.clone());
        }
        let limit = self.server.spec.timeout;
        let deadline = if wanted == Era::Modern { limit.saturating_add(PROBE_TIMEOUT) } else { limit };
        timeout(deadline, Box::pin(self.open(wanted))).await.unwrap_or(Err(UpstreamError::TimedOut(limit)))
    }

    fn slot(&self, era: Era) -> &OnceLock<Arc<SharedConnection>> {
        if era == Era::Modern { &self.for_modern } else { &self.for_legacy }
    }

    async fn open(&self, wanted: Era) -> Result<Arc<SharedConnection>, UpstreamError> {
        let _opening = self.opening.lock().await;
        if let Some(shared) = self.slot(wanted).get() {
            return Ok(shared.clone());
        }
        // A server of both eras may keep to the one that a process began in, so each era gets its own.
        let connection = Connection::new(self.server.clone(), true, self.owner.clone());
        let other = if wanted == Era::Modern { Era::Legacy } else { Era::Modern };
        let shared = match (handshake(&connection, wanted).await?, self.slot(other).get()) {
            (Some(shared), _) => shared,
            (None, Some(shared)) => shared.clone(),
            (None, None) => {
                let shared = handshake(&connection, other).await?;
                let shared = shared.ok_or(UpstreamError::Refused("both initialize and server/discover"))?;
                self.slot(other).get_or_init(|| shared).clone()
            }
        };
        Ok(self.slot(wanted).get_or_init(|| shared).clone())
    }
}

/// Opens `connection` in `era`. None if the server does not speak it.
async fn handshake(
    connection: &Arc<Connection>,
    era: Era,
) -> Result<Option<Arc<SharedConnection>>, UpstreamError> {
    let answer = match era {
        Era::Legacy => {
            // No roots: one client's would replace the server's folders for all.
            let capabilities = json!({"sampling": {}, "elicitation": {}});
            let params = json!({"protocolVersion": LEGACY_VERSION, "capabilities": capabilities, "clientInfo": implementation()});
            connection.call("initialize", &params).await
        }
        Era::Modern => probe(connection).await,
    };
    let handshake_response = match answer {
        Ok(handshake_response) if handshake_response.at(&["result"]).is_some() => handshake_response,
        Ok(_) => return Ok(None),
        Err(UpstreamError::Status(status)) if matches!(status.as_u16(), 400 | 404 | 405 | 422) => {
            return Ok(None);
        }
        Err(UpstreamError::TimedOut(_) | UpstreamError::Exited(_) | UpstreamError::InvalidResponse(_))
            if era == Era::Modern =>
        {
            return Ok(None);
        }
        Err(failure) => return Err(failure),
    };
    let mut subscription = None;
    if era == Era::Legacy {
        connection.send(&initialized()).await?;
    } else {
        let mut versions =
            handshake_response.at(&["result", "supportedVersions"]).into_iter().flat_map(|list| list.items());
        if !versions.any(|version| version.as_str().as_deref() == Some(MODERN_VERSION)) {
            return Ok(None);
        }
        if handshake_response
            .at(&["result", "capabilities", "tools", "listChanged"])
            .is_some_and(|flag| flag.raw() == "true")
        {
            subscription = Some(AbortOnDropHandle::new(tokio::spawn(watch_tools(connection.clone()))));
        }
    }
    Ok(Some(Arc::new(SharedConnection {
        connection: connection.clone(),
        era,
        handshake_response,
        _subscription: subscription,
    })))
}

/// Asks `server/discover`. The era is settled for good, so silence counts only from a server that has started,
/// which it shows by any answer to a later `ping`.
async fn probe(connection: &Arc<Connection>) -> Result<Message, UpstreamError> {
    let ignored = async {
        sleep(PROBE_TIMEOUT).await;
        let _ = timeout(START_TIMEOUT, connection.call("ping", &json!({}))).await;
        sleep(PROBE_TIMEOUT).await;
    };
    let params = json!({"_meta": own_meta()});
    tokio::select! {
        answer = connection.call("server/discover", &params) => answer,
        () = ignored => Err(UpstreamError::TimedOut(PROBE_TIMEOUT)),
    }
}

/// Subscribes to changes of the tool list, which a modern server reports only on request.
async fn watch_tools(connection: Arc<Connection>) {
    let params = json!({"_meta": own_meta(), "notifications": {"toolsListChanged": true}});
    loop {
        let request = Message::request(&own_id(), "subscriptions/listen", &params);
        if let Ok(mut exchange) = connection.request(request, RequestOptions::default()).await {
            while let Ok(message) = exchange.next().await {
                match message.role() {
                    Role::Response if message.error_code().is_some() => return,
                    Role::Response => break,
                    _ if message.method() == "notifications/tools/list_changed" => {
                        connection.hub.send(tools_changed());
                    }
                    _ => {}
                }
            }
        }
        sleep(RESUBSCRIBE_PAUSE).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::{Transport, UpstreamSpec};

    /// The era found for a server that answers the requests with these ids once it has read this many more lines.
    async fn era_found(turns: &[(usize, u64)]) -> Era {
        let result = json!({"supportedVersions": [MODERN_VERSION]});
        let turn = |&(lines, id): &(usize, u64)| {
            let answer = json!({"jsonrpc": "2.0", "id": id, "result": result});
            format!("{}echo '{answer}'; ", "read -r _; ".repeat(lines))
        };
        let script = turns.iter().map(turn).collect::<String>() + "cat >/dev/null";
        let command = vec!["/bin/sh".into(), "-c".into(), script];
        let transport = Transport::Stdio {
            command,
            env: Default::default(),
            inherited: Default::default(),
            folder: None,
        };
        let spec = UpstreamSpec {
            name: "up".into(),
            transport,
            is_shared: false,
            timeout: START_TIMEOUT,
            limits: Default::default(),
            oauth: None,
        };
        let credentials = tokio::sync::watch::Sender::default().subscribe();
        let server = Server { spec, http: None, credentials, last_listed: Default::default() };
        Instance::new(server.into()).shared(Era::Modern).await.unwrap().era
    }

    #[tokio::test]
    async fn a_server_that_starts_late_keeps_its_era() {
        assert_eq!(era_found(&[(2, 1)]).await, Era::Modern);
    }

    #[tokio::test]
    async fn a_server_that_answers_a_ping_and_not_the_probe_is_initialized() {
        // The probe and the ping; then the probe's cancel and `initialize`.
        assert_eq!(era_found(&[(2, 2), (2, 3)]).await, Era::Legacy);
    }
}

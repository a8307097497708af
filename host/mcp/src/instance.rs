//! One tenant's processes or sessions of a server, which Wardpost opens in its own name for the tenant's clients.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::catalog::Definitions;
use crate::connection::{Connection, initialized};
use crate::error::UpstreamError;
use crate::inbox::Owner;
use crate::list_kind::ListKind;
use crate::message::Message;
use crate::protocol::{Era, LEGACY_VERSION, MODERN_VERSION, implementation, own_meta};
use crate::server::Server;
use crate::subscriptions::{Subscriptions, Watch};

/// Some legacy servers never answer a method that they do not know. A running server answers well within this.
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// For a server that answers nothing at all: long enough for `npx` or `uvx` to start one on a busy machine.
const START_TIMEOUT: Duration = Duration::from_secs(30);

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
    subscriptions: Arc<Subscriptions>,
}

impl SharedConnection {
    /// Asks for every page of a list.
    pub async fn list(&self, kind: ListKind) -> Result<Definitions, UpstreamError> {
        self.connection.list(kind, self.era, kind.is_declared_in(&self.handshake_response)).await
    }

    /// Subscribes to `uris`, and returns a watch for each that the server accepts.
    pub async fn watch(&self, uris: &[String]) -> Result<Vec<Watch>, UpstreamError> {
        self.subscriptions.watch(uris).await
    }

    /// A watch for a client whose own `resources/subscribe` is about to be sent.
    pub async fn count_watcher(&self, uri: &str) -> Watch {
        self.subscriptions.count(uri).await
    }

    /// Whether `watch` was made on this connection.
    pub fn serves(&self, watch: &Watch) -> bool {
        watch.is_on(&self.subscriptions)
    }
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
        timeout(deadline, self.open(wanted).boxed()).await.unwrap_or(Err(UpstreamError::TimedOut(limit)))
    }

    /// A shared connection that is open already, in either era.
    pub(crate) fn opened(&self) -> Option<Arc<SharedConnection>> {
        self.for_legacy.get().or(self.for_modern.get()).cloned()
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
        let (first, refusal) = match handshake(&connection, wanted).await {
            Err(failure @ UpstreamError::Unreachable(_)) => return Err(failure),
            // An older server may turn `server/discover` away in any way, even with 401 or 403.
            Err(failure) if wanted == Era::Modern => (None, failure),
            outcome => (outcome?, UpstreamError::Refused("both initialize and server/discover")),
        };
        let shared = match (first, self.slot(other).get()) {
            (Some(shared), _) => shared,
            (None, Some(shared)) => shared.clone(),
            (None, None) => {
                let shared = handshake(&connection, other).await?.ok_or(refusal)?;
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
    if era == Era::Legacy {
        connection.send(&initialized()).await?;
    } else {
        let mut versions =
            handshake_response.at(&["result", "supportedVersions"]).into_iter().flat_map(|list| list.items());
        if !versions.any(|version| version.as_str().as_deref() == Some(MODERN_VERSION)) {
            return Ok(None);
        }
    }
    let subscriptions = Subscriptions::start(connection.clone(), era, &handshake_response).await;
    Ok(Some(Arc::new(SharedConnection {
        connection: connection.clone(),
        era,
        handshake_response,
        subscriptions,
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
            expansion: Default::default(),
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

//! What clients have set in a session that began with `initialize`, to be set again in the one that replaces it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::message::{Message, StoredMessage};

/// Thousands of ordinary URIs, and no more than a session's `initialize` may take. Later ones are not repeated.
const SUBSCRIPTION_BYTES: usize = 256 << 10;

/// The longest level is `emergency`.
const LEVEL_BYTES: usize = 16;

/// The requests that have changed a session, for replaying.
#[derive(Clone, Default)]
pub(crate) struct SessionSettings {
    /// The `initialize` that the server accepted.
    pub(crate) initialize: Option<StoredMessage>,
    log_level: Option<String>,
    subscriptions: BTreeSet<String>,
    bytes: usize,
}

impl SessionSettings {
    /// Whether a request with this method changes them.
    pub(crate) fn are_changed_by(method: &str) -> bool {
        matches!(method, "initialize" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe")
    }

    /// Records a request that the server accepted.
    pub(crate) fn record(&mut self, request: &Message) {
        let text = |key| request.text(&["params", key]).unwrap_or_default().into_owned();
        let uri = text("uri");
        match &*request.method() {
            "initialize" => self.initialize = Some(request.to_stored()),
            "logging/setLevel" => {
                self.log_level = Some(text("level")).filter(|level| level.len() <= LEVEL_BYTES)
            }
            "resources/subscribe"
                if self.bytes + uri.len() <= SUBSCRIPTION_BYTES && !self.subscriptions.contains(&uri) =>
            {
                self.bytes += uri.len();
                self.subscriptions.insert(uri);
            }
            "resources/unsubscribe" if self.subscriptions.contains(&uri) => {
                self.bytes -= uri.len();
                self.subscriptions.remove(&uri);
            }
            _ => {}
        }
    }

    /// Forgets all but `initialize`, and returns the method and params of each request that would set it again.
    pub(crate) fn take_requests(&mut self) -> Vec<(&'static str, Value)> {
        self.bytes = 0;
        let level = self.log_level.take().map(|level| ("logging/setLevel", json!({"level": level})));
        let subscribe = |uri: String| ("resources/subscribe", json!({"uri": uri}));
        level.into_iter().chain(std::mem::take(&mut self.subscriptions).into_iter().map(subscribe)).collect()
    }
}

//! What clients have set in a session of the older era, to be set again in the one that replaces it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::Message;

/// Thousands of ordinary URIs, and no more than a session's `initialize` may take. Later ones are not repeated.
const SUBSCRIPTION_BYTES: usize = 256 << 10;

/// The longest level is `emergency`.
const LEVEL_BYTES: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct SessionSettings {
    log_level: Option<String>,
    subscriptions: BTreeSet<String>,
    bytes: usize,
}

impl SessionSettings {
    /// Whether a request with this method changes them.
    pub(crate) fn are_changed_by(method: &str) -> bool {
        matches!(method, "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe")
    }

    /// Takes note of a request that the server accepted.
    pub(crate) fn note(&mut self, request: &Message) {
        let text = |key| request.text(&["params", key]).unwrap_or_default().into_owned();
        let uri = text("uri");
        match &*request.method() {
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

    /// The method and params of each request that sets them.
    pub(crate) fn into_requests(self) -> Vec<(&'static str, Value)> {
        let level = self.log_level.map(|level| ("logging/setLevel", json!({"level": level})));
        let subscribe = |uri: String| ("resources/subscribe", json!({"uri": uri}));
        level.into_iter().chain(self.subscriptions.into_iter().map(subscribe)).collect()
    }
}

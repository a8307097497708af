//! What a server last offered one tenant besides tools: its handshake, its other lists, and the URIs that it linked to.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wardpost_model::json::Node;

use crate::catalog::{Definitions, MAX_ITEMS};
use crate::list_kind::ListKind;
use crate::message::{Message, StoredMessage};
use crate::protocol::Era;

/// Not every server says when a list changes, so one is believed for no longer than this.
pub(crate) const FRESH_FOR: Duration = Duration::from_secs(60);

/// At least this many of the latest links are remembered, and at most twice as many, in eight bytes each.
const REMEMBERED_LINKS: usize = 10_000;

/// A server's prompts, resources or templates.
#[derive(Clone)]
pub struct Listing {
    pub(crate) definitions: Definitions,
    keys: HashSet<String>,
    bytes: usize,
    /// False if the server does not declare the capability, and so was not asked.
    pub is_declared: bool,
    /// When its listing began. None if pages are missing.
    pub(crate) since: Option<Instant>,
}

impl Listing {
    pub(crate) fn empty(is_declared: bool, since: Option<Instant>) -> Self {
        Self { definitions: Vec::new(), keys: HashSet::new(), bytes: 0, is_declared, since }
    }

    /// Whether an item has this name, URI or template.
    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    /// The name, URI or template of each item, in no order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().map(String::as_str)
    }

    /// Adds the items of `page` that have a new key, while the list is smaller than `max_bytes`.
    pub(crate) fn add(&mut self, kind: ListKind, page: &Message, max_bytes: usize) {
        for item in page.at(&["result", kind.member()]).into_iter().flat_map(Node::items) {
            if self.keys.len() < MAX_ITEMS
                && self.bytes + item.raw().len() < max_bytes
                && let Some(key) = item.get(kind.key()).and_then(Node::as_str)
                && self.keys.insert(key.into_owned())
            {
                self.bytes += item.raw().len() + 1;
                self.definitions.push(item.raw().into());
            }
        }
    }
}

/// What a server last offered one tenant. It outlasts the tenant's processes and sessions.
#[derive(Default)]
pub struct Offerings(Mutex<State>);

#[derive(Default)]
struct State {
    handshakes: [Option<StoredMessage>; 2],
    listings: [Option<Arc<Listing>>; 4],
    /// When the server last said that each list had changed.
    changed: [Option<Instant>; 4],
    /// Hashes of the latest links, and of those before them.
    links: [HashSet<u64>; 2],
    hasher: RandomState,
}

impl Offerings {
    /// Keeps the server's successful response to `initialize` or `server/discover`.
    pub fn note_handshake(&self, era: Era, response: &Message) {
        self.0.lock().handshakes[era as usize] = Some(response.to_stored());
    }

    /// The last such response in `era`.
    pub fn handshake(&self, era: Era) -> Option<Message> {
        let stored = self.0.lock().handshakes[era as usize].clone();
        stored?.parse().ok()
    }

    /// The last such response in either era.
    pub fn any_handshake(&self) -> Option<Message> {
        self.handshake(Era::Legacy).or_else(|| self.handshake(Era::Modern))
    }

    /// The list as it was last given, however long ago. Tools are in a [`Catalog`](crate::Catalog) instead.
    pub fn listing(&self, kind: ListKind) -> Option<Arc<Listing>> {
        self.0.lock().listings[kind as usize].clone()
    }

    /// Whether that list is whole and recent, and the server has not said since that it changed.
    pub fn is_fresh(&self, kind: ListKind) -> bool {
        let state = self.0.lock();
        let since = state.listings[kind as usize].as_ref().and_then(|listing| listing.since);
        since.is_some_and(|since| since.elapsed() < FRESH_FOR && state.changed[kind as usize] < Some(since))
    }

    pub(crate) fn remember(&self, kind: ListKind, listing: Listing) {
        self.0.lock().listings[kind as usize] = Some(listing.into());
    }

    /// Adds a page that a client asked for.
    pub(crate) fn learn(&self, kind: ListKind, page: &Message, is_first: bool, max_bytes: usize) {
        let mut state = self.0.lock();
        let slot = &mut state.listings[kind as usize];
        let mut listing = slot
            .take()
            .filter(|_| !is_first)
            .map_or_else(|| Listing::empty(true, None), Arc::unwrap_or_clone);
        listing.add(kind, page, max_bytes);
        *slot = Some(listing.into());
    }

    pub(crate) fn note_change(&self, changed: ListKind) {
        let mut state = self.0.lock();
        for kind in ListKind::ALL.into_iter().filter(|kind| kind.capability() == changed.capability()) {
            state.changed[kind as usize] = Some(Instant::now());
        }
    }

    /// Notes that one of the server's results referred to `uri`.
    pub fn note_link(&self, uri: &str) {
        let State { links: [latest, earlier], hasher, .. } = &mut *self.0.lock();
        if latest.len() >= REMEMBERED_LINKS {
            *earlier = std::mem::take(latest);
        }
        latest.insert(hasher.hash_one(uri));
    }

    /// Whether one of the server's recent results referred to `uri`.
    pub fn has_linked(&self, uri: &str) -> bool {
        let state = self.0.lock();
        state.links.iter().any(|links| !links.is_empty() && links.contains(&state.hasher.hash_one(uri)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_links_are_remembered_and_old_ones_forgotten() {
        let offerings = Offerings::default();
        (0..=2 * REMEMBERED_LINKS).for_each(|number| offerings.note_link(&format!("note://{number}")));
        assert!(offerings.has_linked(&format!("note://{REMEMBERED_LINKS}")));
        assert!(!offerings.has_linked("note://0"));
    }
}

//! The resources that one client has subscribed to on connections that it shares with others.

use std::collections::HashMap;

use wardpost_mcp::protocol::code;
use wardpost_mcp::{KeepAlive, Lease, SharedConnection, Watch};

use crate::error::ProxyError;

/// Thousands of ordinary URIs; it bounds what a session can make us remember.
const WATCHED_BYTES: usize = 256 << 10;

/// More levels than a URI has, which bounds the work for one that is all slashes.
const DEEPEST_PARENT: usize = 64;

/// One client's subscriptions, by upstream.
#[derive(Default)]
pub(crate) struct Watches(HashMap<String, AtUpstream>);

struct AtUpstream {
    /// By the upstream's own URI, with whether the client gave that in its qualified form.
    by_uri: HashMap<String, (Watch, bool)>,
    bytes: usize,
    /// A new process or session would not know of the subscriptions.
    keep_alive: KeepAlive,
}

impl Watches {
    /// Refuses `bytes` more of URIs if they are too many.
    pub(crate) fn check_room(&self, bytes: usize) -> Result<(), ProxyError> {
        if self.0.values().map(|at| at.bytes).sum::<usize>() + bytes <= WATCHED_BYTES {
            return Ok(());
        }
        let reason = format!("a client may subscribe to at most {WATCHED_BYTES} bytes of URIs");
        Err(ProxyError::invalid(code::INVALID_PARAMS, reason))
    }

    pub(crate) fn add(&mut self, upstream: &str, watch: Watch, is_qualified: bool, lease: &Lease) {
        let new = || AtUpstream { by_uri: HashMap::new(), bytes: 0, keep_alive: lease.keep_alive() };
        let (at, bytes) = (self.0.entry(upstream.to_owned()).or_insert_with(new), watch.uri().len());
        at.keep_alive = lease.keep_alive();
        if at.by_uri.insert(watch.uri().to_owned(), (watch, is_qualified)).is_none() {
            at.bytes += bytes;
        }
    }

    /// Puts each of `watches` in the place of the one for its URI, if that is still wanted.
    pub(crate) fn replace(&mut self, upstream: &str, watches: Vec<Watch>, lease: &Lease) {
        let Some(at) = self.0.get_mut(upstream) else { return };
        at.keep_alive = lease.keep_alive();
        for watch in watches {
            if let Some((old, _)) = at.by_uri.get_mut(watch.uri()) {
                *old = watch;
            }
        }
    }

    /// Ends the subscription to `uri` that was made in the form qualified by an upstream, or else in the plain one.
    pub(crate) fn remove(&mut self, qualified_by: Option<&str>, uri: &str) {
        self.0.retain(|upstream, at| {
            let is_it =
                |(_, is_qualified): &(Watch, bool)| qualified_by.map_or(!is_qualified, |it| it == upstream);
            if at.by_uri.get(uri).is_some_and(is_it) {
                at.by_uri.remove(uri);
                at.bytes -= uri.len();
            }
            !at.by_uri.is_empty()
        });
    }

    pub(crate) fn retain_upstreams(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|upstream, _| keep(upstream));
    }

    pub(crate) fn has_any(&self, upstream: &str) -> bool {
        self.0.contains_key(upstream)
    }

    /// The URIs at `upstream` that are watched on another connection than `shared`.
    pub(crate) fn not_served_by(&self, upstream: &str, shared: &SharedConnection) -> Vec<String> {
        let all = self.0.get(upstream).into_iter().flat_map(|at| &at.by_uri);
        all.filter(|(_, (watch, _))| !shared.serves(watch)).map(|(uri, _)| uri.clone()).collect()
    }

    /// If `uri` or a resource that contains it is watched, whether the client gave that in its qualified form.
    pub(crate) fn find(&self, upstream: &str, uri: &str) -> Option<bool> {
        let at = self.0.get(upstream)?;
        let parents = uri.match_indices('/').take(DEEPEST_PARENT).flat_map(|(slash, _)| [slash, slash + 1]);
        let mut parts = [uri.len()].into_iter().chain(parents).filter_map(|end| uri.get(..end));
        parts.find_map(|part| at.by_uri.get(part)).map(|(_, is_qualified)| *is_qualified)
    }
}

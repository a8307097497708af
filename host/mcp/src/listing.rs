//! Lists a server's tools, and caches the list.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::catalog::{Catalog, MAX_TOOLS};
use crate::connection::Connection;
use crate::error::UpstreamError;
use crate::message::Message;
use crate::protocol::{Era, own_meta};

/// Not every server says when its tools change, so a read-only hint is believed for no longer than this.
const FRESH_FOR: Duration = Duration::from_secs(60);

/// Ends a listing whose cursors never do.
const MAX_PAGES: usize = 1_000;

impl Connection {
    /// The tools as last listed, unless they may have changed since.
    fn catalog(&self) -> Option<Arc<Catalog>> {
        self.hub.catalog.lock().clone().filter(|catalog| catalog.since.elapsed() < FRESH_FOR)
    }

    /// Runs `find` on the cached tool list, and on a new listing if it finds nothing there.
    pub async fn find_tool<T>(
        self: &Arc<Self>,
        era: Era,
        find: impl Fn(&Catalog) -> Option<T>,
    ) -> Result<Option<T>, UpstreamError> {
        self.find_tool_in(era, |_| true, find).await
    }

    /// Runs `find` on a listing that starts after now. Concurrent callers share one listing.
    pub async fn find_tool_anew<T>(
        self: &Arc<Self>,
        era: Era,
        find: impl Fn(&Catalog) -> Option<T>,
    ) -> Result<Option<T>, UpstreamError> {
        let now = Instant::now();
        self.find_tool_in(era, |catalog| catalog.since > now, find).await
    }

    async fn find_tool_in<T>(
        self: &Arc<Self>,
        era: Era,
        is_usable: impl Fn(&Catalog) -> bool,
        find: impl Fn(&Catalog) -> Option<T>,
    ) -> Result<Option<T>, UpstreamError> {
        let known = || self.catalog().filter(|catalog| is_usable(catalog)).and_then(|catalog| find(&catalog));
        if let Some(found) = known() {
            return Ok(Some(found));
        }
        let listing = async {
            let _listing = self.listing.lock().await;
            match known() {
                Some(found) => Ok(Some(found)),
                None => Ok(find(&self.list_tools(era).await?.0)),
            }
        };
        Box::pin(self.with_timeout(listing)).await
    }

    /// Adds a page that a client asked for to the cached list.
    pub fn learn(&self, page: &Message, is_first: bool) -> Arc<Catalog> {
        let mut catalog =
            self.catalog().filter(|_| !is_first).map_or_else(Catalog::empty, Arc::unwrap_or_clone);
        catalog.add(page);
        self.remember(catalog)
    }

    /// Asks for every page of `tools/list`. The pages together may be as large as one message.
    pub async fn list_tools(
        self: &Arc<Self>,
        era: Era,
    ) -> Result<(Arc<Catalog>, Vec<Message>), UpstreamError> {
        let mut params = if era == Era::Modern { json!({"_meta": own_meta()}) } else { json!({}) };
        let (mut catalog, mut pages, mut cursors) = (Catalog::empty(), Vec::new(), HashSet::new());
        let mut bytes = 0;
        loop {
            let page = self.call("tools/list", &params).await?;
            page.at(&["result"]).ok_or(UpstreamError::Refused("to list its tools"))?;
            catalog.add(&page);
            bytes += page.json().as_str().len();
            let cursor = page.text(&["result", "nextCursor"]).map(String::from);
            pages.push(page);
            let Some(cursor) = cursor.filter(|cursor| cursors.insert(cursor.clone())) else { break };
            if pages.len() >= MAX_PAGES
                || catalog.tools.len() >= MAX_TOOLS
                || bytes > self.spec().limits.bytes
            {
                tracing::warn!(
                    "upstream {} lists tools without end; the rest are left out",
                    self.spec().name
                );
                break;
            }
            params["cursor"] = cursor.into();
        }
        Ok((self.remember(catalog), pages))
    }

    fn remember(&self, catalog: Catalog) -> Arc<Catalog> {
        let catalog = Arc::new(catalog);
        *self.hub.catalog.lock() = Some(catalog.clone());
        *self.server.last_listed.lock() = Some(catalog.clone());
        if let Some(inbox) = self.hub.owner.get() {
            *inbox.last_listed.lock() = Some(catalog.clone());
        }
        catalog
    }
}

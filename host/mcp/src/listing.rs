//! Asks a server for its lists, and caches them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;

use crate::catalog::{Catalog, Definitions, MAX_ITEMS};
use crate::connection::Connection;
use crate::error::UpstreamError;
use crate::list_kind::ListKind;
use crate::message::Message;
use crate::offerings::{FRESH_FOR, Listing};
use crate::protocol::{Era, code, own_meta};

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
                None => Ok(find(&*self.list_tools(era).await?)),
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

    /// Adds a page of prompts, resources or templates that a client asked for to the remembered list.
    pub fn learn_other(&self, kind: ListKind, page: &Message, is_first: bool) {
        if let Some(inbox) = self.hub.owner.get() {
            inbox.offerings.learn(kind, page, is_first, self.spec().limits.bytes);
            inbox.health.note_listed(kind, true);
        }
    }

    /// Asks for every page of `tools/list`.
    pub async fn list_tools(self: &Arc<Self>, era: Era) -> Result<Arc<Catalog>, UpstreamError> {
        let mut catalog = Catalog::empty();
        self.read_pages(ListKind::Tools, era, |page| catalog.add(page)).await?;
        Ok(self.remember(catalog))
    }

    /// Asks for every page of a list. `is_declared` says whether the server has declared that it has one. Only tools
    /// are asked for regardless, since some servers never answer a method that they do not know.
    pub(crate) async fn list(
        self: &Arc<Self>,
        kind: ListKind,
        era: Era,
        is_declared: bool,
    ) -> Result<Definitions, UpstreamError> {
        if kind == ListKind::Tools {
            let catalog = match self.list_tools(era).await {
                Err(UpstreamError::Refused(_)) if !is_declared => self.remember(Catalog::empty()),
                listed => listed?,
            };
            return Ok(catalog.definitions.clone());
        }
        let mut listing = Listing::empty(is_declared, Some(Instant::now()));
        if is_declared {
            self.read_pages(kind, era, |page| listing.add(kind, page, self.spec().limits.bytes)).await?;
        }
        let definitions = listing.definitions.clone();
        if let Some(inbox) = self.hub.owner.get() {
            inbox.offerings.remember(kind, listing);
            inbox.health.note_listed(kind, is_declared);
        }
        Ok(definitions)
    }

    /// Follows the cursors of a list. The pages together may be as large as one message.
    async fn read_pages(
        self: &Arc<Self>,
        kind: ListKind,
        era: Era,
        mut take: impl FnMut(&Message),
    ) -> Result<(), UpstreamError> {
        let mut params = if era == Era::Modern { json!({"_meta": own_meta()}) } else { json!({}) };
        let (mut cursors, mut items, mut bytes) = (HashSet::new(), 0, 0);
        loop {
            let page = self.call(kind.method(), &params).await?;
            // Many servers that have resources do not know the method for templates.
            if kind != ListKind::Tools && page.error_code() == Some(code::METHOD_NOT_FOUND) {
                return Ok(());
            }
            let refusal = match kind {
                ListKind::Tools => "to list its tools",
                ListKind::Prompts => "to list its prompts",
                ListKind::Resources | ListKind::Templates => "to list its resources",
            };
            let result = page.at(&["result"]).ok_or(UpstreamError::Refused(refusal))?;
            take(&page);
            items += result.get(kind.member()).map_or(0, |list| list.items().count());
            bytes += page.json().as_str().len();
            let cursor = page.text(&["result", "nextCursor"]).map(String::from);
            let Some(cursor) = cursor.filter(|cursor| cursors.insert(cursor.clone())) else { return Ok(()) };
            if cursors.len() >= MAX_PAGES || items >= MAX_ITEMS || bytes > self.spec().limits.bytes {
                let (name, list) = (&self.spec().name, kind.member());
                tracing::warn!("upstream {name} lists {list} without end; the rest are left out");
                return Ok(());
            }
            params["cursor"] = cursor.into();
        }
    }

    fn remember(&self, catalog: Catalog) -> Arc<Catalog> {
        let catalog = Arc::new(catalog);
        *self.hub.catalog.lock() = Some(catalog.clone());
        *self.server.last_listed.lock() = Some(catalog.clone());
        if let Some(inbox) = self.hub.owner.get() {
            *inbox.last_listed.lock() = Some(catalog.clone());
            inbox.health.note_listed(ListKind::Tools, true);
        }
        catalog
    }
}

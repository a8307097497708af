//! What is known of a server's tools, and listing them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ::http::HeaderName;
use serde_json::json;
use wardpost_model::json::Node;

use crate::headers::PARAMETER_PREFIX;
use crate::protocol::{Era, own_meta};
use crate::{Connection, Failure, Message};

/// Not every server says when its tools change, so a read-only hint is believed for no longer than this.
const FRESH_FOR: Duration = Duration::from_secs(60);

/// Far more than a model can be given; it ends a listing whose cursors never do.
const MAX_TOOLS: usize = 10_000;
const MAX_PAGES: usize = 1_000;

/// What a tool's definition says about calling it.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its `readOnlyHint`.
    pub read_only: bool,
    /// All of it, as JSON.
    pub definition: Arc<str>,
    /// Each header that mirrors an argument, and the keys that lead to that argument.
    pub(crate) mirrored: Vec<(HeaderName, Keys)>,
}

/// Shared, because one long key may lead to every mirrored argument, and a [`Tool`] is cloned for each call.
type Keys = Vec<Arc<str>>;

impl Tool {
    /// Reads one item of a `tools/list` result.
    pub fn defined_by(definition: Node<'_>) -> Self {
        let read_only =
            definition.at(&["annotations", "readOnlyHint"]).is_some_and(|hint| hint.raw() == "true");
        let mut mirrored = Vec::new();
        if let Some(schema) = definition.get("inputSchema") {
            find_mirrored(schema, &mut Vec::new(), &mut mirrored);
        }
        Self { read_only, definition: definition.raw().into(), mirrored }
    }
}

fn find_mirrored(schema: Node<'_>, path: &mut Keys, found: &mut Vec<(HeaderName, Keys)>) {
    for (key, property) in schema.get("properties").into_iter().flat_map(Node::members) {
        path.push(key.as_str().unwrap_or_default().into());
        if let Some(name) = property.get("x-mcp-header").and_then(Node::as_str)
            && let Ok(header) = HeaderName::try_from(format!("{PARAMETER_PREFIX}{name}"))
            // Servers commonly refuse a request with more than 100 headers.
            && found.len() < 100
        {
            found.push((header, path.clone()));
        }
        find_mirrored(property, path, found);
        path.pop();
    }
}

/// A server's tools by name.
#[derive(Clone, Debug)]
pub struct Catalog {
    tools: HashMap<String, Tool>,
    since: Instant,
}

impl Catalog {
    pub(crate) fn empty() -> Self {
        Self { tools: HashMap::new(), since: Instant::now() }
    }

    /// The tool of this name.
    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.tools.get(name)
    }

    /// Every tool, in no order.
    pub fn tools(&self) -> impl Iterator<Item = (&str, &Tool)> {
        self.tools.iter().map(|(name, tool)| (name.as_str(), tool))
    }

    fn add(&mut self, page: &Message) {
        let room = MAX_TOOLS.saturating_sub(self.tools.len());
        for definition in page.at(&["result", "tools"]).into_iter().flat_map(Node::items).take(room) {
            if let Some(name) = definition.get("name").and_then(Node::as_str) {
                self.tools.insert(name.into_owned(), Tool::defined_by(definition));
            }
        }
    }
}

impl Connection {
    /// The tools as last listed, unless they may have changed since.
    fn catalog(&self) -> Option<Arc<Catalog>> {
        self.hub.catalog.lock().clone().filter(|catalog| catalog.since.elapsed() < FRESH_FOR)
    }

    /// What `find` finds among the tools, which are listed again if it finds nothing in those already known.
    pub async fn find_tool<T>(
        self: &Arc<Self>,
        era: Era,
        find: impl Fn(&Catalog) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        self.find_tool_in(era, |_| true, find).await
    }

    /// The same, in a listing that starts after now. Those who wait together share one.
    pub async fn find_tool_anew<T>(
        self: &Arc<Self>,
        era: Era,
        find: impl Fn(&Catalog) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        let now = Instant::now();
        self.find_tool_in(era, |catalog| catalog.since > now, find).await
    }

    async fn find_tool_in<T>(
        self: &Arc<Self>,
        era: Era,
        will_do: impl Fn(&Catalog) -> bool,
        find: impl Fn(&Catalog) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        let known = || self.catalog().filter(|catalog| will_do(catalog)).and_then(|catalog| find(&catalog));
        if let Some(found) = known() {
            return Ok(Some(found));
        }
        let listing = async {
            let _alone = self.listing.lock().await;
            match known() {
                Some(found) => Ok(Some(found)),
                None => Ok(find(&self.list_tools(era).await?.0)),
            }
        };
        Box::pin(self.in_time(listing)).await
    }

    /// Learns from a page that a client asked for.
    pub fn learn(&self, page: &Message, is_first: bool) -> Arc<Catalog> {
        let mut catalog =
            self.catalog().filter(|_| !is_first).map_or_else(Catalog::empty, Arc::unwrap_or_clone);
        catalog.add(page);
        self.remember(catalog)
    }

    /// Asks for every page of `tools/list`. The pages together may be as large as one message.
    pub async fn list_tools(self: &Arc<Self>, era: Era) -> Result<(Arc<Catalog>, Vec<Message>), Failure> {
        let mut params = if era == Era::Modern { json!({"_meta": own_meta()}) } else { json!({}) };
        let (mut catalog, mut pages, mut cursors) = (Catalog::empty(), Vec::new(), HashSet::new());
        let mut bytes = 0;
        loop {
            let page = self.ask("tools/list", &params).await?;
            page.at(&["result"]).ok_or(Failure::Refused("to list its tools"))?;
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

#[cfg(test)]
mod tests {
    use wardpost_model::json::Json;

    use super::*;

    #[test]
    fn a_key_above_many_mirrored_arguments_is_kept_once() {
        let inner = json!({"properties": {"a": {"x-mcp-header": "A"}, "b": {"x-mcp-header": "B"}}});
        let definition = Json::from_value(&json!({"inputSchema": {"properties": {"outer": inner}}}));
        let tool = Tool::defined_by(definition.root());
        assert!(Arc::ptr_eq(&tool.mirrored[0].1[0], &tool.mirrored[1].1[0]));
    }
}

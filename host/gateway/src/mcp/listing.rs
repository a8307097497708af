//! Tool lists as an agent may see them: filtered by its grants, held to their pins, and each definition guarded.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::oneshot;
use tokio::time::timeout;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Catalog, Connection, Failure, Message, Tool, Transport, Upstream};
use wardpost_model::Origin;
use wardpost_model::json::{Json, Node, quote};

use super::handling::Handling;
use super::names;
use super::reply::{Reply, Stop};
use crate::{Gateway, Generation, Target};

/// How long `/mcp` keeps the healthy upstreams' tools waiting for a slow one. Clients give up at 30 to 60 seconds.
const LISTING_PATIENCE: Duration = Duration::from_secs(10);

/// Starts each child ahead of its first call, and warns of grants and rules that match none of an upstream's tools.
/// A remote upstream is not contacted for this; it is compared once a client has listed it.
pub(crate) async fn compare_each_generation(gateway: Gateway) {
    let mut generations = gateway.generations();
    loop {
        let generation = gateway.generation();
        let comparisons: Vec<_> = generation
            .upstreams()
            .values()
            .map(|upstream| compare_with_tools(&generation, upstream))
            .collect();
        tokio::select! {
            _ = join_all(comparisons) => {}
            _ = generations.changed() => continue,
        }
        drop(generation);
        if generations.changed().await.is_err() {
            return;
        }
    }
}

async fn compare_with_tools(generation: &Generation, upstream: &Upstream) {
    let name = &upstream.spec().name;
    match (upstream.last_listed(), &upstream.spec().transport) {
        (Some(catalog), _) => compare(generation, name, &catalog),
        (None, Transport::Http { .. }) => {}
        (None, Transport::Stdio { .. }) => match list(upstream, Era::Legacy).await {
            Ok((catalog, _)) => compare(generation, name, &catalog),
            Err(failure) => tracing::warn!("upstream {name} {failure}"),
        },
    }
}

fn compare(generation: &Generation, upstream: &str, catalog: &Catalog) {
    generation.warn_about_unknown_tools(upstream, catalog);
}

async fn list(upstream: &Upstream, era: Era) -> Result<(Arc<Catalog>, Vec<Message>), Failure> {
    let shared = upstream.shared(era).await?;
    shared.connection.list_tools(shared.era).await
}

fn definitions(page: &Message) -> impl Iterator<Item = Node<'_>> {
    page.at(&["result", "tools"]).into_iter().flat_map(Node::items)
}

impl Handling {
    /// One page that the client asked of one upstream.
    pub(super) async fn guard_tool_page(
        &self,
        upstream: &str,
        connection: &Connection,
        page: &Message,
    ) -> Result<Message, Stop> {
        let catalog = connection.learn(page, self.request.text(&["params", "cursor"]).is_none());
        if page.text(&["result", "nextCursor"]).is_none() {
            compare(&self.generation, upstream, &catalog);
        }
        let mut shown = Vec::new();
        for definition in self.as_pinned(upstream, definitions(page).collect()).await? {
            shown.extend(self.guard_tool(upstream, definition).await.map(|(_, definition)| definition));
        }
        let shown: Vec<&str> = shown.iter().map(Json::as_str).collect();
        let is_whole = definitions(page).map(Node::raw).eq(shown.iter().copied());

        let path = ["result", "tools"];
        let rest = page.replacing(&path, "[]")?;
        let guarded =
            self.guard(&Target::reading(upstream, "tools/list"), Origin::Description, &rest).await?;
        let page = if is_whole && !shown.is_empty() && guarded.json().as_str() == rest.json().as_str() {
            page.clone()
        } else {
            guarded.replacing(&path, &format!("[{}]", shown.join(",")))?
        };
        // An untouched list of the older era, which has no caches, stays byte for byte.
        if is_whole && self.era() == Era::Legacy && page.at(&["result", "cacheScope"]).is_none() {
            return Ok(page);
        }
        let marked = page.edited(|edit, root| {
            if let Some(result) = root.get("result") {
                edit.set(result, "cacheScope", r#""private""#);
            }
        });
        marked.map_err(Stop::by(upstream))
    }

    /// A tool's name and its definition as the agent may read it, if it may. A refused one costs only itself.
    async fn guard_tool(&self, upstream: &str, alone: Json) -> Option<(String, Json)> {
        let definition = alone.root();
        let name = definition.get("name")?.as_str()?;
        let target = self.generation.target(upstream, &name, Tool::defined_by(definition).read_only);
        if !self.grants(&target) {
            return None;
        }
        let guarded = self
            .client
            .judge(&self.generation, &self.claims, &target, Origin::Description, definition)
            .await
            .ok()?;
        let has_its_name = guarded.root().get("name")?.as_str()? == name;
        has_its_name.then(|| (name.into_owned(), guarded))
    }

    /// Every upstream's tools in one page.
    pub(super) async fn list_combined(&self) -> Result<Reply, Stop> {
        let mut listings = Vec::new();
        for (name, upstream) in self.generation.upstreams() {
            listings.push(self.offered_by(name, upstream));
        }
        let mut tools = join_all(listings).await.concat();
        tools.extend(self.delegation_tool());
        let tools = tools.join(",");
        let modern = if self.era() == Era::Modern { r#""resultType":"complete","ttlMs":0,"# } else { "" };
        Ok(Message::result(
            self.request.id(),
            &format!(r#"{{{modern}"cacheScope":"private","tools":[{tools}]}}"#),
        )
        .into())
    }

    async fn offered_by(&self, name: &str, upstream: &Arc<Upstream>) -> Vec<String> {
        // On its own task, so that an upstream which is merely slow to start gets there, and is announced then.
        let (sender, listing) = oneshot::channel();
        let (upstream, era) = (upstream.clone(), self.era());
        tokio::spawn(async move {
            let was_known = upstream.last_listed().is_some();
            if let Err(Ok(_)) = sender.send(list(&upstream, era).await)
                && !was_known
            {
                upstream.announce_tools();
            }
        });
        let (catalog, pages) = match timeout(LISTING_PATIENCE, listing).await {
            Ok(Ok(Ok(listed))) => listed,
            Ok(Ok(Err(failure))) => return left_out(name, &failure.to_string()),
            _ => return left_out(name, "is slow to list its tools"),
        };
        compare(&self.generation, name, &catalog);

        let Ok(pinned) = self.as_pinned(name, pages.iter().flat_map(definitions).collect()).await else {
            return left_out(name, "has pins that cannot be read");
        };
        let (mut offered, mut taken) = (Vec::new(), HashSet::new());
        for definition in pinned {
            let Some((tool, definition)) = self.guard_tool(name, definition).await else { continue };
            let prefixed = names::offered(name, &tool);
            if taken.insert(prefixed.clone()) {
                offered
                    .push(definition.edit().set(definition.root(), "name", &quote(&prefixed)).finish_text());
            }
        }
        offered
    }
}

fn left_out(upstream: &str, why: &str) -> Vec<String> {
    tracing::warn!("upstream {upstream} {why}; /mcp lists the others' tools");
    Vec::new()
}

//! Tool lists as an agent may see them: filtered by its grants, held to their pins, and each definition guarded.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use tokio::sync::oneshot;
use tokio::time::timeout;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Catalog, Connection, Failure, Lease, Message, Tool, Upstream};
use wardpost_model::Origin;
use wardpost_model::json::{Json, Node, quote};

use super::handling::Handling;
use super::names;
use super::recovery::Relisting;
use super::reply::{Reply, Stop};
use crate::{Gateway, Generation, Target};

/// How long `/mcp` keeps the healthy upstreams' tools waiting for a slow one. Clients give up at 30 to 60 seconds.
const LISTING_PATIENCE: Duration = Duration::from_secs(10);

/// Starts one child of each command, which the first agent to need it inherits, and warns
/// of grants and rules that match none of an upstream's tools.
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
    if let Some(catalog) = upstream.last_listed() {
        return compare(generation, name, &catalog);
    }
    if !upstream.is_remote()
        && let Some(spare) = upstream.lease_spare()
    {
        match list(&spare, Era::Legacy).await {
            Ok((catalog, _)) => compare(generation, name, &catalog),
            Err(failure) => tracing::warn!("upstream {name} {failure}"),
        }
    }
}

fn compare(generation: &Generation, upstream: &str, catalog: &Catalog) {
    generation.warn_about_unknown_tools(upstream, catalog);
}

pub(super) async fn list(lease: &Lease, era: Era) -> Result<(Arc<Catalog>, Vec<Message>), Failure> {
    let shared = lease.shared(era).await?;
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
            shown.extend(self.guard_tool(upstream, definition).await?.map(|(_, definition)| definition));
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

    /// A tool's name and its definition as the agent may read it, if it may. A refused one costs only itself, but
    /// one that could not be judged for want of the store fails the whole list.
    async fn guard_tool(&self, upstream: &str, alone: Json) -> Result<Option<(String, Json)>, Stop> {
        let definition = alone.root();
        let Some(name) = definition.get("name").and_then(Node::as_str) else { return Ok(None) };
        let target = self.generation.target(upstream, &name, Tool::defined_by(definition).read_only);
        if !self.grants(&target) {
            return Ok(None);
        }
        let judging =
            self.client.judge(&self.generation, &self.claims, &target, Origin::Description, definition);
        let guarded = match judging.await {
            Ok(guarded) => guarded,
            Err(stop) if stop.is_outage() => return Err(stop),
            Err(_) => return Ok(None),
        };
        let has_its_name = guarded.root().get("name").and_then(Node::as_str).is_some_and(|now| now == name);
        Ok(has_its_name.then(|| (name.into_owned(), guarded)))
    }

    /// Whether any grant of the agent's could cover a tool of `upstream`. If not, nothing is started to list them.
    fn may_use(&self, upstream: &str) -> bool {
        let prefix = format!("{upstream}__");
        let could_match = |glob: &str| {
            let literal = glob.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
            literal.starts_with(&prefix) || (literal != glob && prefix.starts_with(literal))
        };
        let agent = self.generation.config().agents.get(&self.client.agent);
        agent.is_some_and(|agent| agent.may_call.iter().any(|grant| could_match(grant.glob.as_str())))
    }

    /// Every upstream's tools in one page.
    pub(super) async fn list_combined(&self) -> Result<Reply, Stop> {
        let mut listings = Vec::new();
        for (name, upstream) in self.generation.upstreams() {
            if self.may_use(name) {
                listings.push(self.offered_by(name, upstream));
            }
        }
        let mut tools = try_join_all(listings).await?.concat();
        tools.extend(self.delegation_tool());
        let tools = tools.join(",");
        let modern = if self.era() == Era::Modern { r#""resultType":"complete","ttlMs":0,"# } else { "" };
        Ok(Message::result(
            self.request.id(),
            &format!(r#"{{{modern}"cacheScope":"private","tools":[{tools}]}}"#),
        )
        .into())
    }

    async fn offered_by(&self, name: &str, upstream: &Arc<Upstream>) -> Result<Vec<String>, Stop> {
        // On its own task, so that an upstream which is merely slow to start gets there, and is announced then.
        let (sender, listing) = oneshot::channel();
        let (lease, era) = (upstream.lease(&self.client.agent), self.era());
        let tenant = upstream.tenant(&self.client.agent).map_err(Stop::by(name))?.clone();
        let retry = Relisting::new(&self.client, name, era);
        tokio::spawn(async move {
            let was_known = tenant.last_listed().is_some();
            let listed = async { list(&lease?, era).await }.await;
            let (has_failed, is_late) = (listed.is_err(), sender.send(listed).is_err());
            if has_failed {
                retry.run(tenant).await;
            } else if is_late && !was_known {
                tenant.announce_tools();
            }
        });
        let (catalog, pages) = match timeout(LISTING_PATIENCE, listing).await {
            Ok(Ok(Ok(listed))) => listed,
            Ok(Ok(Err(failure))) => return Ok(left_out(name, &failure.to_string())),
            _ => return Ok(left_out(name, "is slow to list its tools")),
        };
        compare(&self.generation, name, &catalog);

        let pinned = self.as_pinned(name, pages.iter().flat_map(definitions).collect()).await?;
        let (mut offered, mut taken) = (Vec::new(), HashSet::new());
        for definition in pinned {
            let Some((tool, definition)) = self.guard_tool(name, definition).await? else { continue };
            let prefixed = names::offered(name, &tool);
            if taken.insert(prefixed.clone()) {
                offered
                    .push(definition.edit().set(definition.root(), "name", &quote(&prefixed)).finish_text());
            }
        }
        Ok(offered)
    }
}

fn left_out(upstream: &str, why: &str) -> Vec<String> {
    tracing::warn!("upstream {upstream} {why}; /mcp lists the others' tools");
    Vec::new()
}

//! Holds the tools of an upstream with `pin_tools` to the definitions that they had when first seen.

use std::sync::Arc;

use serde_json::json;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Catalog, Connection, Failure, Tool};
use wardpost_model::json::{Json, Limits, Node};
use wardpost_model::{Grounds, reason, sha256_hex};
use wardpost_store::{Offered, Pin};

use super::handling::Handling;
use super::reply::Stop;
use crate::Target;
use crate::pipeline::unrecorded;

impl Handling {
    pub(super) fn pins_tools(&self, upstream: &str) -> bool {
        self.generation.config().upstreams.get(upstream).is_some_and(|settings| settings.pin_tools)
    }

    /// Looks among a connection's tools. A server need not say that they changed, and may have restarted unnoticed,
    /// so pinned ones are listed anew for each call.
    pub(super) async fn find_tool<T>(
        &self,
        connection: &Arc<Connection>,
        era: Era,
        find: impl Fn(&Catalog) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        if self.pins_tools(&connection.spec().name) {
            return Box::pin(connection.find_tool_anew(era, find)).await;
        }
        connection.find_tool(era, find).await
    }

    /// The target of a call to `name`, with an objection if its pin does not hold. `tool` is none if it is unlisted.
    pub(super) async fn pinned_target(
        &self,
        upstream: &str,
        name: &str,
        tool: Option<&Tool>,
    ) -> Result<Target, Stop> {
        let target = self.generation.listed_target(upstream, name, tool.is_some_and(|tool| tool.read_only));
        if !self.pins_tools(upstream) {
            return Ok(target);
        }
        Ok(match Box::pin(self.pin_objection(upstream, name, tool)).await? {
            Some(grounds) => target.refused(grounds),
            None => target,
        })
    }

    async fn pin_objection(
        &self,
        upstream: &str,
        name: &str,
        tool: Option<&Tool>,
    ) -> Result<Option<Grounds>, Stop> {
        let refusal = |why: &str| Grounds::of_host(reason::TOOL_CHANGED, why.to_owned());
        let Some(offered) = tool.and_then(|tool| listed(name, tool)) else {
            return Ok(Some(refusal("its upstream does not list it, so its definition cannot be checked")));
        };
        let changed_sha256 = sha256_hex(&offered.definition);
        Ok(match self.review(upstream, vec![offered]).await?.pop() {
            Some(Pin::Kept) => None,
            Some(Pin::New) => {
                // No client has listed the tools, or this one would have had a pin. The others are in sight too.
                let tenant = self.upstream(upstream)?.tenant(&self.client.agent);
                let catalog = tenant.ok().and_then(|tenant| tenant.last_listed());
                let tools = catalog.iter().flat_map(|catalog| catalog.tools());
                let all = tools.filter_map(|(name, tool)| listed(name, tool)).collect();
                self.review(upstream, all).await?;
                None
            }
            Some(Pin::Changed(pinned)) => {
                let hashes = [("pinned_sha256", sha256_hex(pinned)), ("changed_sha256", changed_sha256)];
                let why = "its definition has changed, and a person must first review that with `wardpost tools accept`";
                let detail = hashes.into_iter().map(|(key, hash)| (key.to_owned(), json!(hash))).collect();
                Some(Grounds { detail, ..refusal(why) })
            }
            Some(Pin::NoRoom) | None => {
                Some(refusal("its definition is too large to pin, or its upstream has had too many tools"))
            }
        })
    }

    /// Definitions as a model may read them. The pinned one stands in for one that changed, so that the client keeps
    /// the tool, is told why when it calls, and need not list again once the change is accepted.
    pub(super) async fn as_pinned(
        &self,
        upstream: &str,
        definitions: Vec<Node<'_>>,
    ) -> Result<Vec<Json>, Stop> {
        let alone = |text: &str| Json::parse(text, Limits::NONE).ok();
        if !self.pins_tools(upstream) {
            return Ok(definitions.iter().filter_map(|definition| alone(definition.raw())).collect());
        }
        let (definitions, offered): (Vec<_>, Vec<_>) = definitions
            .into_iter()
            .filter_map(|definition| {
                Some((definition, offer(&definition.get("name")?.as_str()?, definition)))
            })
            .unzip();
        let pins = self.review(upstream, offered).await?;
        let shown = definitions.into_iter().zip(pins).filter_map(|(definition, pin)| match pin {
            Pin::New | Pin::Kept => alone(definition.raw()),
            Pin::Changed(pinned) => alone(&pinned),
            Pin::NoRoom => None,
        });
        Ok(shown.collect())
    }

    async fn review(&self, upstream: &str, offered: Vec<Offered>) -> Result<Vec<Pin>, Stop> {
        let names: Vec<String> = offered.iter().map(|one| format!("{upstream}__{}", one.tool)).collect();
        let pins = self.client.door.gateway.shared.store.review_tools(upstream, offered).await;
        let unavailable = |error| unrecorded(&self.generation, &error, false).into();
        let pins = pins.map_err(|error| self.client.door.noting_outage(unavailable(error)))?;
        for (name, pin) in names.iter().zip(&pins) {
            match pin {
                Pin::New => tracing::info!("tool {name:?} is new, and is pinned as it is"),
                Pin::Changed(_) => {
                    tracing::warn!("tool {name:?} has changed; review it with `wardpost tools accept`")
                }
                Pin::Kept | Pin::NoRoom => {}
            }
        }
        Ok(pins)
    }
}

fn offer(name: &str, definition: Node<'_>) -> Offered {
    Offered { tool: name.to_owned(), definition: definition.canonical() }
}

fn listed(name: &str, tool: &Tool) -> Option<Offered> {
    Some(offer(name, Json::parse(&*tool.definition, Limits::NONE).ok()?.root()))
}

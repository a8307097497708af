//! `/mcp`: one server of both eras that has the tools of every upstream.

use std::sync::Arc;

use serde_json::json;
use wardpost_mcp::protocol::{
    Era, LEGACY_VERSION, LEGACY_VERSIONS, MODERN_VERSION, code, implementation, meta, own_meta,
};
use wardpost_mcp::{Catalog, Failure, Message, Shared, Tool, Upstream};
use wardpost_model::DELEGATE_TO;
use wardpost_model::json::{JsonError, Kind, quote};

use super::handling::Handling;
use super::names;
use super::reply::{Reply, Stop, own_result};

impl Handling {
    pub(super) async fn combined(&mut self, method: &str) -> Result<Reply, Stop> {
        let capabilities = json!({"tools": {"listChanged": true}, "logging": {}});
        let result = match (method, self.era()) {
            ("tools/list", _) if self.request.text(&["params", "cursor"]).is_some() => {
                return Err(Stop::invalid(
                    code::INVALID_PARAMS,
                    "/mcp lists all tools at once, and gives no cursors",
                ));
            }
            ("tools/list", _) => return self.list_combined().await,
            ("subscriptions/listen", Era::Modern) => return self.subscribe_combined().await,
            ("server/discover", Era::Modern) => json!({
                "supportedVersions": [MODERN_VERSION],
                "capabilities": capabilities,
                "ttlMs": 0,
                "cacheScope": "private",
                "_meta": {meta::SERVER: implementation()},
            }),
            ("initialize", Era::Legacy) => {
                let wanted = self.request.text(&["params", "protocolVersion"]).unwrap_or_default();
                let version =
                    LEGACY_VERSIONS.into_iter().find(|known| *known == wanted).unwrap_or(LEGACY_VERSION);
                json!({"protocolVersion": version, "capabilities": capabilities, "serverInfo": implementation()})
            }
            ("ping", Era::Legacy) => json!({}),
            ("logging/setLevel", Era::Legacy) => {
                self.client.set_log_level(&self.required("level")?)?;
                json!({})
            }
            _ => {
                let reason =
                    "/mcp does not know this method; it offers tools, and /mcp/<upstream> everything else";
                return Err(Stop::invalid(code::METHOD_NOT_FOUND, reason));
            }
        };
        Ok(own_result(&self.request, result).into())
    }

    pub(super) async fn call_combined(&mut self) -> Result<Reply, Stop> {
        let (offered, generation, client_era) = (self.required("name")?, self.generation.clone(), self.era());
        if offered == DELEGATE_TO {
            return Box::pin(self.delegate()).await;
        }
        let unknown = || {
            let name: String = offered.chars().take(128).collect();
            Stop::invalid(
                code::INVALID_PARAMS,
                format!("unknown tool {name:?}; tools are named <upstream>__<tool>"),
            )
        };
        let (name, upstream) = generation
            .upstreams()
            .iter()
            .find(|(name, _)| names::is_from(&offered, name))
            .ok_or_else(unknown)?;
        let spelled = offered.get(name.len() + 2..).unwrap_or_default();

        let found = if names::is_shortened(&offered) || self.may_be_granted(name, spelled) {
            self.look_up(name, upstream, &offered, spelled).await.map_err(Stop::by(name))?
        } else {
            None
        };
        let Some((shared, (tool, definition))) = found else {
            // An agent is told that it lacks the grant, and not which tools exist beyond its grants.
            let target = generation.target(name, spelled, false);
            if !self.grants(&target) {
                Box::pin(self.permit(&target, None)).await?;
            }
            return Err(unknown());
        };

        let target = self.pinned_target(name, &tool, Some(&definition)).await?;
        self.request = translated(&self.request, &tool, shared.era)?;
        let permitted = self.permit_through(Some(&shared.connection), &target, Some(&definition)).await;
        let outcome = match permitted {
            Ok(permitted) => self.complete(&permitted, &shared.connection, &target, Some(&definition)).await,
            Err(stop) => Err(stop),
        };
        let mut reply = match outcome {
            Ok(reply) => reply,
            Err(hold) if hold.awaits().is_some() => return Err(hold),
            Err(stop) => stop.reply_to(&self.request).ok_or(Stop::Cancelled)?,
        };
        if client_era != shared.era {
            reply.message = self.translated_back(name, &reply.message, client_era)?;
        }
        Ok(reply)
    }

    /// The connection to use, and the upstream's own name and definition of the tool that it lists as `offered`.
    async fn look_up(
        &self,
        name: &str,
        upstream: &Upstream,
        offered: &str,
        spelled: &str,
    ) -> Result<Option<(Arc<Shared>, (String, Tool))>, Failure> {
        let find = |catalog: &Catalog| {
            let is_it = |(tool, _): &(&str, &Tool)| names::offered(name, tool) == offered;
            let plain = catalog.get(spelled).map(|definition| (spelled, definition)).filter(is_it);
            let found = plain.or_else(|| catalog.tools().find(is_it));
            found.map(|(tool, definition)| (tool.to_owned(), definition.clone()))
        };
        let shared = self.lease(upstream)?.shared(self.era()).await?;
        Ok(self.find_tool(&shared.connection, shared.era, find).await?.map(|found| (shared, found)))
    }

    fn translated_back(&self, upstream: &str, answer: &Message, era: Era) -> Result<Message, Stop> {
        let kind = answer.text(&["result", "resultType"]);
        if era == Era::Legacy && kind.is_some_and(|kind| kind != "complete") {
            let sentence = format!(
                "Upstream `{upstream}` needs input that only a client of MCP {MODERN_VERSION} can give."
            );
            let result = json!({"content": [{"type": "text", "text": sentence}], "isError": true});
            return Ok(Message::result(self.request.id(), &result.to_string()));
        }
        let complete = answer.edited(|edit, root| {
            if let Some(result) = root.get("result").filter(|_| era == Era::Modern) {
                edit.set(result, "resultType", r#""complete""#);
            }
        });
        complete.map_err(Stop::by(upstream))
    }
}

/// `call` under the upstream's name for the tool and in its era. Nothing is declared that `/mcp` could not carry
/// back: tasks, or questions from one era to the other.
fn translated(call: &Message, tool: &str, era: Era) -> Result<Message, JsonError> {
    let call = call.removing(&["params"], |key| key == "task")?;
    let was_modern = call.is_modern();
    call.edited(|edit, root| {
        let Some(params) = root.get("params") else { return };
        edit.set(params, "name", &quote(tool));
        match (params.get("_meta").filter(|meta| meta.kind() == Kind::Object), era) {
            (None, Era::Legacy) => {}
            (Some(own), Era::Legacy) => {
                edit.retain(own, |key| !was_modern || !key.starts_with(meta::PREFIX));
            }
            (None, Era::Modern) => {
                edit.set(params, "_meta", &own_meta().to_string());
            }
            (Some(own), Era::Modern) if was_modern => {
                if let Some(capabilities) =
                    own.get(meta::CAPABILITIES).filter(|all| all.get("extensions").is_some())
                {
                    edit.retain(capabilities, |key| key != "extensions");
                }
            }
            (Some(own), Era::Modern) => {
                edit.set(own, meta::VERSION, &quote(MODERN_VERSION)).set(own, meta::CAPABILITIES, "{}");
            }
        }
    })
}

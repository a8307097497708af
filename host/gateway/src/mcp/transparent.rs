//! The requests other than calls, for a client that takes us for one upstream.

use std::sync::Arc;

use serde_json::json;
use wardpost_mcp::protocol::{Era, LEGACY_VERSIONS, code};
use wardpost_mcp::{Connection, Message};
use wardpost_model::json::{Node, quote};
use wardpost_model::{Origin, reason};

use super::call::has_masked_structure;
use super::handling::Handling;
use super::reply::{Reply, Stop, own_result};
use crate::Target;
use crate::pipeline::unrecorded;

impl Handling {
    pub(super) async fn transparent(&mut self, upstream: &str, method: &str) -> Result<Reply, Stop> {
        let (needs, list) = match method {
            "initialize" | "server/discover" | "ping" | "logging/setLevel" | "tools/list" => (None, None),
            "subscriptions/listen"
            | "tasks/list"
            | "tasks/get"
            | "tasks/result"
            | "tasks/update"
            | "tasks/cancel" => (None, None),
            "resources/list" => (Some("resources/read"), Some("resources")),
            "resources/templates/list" => (Some("resources/read"), Some("resourceTemplates")),
            "resources/subscribe" | "resources/unsubscribe" => (Some("resources/read"), None),
            "prompts/list" => (Some("prompts/get"), Some("prompts")),
            "completion/complete" => match self.request.text(&["params", "ref", "type"]).as_deref() {
                Some("ref/prompt") => (Some("prompts/get"), None),
                _ => (Some("resources/read"), None),
            },
            _ if self.passes(upstream, method) => (None, None),
            _ => {
                let advice =
                    format!("to let it through unjudged, add it to upstreams.{upstream}.pass_methods");
                return Err(Stop::invalid(
                    code::METHOD_NOT_FOUND,
                    format!("Wardpost does not know this method; {advice}"),
                ));
            }
        };
        let mut target = Target::reading(upstream, needs.unwrap_or(method));
        if needs.is_some() && !self.grants(&target) {
            return self.ungranted(&target, list).await;
        }
        // Only here may a task choose the tool that the answer is judged as, and with it the plugins.
        if let Some(task) = self.request.text(&["params", "taskId"])
            && (matches!(method, "tasks/get" | "tasks/result" | "tasks/update" | "tasks/cancel")
                || self.passes(upstream, method))
            && let Some(called) = self.own_task(upstream, &task).await?
        {
            target = called;
        }
        if method == "subscriptions/listen" {
            let watched =
                self.request.at(&["params", "notifications", "taskIds"]).into_iter().flat_map(Node::items);
            for task in watched.filter_map(Node::as_str).map(String::from).collect::<Vec<_>>() {
                self.own_task(upstream, &task).await?;
            }
        }
        if matches!(method, "tasks/update" | "completion/complete") || self.passes(upstream, method) {
            self.refuse_if_suspended(&target).await?;
        }

        let connection = self.connection(upstream).await?;
        if self.passes(upstream, method) {
            self.note_state();
        } else {
            self.request = self.client.screen(&self.generation, &self.claims, &target, &self.request).await?;
        }
        let mut reply = match method {
            "subscriptions/listen" => return self.subscribe(upstream, &connection).await,
            _ if connection.is_shared() => self.relay_shared(upstream, method, &connection, &target).await?,
            _ => self.relay(&connection, &target).await?,
        };
        reply.message = match method {
            "tools/list" if reply.message.at(&["result"]).is_some() => {
                self.guard_tool_page(upstream, &connection, &reply.message).await?
            }
            "tasks/list" => {
                self.guard(&target, Origin::Result, &self.own_tasks(upstream, &reply.message)?).await?
            }
            "initialize" | "server/discover" => {
                self.guard(&target, Origin::Description, &reply.message).await?
            }
            _ if list.is_some() => self.guard(&target, Origin::Description, &reply.message).await?,
            _ => self.guard(&target, Origin::Result, &reply.message).await?,
        };
        if has_masked_structure(&reply.message) {
            reply.message = self.fit_output_schema(reply.message, &connection, &target).await?;
        }
        Ok(reply)
    }

    pub(super) async fn guard(
        &self,
        target: &Target,
        origin: Origin,
        answer: &Message,
    ) -> Result<Message, Stop> {
        let body = answer.body();
        Ok(answer.rewritten(self.client.judge(&self.generation, &self.claims, target, origin, body).await?))
    }

    /// For a message that is no call, and yet carries the agent's words to the upstream.
    pub(super) async fn refuse_if_suspended(&self, target: &Target) -> Result<(), Stop> {
        let standing =
            self.client.door.gateway.standing(&self.generation, &self.client.agent, &self.claims).await;
        match standing.map_err(|error| unrecorded(&self.generation, &error, false))?.objection {
            Some(grounds) if grounds.reason == reason::AGENT_SUSPENDED => {
                self.permit(&target.clone().refused(grounds), None).await.map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Clients list everything on connecting and take an error for a broken server, so a list is merely empty.
    async fn ungranted(&self, target: &Target, list: Option<&str>) -> Result<Reply, Stop> {
        let Some(list) = list else {
            // The pipeline refuses it for the same lack of a grant, and records that.
            return Err(self.permit(target, None).await.err().unwrap_or(Stop::Cancelled));
        };
        Ok(own_result(&self.request, json!({list: [], "ttlMs": 0, "cacheScope": "private"})).into())
    }

    /// On a shared connection, what would change the server for every client is kept to this one.
    async fn relay_shared(
        &mut self,
        upstream: &str,
        method: &str,
        connection: &Arc<Connection>,
        target: &Target,
    ) -> Result<Reply, Stop> {
        match method {
            _ if self.era() == Era::Modern => {}
            "initialize" => return self.repeat_greeting(upstream).await,
            "logging/setLevel" => {
                self.client.set_log_level(&self.required("level")?)?;
                self.request = self.request.replacing(&["params", "level"], r#""debug""#)?;
            }
            "resources/subscribe" => {
                let lease = self.lease(self.upstream(upstream)?).map_err(Stop::by(upstream))?;
                self.client.watch(&self.required("uri")?, &lease);
            }
            "resources/unsubscribe" => {
                self.client.unwatch(&self.required("uri")?);
                return Ok(own_result(&self.request, json!({})).into());
            }
            _ => {}
        }
        self.relay(connection, target).await
    }

    /// The server's answer to Wardpost's own `initialize`, under the client's version if that is the older.
    async fn repeat_greeting(&self, upstream: &str) -> Result<Reply, Stop> {
        let lease = self.lease(self.upstream(upstream)?).map_err(Stop::by(upstream))?;
        let shared = lease.shared(Era::Legacy).await.map_err(Stop::by(upstream))?;
        let greeting = shared.greeting.replacing(&["id"], self.request.id())?;
        let path = ["result", "protocolVersion"];
        let wanted = self.request.text(&["params", "protocolVersion"]).unwrap_or_default();
        if LEGACY_VERSIONS.contains(&&*wanted) && greeting.text(&path).is_some_and(|agreed| wanted < agreed) {
            return Ok(greeting.replacing(&path, &quote(&wanted))?.into());
        }
        Ok(greeting.into())
    }

    fn own_tasks(&self, upstream: &str, answer: &Message) -> Result<Message, Stop> {
        let is_own = |task: &Node<'_>| {
            let id = task.get("taskId").and_then(Node::as_str).unwrap_or_default();
            self.known_task(upstream, &id).is_some()
        };
        let tasks = answer.at(&["result", "tasks"]).into_iter().flat_map(Node::items);
        let own: Vec<&str> = tasks.filter(is_own).map(Node::raw).collect();
        Ok(answer.replacing(&["result", "tasks"], &format!("[{}]", own.join(",")))?)
    }
}

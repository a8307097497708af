//! A call's way through the pipeline: judged, forwarded, and its result judged.

use std::sync::Arc;

use wardpost_mcp::protocol::code;
use wardpost_mcp::{Connection, Message, Tool, headers, outgoing, readable};
use wardpost_model::credentials::Unresolvable;
use wardpost_model::json::Kind;
use wardpost_model::{Grounds, reason};

use super::client::Route;
use super::handling::Handling;
use super::reply::{DECISION_KEY, Reply, Stop};
use crate::credentials::upstream_lacks;
use crate::redaction::{MarkerKind, fit_output, has_marker};
use crate::{Earlier, Permitted, Request, Target};

impl Handling {
    /// A `tools/call`, `resources/read` or `prompts/get` in the upstream's own names.
    pub(super) async fn call(&mut self, upstream: &str) -> Result<Reply, Stop> {
        let (target, tool) = match &*self.request.method() {
            "tools/call" => self.identify(upstream).await?,
            method => {
                self.required(if method == "prompts/get" { "name" } else { "uri" })?;
                (Target::reading(upstream, method), None)
            }
        };
        let early = if self.may_write_file(&target) { Some(self.connection(upstream).await?) } else { None };
        let permitted = self.permit_through(early.as_ref(), &target, tool.as_ref()).await?;
        let connection = self.connection(upstream).await?;
        self.complete(&permitted, &connection, &target, tool.as_ref()).await
    }

    /// What is being called, with its definition if that matters.
    async fn identify(&self, upstream: &str) -> Result<(Target, Option<Tool>), Stop> {
        let name = self.required("name")?;
        let plain = self.generation.target(upstream, &name, false);
        let settings = self.generation.config().upstreams.get(upstream);
        let is_pinned = self.pins_tools(upstream);
        let matters = is_pinned
            || settings.is_some_and(|settings| settings.trust_annotations)
            || self.headers.as_ref().is_some_and(headers::has_arguments);
        if !matters || !self.may_be_granted(upstream, &name) {
            return Ok((plain, None));
        }
        let connection = self.connection(upstream).await?;
        match self.find_tool(&connection, self.era(), |catalog| catalog.get(&name).cloned()).await {
            Ok(tool) => Ok((self.pinned_target(upstream, &name, tool.as_ref()).await?, tool)),
            // Calling this `not_granted` would blame the policy for a dead upstream.
            Err(failure) if is_pinned || !self.grants(&plain) => Err(Stop::by(upstream)(failure)),
            Err(_) => Ok((plain, None)),
        }
    }

    /// Puts on record a call, as it was `sent`, whose tool could not even be looked up for want of a credential.
    pub(super) async fn deny_unresolvable(
        &self,
        sent: &Message,
        upstream: &str,
        cause: &Unresolvable,
    ) -> Result<Reply, Stop> {
        let name = sent.text(&["params", "name"]).unwrap_or_default();
        let target = match self.client.route {
            Route::Combined => self.generation.named_target(name.into(), None),
            Route::Transparent(_) => self.generation.target(upstream, &name, false),
        };
        self.permit(&target.refused(upstream_lacks(cause)), None).await.and(Err(Stop::Cancelled))
    }

    /// Whether the answer could depend on the upstream at all. If not, a refusal need not wait for it.
    pub(super) fn may_be_granted(&self, upstream: &str, tool: &str) -> bool {
        [false, true]
            .into_iter()
            .any(|read_only| self.grants(&self.generation.target(upstream, tool, read_only)))
    }

    pub(super) async fn permit(&self, target: &Target, tool: Option<&Tool>) -> Result<Permitted, Stop> {
        self.permit_through(None, target, tool).await
    }

    /// The same for a call that will go through `connection`, by which a file that it writes is read first.
    pub(super) async fn permit_through(
        &self,
        connection: Option<&Arc<Connection>>,
        target: &Target,
        tool: Option<&Tool>,
    ) -> Result<Permitted, Stop> {
        if let (Some(tool), Some(sent)) = (tool, &self.headers)
            && sent.contains_key("mcp-method")
        {
            headers::check_arguments(tool, &self.request, sent)
                .map_err(|mismatch| Stop::bad_request(code::HEADER_MISMATCH, mismatch))?;
        }
        // Rules name arguments, and a server might find names in a string or a list where they see none.
        let arguments =
            self.request.at(&["params", "arguments"]).filter(|_| self.request.method() == "tools/call");
        if arguments.is_some_and(|arguments| !matches!(arguments.kind(), Kind::Object | Kind::Null)) {
            return Err(Stop::invalid(code::INVALID_PARAMS, "params.arguments must be an object"));
        }
        let (gateway, state) = (&self.client.door.gateway, self.request.text(&["params", "requestState"]));
        let is_state_known = match &state {
            Some(state) => Box::pin(gateway.is_known_state(target.tool(), state)).await,
            None => false,
        };
        let arguments = outgoing::call(&self.request, is_state_known, self.generation.config().limits)?;
        let request = Request { agent: self.client.agent.clone(), target: target.clone(), arguments };
        let file = match connection.filter(|_| self.may_write_file(target)) {
            Some(connection) => Box::pin(self.file_write(connection)).await?,
            None => None,
        };
        let state =
            state.or_else(|| self.request.at(&["params", "inputResponses"]).map(|_| Default::default()));
        let earlier = Earlier { state: state.as_deref(), awaited: self.awaited.as_deref() };
        // Finding the tool again may have taken a while, and a call that nobody wants must not spend its approval.
        if earlier.awaited.is_some() && self.is_abandoned() {
            return Err(Stop::Cancelled);
        }
        Ok(gateway.judge_call(self.generation.clone(), request, &self.claims, Some(earlier), file).await?)
    }

    /// Forwards the call, and judges whatever answers it: a result, an error or a demand for input.
    pub(super) async fn complete(
        &mut self,
        permitted: &Permitted,
        connection: &Arc<Connection>,
        target: &Target,
        tool: Option<&Tool>,
    ) -> Result<Reply, Stop> {
        let mut reply = self.forward(permitted, connection, target, tool).await?;
        let upstream = &connection.spec().name;
        self.client.door.tasks.note(upstream, &reply.message, &self.client.agent, target);

        // A tool must not be able to pass its own words off as the gateway's decision.
        let answer = reply.message.removing(&["result", "_meta"], |key| key == DECISION_KEY);
        let answer = answer.map_err(Stop::by(upstream))?;
        let answer = answer.rewritten(permitted.mask_answer(answer.body()).map_err(Stop::by(upstream))?);
        let body = answer.body();
        let payload = match readable::payload(body, self.generation.config().limits) {
            Ok(payload) => payload,
            Err(error) => {
                let grounds = Grounds::of_host(reason::TOO_LARGE, error.to_string());
                return Err(Box::pin(permitted.withhold_result(grounds)).await.into());
            }
        };
        let passed = permitted.judge_result(payload).await?;
        (reply.message, reply.findings) = (answer.rewritten(passed.message), passed.findings);
        if has_masked_structure(&reply.message) {
            reply.message = Box::pin(self.fit_output_schema(reply.message, connection, target)).await?;
        }
        if reply.message.text(&["result", "resultType"]).is_some_and(|kind| kind == "input_required") {
            let state = reply.message.text(&["result", "requestState"]).unwrap_or_default();
            Box::pin(permitted.expect_retry(&state)).await;
        }
        Ok(reply)
    }

    /// `answer`, which has markers in its structured content, as the `outputSchema` of `target` allows it.
    pub(super) async fn fit_output_schema(
        &self,
        answer: Message,
        connection: &Arc<Connection>,
        target: &Target,
    ) -> Result<Message, Stop> {
        let name = target.tool().split_once("__").map_or("", |(_, bare)| bare);
        let tool = connection.find_tool(self.era(), |catalog| catalog.get(name).cloned()).await;
        // The call has run, so a server that will not list its tools now does not cost the agent its result.
        let definition: Option<serde_json::Value> =
            tool.ok().flatten().and_then(|tool| serde_json::from_str(&tool.definition).ok());
        match definition.as_ref().and_then(|definition| definition.get("outputSchema")) {
            Some(schema) => Ok(answer.rewritten(fit_output(answer.body(), schema)?)),
            None => Ok(answer),
        }
    }
}

pub(super) fn has_masked_structure(answer: &Message) -> bool {
    let content = answer.at(&["result", "structuredContent"]);
    content.is_some_and(|content| has_marker(content.raw(), &MarkerKind::ALL))
}

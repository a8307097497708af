//! The one path that every call and result takes: judge, record, and only then let through.

mod counters;
mod host_checks;
mod judgement;
mod protected;
mod record;
mod rehearsal;
mod shadow;
mod stages;

use std::sync::Arc;

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::config::Agent;
use wardpost_model::json::Json;
use wardpost_model::{Call, Decision, Event, Hop, Origin, Outcome, Payload, Run, reason};
use wardpost_store::{Entry, RunUpdate};

pub(crate) use counters::Scratch;
use counters::Tabs;
use judgement::Judgement;
pub(crate) use protected::Protected;
use record::RecordedArguments;
pub use rehearsal::{Rehearsal, Rehearsed, Scene};

use crate::{Gateway, Generation, Target};

/// A call as a front door hands it in.
pub struct Request {
    /// The authenticated agent.
    pub agent: String,
    /// What it calls.
    pub target: Target,
    /// The arguments, inside the message that would be forwarded.
    pub arguments: Payload,
}

/// A call that was allowed and is in the audit log. Only the pipeline makes one, and forwarding takes one.
pub struct Permitted {
    context: Context,
    message: Json,
    decision: Decision,
}

/// What the judgements of one call and of its results share.
struct Context {
    gateway: Gateway,
    generation: Arc<Generation>,
    call: Arc<Call>,
    arguments: RecordedArguments,
}

/// Text that was let through, perhaps redacted, with the decision that did so.
pub(crate) struct Passed {
    pub(crate) message: Json,
    pub(crate) decision: Decision,
}

impl Permitted {
    /// The whole message to forward, with any redactions made.
    pub fn message(&self) -> &Json {
        &self.message
    }

    /// The generation that judged the call, and will judge its result.
    pub fn generation(&self) -> &Arc<Generation> {
        &self.context.generation
    }

    /// The decision that allowed it.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// Judges what the tool answered. Returns the whole message that carries it, with any redactions made.
    pub async fn judge_result(&self, result: Payload) -> Result<Json, Box<Decision>> {
        Ok(self.context.judge_text(Origin::Result, result).await?.message)
    }
}

impl Gateway {
    /// Judges a call and commits the decision.
    pub async fn judge_call(
        &self,
        generation: Arc<Generation>,
        request: Request,
    ) -> Result<Permitted, Box<Decision>> {
        let run = self.run(&generation, &request.agent).await?;
        let undecided = request.target.undecided.clone();
        let call = generation.call(request, run.into());
        let tabs = self.tabs(&call);
        let mut judgement = generation.judge_call(&call, undecided, &tabs).await;

        let message = judgement.cleaned(&call.arguments);
        let decision = judgement.decision(call.id, &call, &generation);
        let arguments = RecordedArguments::new(&call.arguments, &judgement);
        let context = Context { gateway: self.clone(), generation, call, arguments };
        context.record(&decision, judgement, &context.call.arguments).await?;
        if decision.verdict != Outcome::Allow {
            return Err(Box::new(decision));
        }
        tabs.spend();
        Ok(Permitted { context, message, decision })
    }

    /// Judges text from an upstream that is not the answer to a call in hand, such as a tool's description.
    /// Returns the whole message that carries it, with any redactions made.
    pub async fn judge_text(
        &self,
        generation: Arc<Generation>,
        agent: &str,
        target: Target,
        origin: Origin,
        text: Payload,
    ) -> Result<Json, Box<Decision>> {
        let request = Request { agent: agent.to_owned(), target, arguments: Payload::empty() };
        Ok(self.judge_alone(generation, request, origin, text).await?.message)
    }

    /// Judges `text` and not the call that it came from.
    pub(crate) async fn judge_alone(
        &self,
        generation: Arc<Generation>,
        request: Request,
        origin: Origin,
        text: Payload,
    ) -> Result<Passed, Box<Decision>> {
        let run = self.run(&generation, &request.agent).await?;
        let call = generation.call(request, run.into());
        let masking = generation.mask_only(&call, &self.tabs(&call)).await;
        let arguments = RecordedArguments::new(&call.arguments, &masking);
        Context { gateway: self.clone(), generation, call, arguments }.judge_text(origin, text).await
    }

    async fn run(&self, generation: &Generation, agent: &str) -> Result<Run, Box<Decision>> {
        self.shared.store.run(agent).await.map_err(|error| unrecorded(generation, &error, false))
    }

    fn tabs(&self, call: &Call) -> Tabs {
        Tabs::open(&self.shared.counters, &self.shared.shadow_counters, call)
    }
}

impl Generation {
    fn call(&self, request: Request, scene: Scene) -> Arc<Call> {
        let Request { agent, target: Target { tool, operation, operation_from, .. }, arguments } = request;
        // An agent that this generation does not know has no rights.
        let stranger = Agent::default();
        let hop = |agent: &String| {
            let rights = self.config().agents.get(agent).unwrap_or(&stranger);
            Hop {
                agent: agent.clone(),
                may_call: rights.may_call.spellings(),
                may_delegate: rights.may_delegate.spellings(),
                can_call: rights.may_call.covers(&tool, operation),
                can_delegate: rights.may_delegate.covers(&tool, operation),
            }
        };
        let chain = scene.delegators.iter().chain([&agent]).map(hop).collect();
        let (id, time, arguments) =
            (Uuid::now_v7(), scene.time.unwrap_or_else(Timestamp::now), Arc::new(arguments));
        Arc::new(Call { id, time, agent, tool, operation, operation_from, arguments, run: scene.run, chain })
    }
}

impl Context {
    async fn judge_text(&self, origin: Origin, text: Payload) -> Result<Passed, Box<Decision>> {
        let (text, tabs) = (Arc::new(text), self.gateway.tabs(&self.call));
        let mut judgement = self.generation.judge_text(&self.call, origin, &text, &tabs).await;
        let message = judgement.cleaned(&text);
        let decision = judgement.decision(Uuid::now_v7(), &self.call, &self.generation);
        // Every listing of tools passes through here; only one in which something was found is worth a record.
        if origin == Origin::Result || judgement.is_notable() {
            self.record(&decision, judgement, &text).await?;
        }
        if decision.verdict != Outcome::Allow {
            return Err(Box::new(decision));
        }
        tabs.spend();
        Ok(Passed { message, decision })
    }

    /// Waits for the commit, except for a result that changes nothing and in which nothing was found.
    async fn record(
        &self,
        decision: &Decision,
        judgement: Judgement,
        payload: &Payload,
    ) -> Result<(), Box<Decision>> {
        let (store, origin) = (&self.gateway.shared.store, judgement.origin);
        let awaited = origin == Origin::Arguments || judgement.is_notable();
        let labels = judgement.new_labels(&self.call.run);
        let redacted = origin != Origin::Arguments && judgement.redacts();
        let run = Some(RunUpdate { id: self.call.run.id.clone(), labels, redacted });
        let judged = Box::new(record::judged(self, decision.clone(), judgement, payload));
        let event = if origin == Origin::Arguments { Event::Call(judged) } else { Event::Result(judged) };
        if !awaited {
            store.enqueue(Entry { event, run }).await;
            return Ok(());
        }
        let committed = store.commit(Entry { event, run }).await;
        committed.map_err(|error| unrecorded(&self.generation, &error, origin == Origin::Result))
    }
}

/// The denial of something that the store could not take. It is the one decision that has no record.
fn unrecorded(generation: &Generation, error: &wardpost_store::Error, executed: bool) -> Box<Decision> {
    tracing::error!("denying a call, because the audit log is unavailable: {error}");
    let message = if executed {
        "The tool ran, but Wardpost withheld its result because the audit log is unavailable."
    } else {
        "Wardpost denied this call because the audit log is unavailable; try again later."
    };
    Box::new(generation.denial(reason::AUDIT_UNAVAILABLE, message.into(), executed))
}

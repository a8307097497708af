//! Makes the message that a tool gets out of the call that was judged: redactions are made, credentials are filled
//! in, and a file's hidden text is put back. Plugins and the log see none of the last two.

use wardpost_model::json::{Json, Limits};
use wardpost_model::{Call, Grounds, HOOK_UPSTREAM, Operation, Payload, Remedy, reason};
use wardpost_policy::{Evaluation, Policy};
use wardpost_redaction::{FileCall, MarkerKind};

use crate::credentials::fill::{CredentialFiller, Document};
use crate::engine::Engine;
use crate::markers;
use crate::restore::{FileWrite, OpenFile, PendingWrite};

/// Who carries an allowed call to its tool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// The gateway forwards it, with credentials filled in.
    Gateway,
    /// The agent runs the tool by itself.
    Agent,
    /// The frontend has refused it already.
    Nobody,
}

/// A call as its tool is to get it.
pub(crate) struct Outgoing {
    pub(crate) message: Json,
    /// The ids of the credentials that it needs.
    pub(crate) credentials: Vec<String>,
    pub(crate) pending_write: Option<Box<PendingWrite>>,
}

/// The making of one call's [`Outgoing`] message.
#[derive(Clone, Copy)]
pub(crate) struct Preparation<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) policy: &'a Policy,
    pub(crate) call: &'a Call,
    pub(crate) delivery: Delivery,
}

impl Preparation<'_> {
    /// Prepares the call, or turns `evaluation` into a denial, so that nobody is asked to approve a call that could not
    /// go. `file` is the file that the call writes, if any.
    pub(crate) async fn run(self, evaluation: &mut Evaluation, file: Option<FileWrite>) -> Outgoing {
        let message = evaluation.redact(&self.call.arguments);
        let mut outgoing = Outgoing { message, credentials: Vec::new(), pending_write: None };
        let prepared = match file {
            _ if evaluation.is_denied() => Ok(()),
            _ if self.delivery == Delivery::Nobody => {
                Err(Grounds::of_host(reason::NOT_GRANTED, "it cannot be forwarded"))
            }
            Some(file) => Box::pin(self.prepare_write(evaluation, file, &mut outgoing)).await,
            None => self.prepare_other(&mut outgoing).await,
        };
        evaluation.apply_deferred();
        if let Err(grounds) = prepared {
            evaluation.add_answer(None, Remedy::Deny, grounds);
        }
        outgoing
    }

    async fn prepare_other(self, outgoing: &mut Outgoing) -> Result<(), Grounds> {
        let Self { engine, call, delivery, .. } = self;
        // A coding agent's shell would write a placeholder as it is. Any other is filled in, refused or not ours to send.
        let is_shell = delivery == Delivery::Agent && call.tool.upstream() == Some(HOOK_UPSTREAM);
        let kinds: &[_] = if is_shell { &MarkerKind::ALL } else { &[MarkerKind::Redaction] };
        if self.could_store_marker() && markers::may_have(&call.arguments, kinds) {
            Box::pin(markers::refuse_issued(&engine.store, call.arguments.leaves().collect(), kinds)).await?;
        }
        self.fill_credentials(None, outgoing).await
    }

    async fn prepare_write(
        self,
        evaluation: &mut Evaluation,
        FileWrite { call: file_call, read }: FileWrite,
        outgoing: &mut Outgoing,
    ) -> Result<(), Grounds> {
        let Self { engine, policy, call, .. } = self;
        let (store, vault) = (&engine.store, engine.broker.vault());
        let file = match read {
            Some(read) => OpenFile::read(engine, policy, &vault, call, file_call, read).await?,
            None => None,
        };
        let view = file.as_ref().map_or("", |file| file.masked.view());
        self.fill_credentials(Some((file_call, view)), outgoing).await?;
        let arguments = call.arguments.root_in(&outgoing.message);
        let Some(file) = file else {
            let sent = Payload::new(arguments, Limits::NONE).ok().filter(|_| self.could_store_marker());
            let leaves = sent.iter().flat_map(Payload::leaves).collect();
            return markers::refuse_issued(store, leaves, &MarkerKind::ALL).await;
        };
        if evaluation.has_deferred() && file.has_searches(arguments, policy.config().limits.bytes) {
            evaluation.downgrade_deferred();
        }
        let restored = file.restore(policy, store, &vault, arguments).await?;
        if restored.removed > 0 {
            let message = format!("The change removes {} of the file's hidden texts.", restored.removed);
            evaluation.add_answer(None, Remedy::Alert, Grounds::of_host(reason::REDACTED_CONTENT, message));
        }
        (outgoing.message, outgoing.pending_write) = (restored.message, restored.pending.map(Box::new));
        Ok(())
    }

    /// Does nothing unless the gateway forwards the call. `file` is the file that it writes, with its present text as the
    /// agent sees it.
    async fn fill_credentials(
        self,
        file: Option<(FileCall, &str)>,
        outgoing: &mut Outgoing,
    ) -> Result<(), Grounds> {
        if self.delivery == Delivery::Gateway
            && let Some(filler) =
                CredentialFiller::for_call(&self.engine.broker, self.policy.config(), self.call).await?
        {
            let document = file.map(|(call, view)| Document { call, lines: view.lines().collect() });
            let filled = filler.fill(self.call, &outgoing.message, document.as_ref());
            (outgoing.message, outgoing.credentials) = filled.map_err(|grounds| *grounds)?;
        }
        Ok(())
    }

    fn could_store_marker(self) -> bool {
        could_store_marker(self.policy, self.call)
    }
}

/// Whether a marker in `call` could end up in place of the text that it hides. A task is only read by another agent.
pub(crate) fn could_store_marker(policy: &Policy, call: &Call) -> bool {
    call.operation != Operation::Read
        && !call.tool.is_delegation()
        && !policy.config().gateway.allow_redacted.matches(&call.tool)
}

//! Makes the message that a tool gets out of the call that was judged: redactions are made, credentials are filled
//! in, and a file's hidden text is put back. Plugins and the log see none of the last two.

use wardpost_model::json::{Json, Limits};
use wardpost_model::{Call, DELEGATE_TO, Grounds, Operation, Payload, Remedy, reason};

use super::judgement::Judgement;
use super::markers;
use super::restore::{FileWrite, OpenFile, PendingWrite};
use crate::credentials::Document;
use crate::redaction::{FileCall, MarkerKind};
use crate::{Gateway, Generation};

/// A call as its tool is to get it.
pub(super) struct Outgoing {
    pub(super) message: Json,
    /// The ids of the credentials that it needs.
    pub(super) credentials: Vec<String>,
    pub(super) pending_write: Option<Box<PendingWrite>>,
}

impl Outgoing {
    pub(super) fn new(message: Json) -> Self {
        Self { message, credentials: Vec::new(), pending_write: None }
    }
}

impl Gateway {
    /// Prepares `call`, or turns `judgement` into a denial, so that nobody is asked to approve a call that could not
    /// go. Credentials are filled in only if Wardpost `forwards` it.
    pub(super) async fn prepare(
        &self,
        generation: &Generation,
        call: &Call,
        judgement: &mut Judgement,
        forwards: bool,
        file: Option<FileWrite>,
    ) -> Outgoing {
        let mut outgoing = Outgoing::new(judgement.cleaned(&call.arguments));
        let prepared = match file {
            _ if judgement.is_denied() => Ok(()),
            Some(file) => {
                Box::pin(self.prepare_write(generation, call, judgement, forwards, file, &mut outgoing)).await
            }
            None => self.prepare_other(generation, call, forwards, &mut outgoing).await,
        };
        judgement.weigh_deferred();
        if let Err(grounds) = prepared {
            judgement.weigh(None, Remedy::Deny, grounds);
        }
        outgoing
    }

    async fn prepare_other(
        &self,
        generation: &Generation,
        call: &Call,
        forwards: bool,
        outgoing: &mut Outgoing,
    ) -> Result<(), Grounds> {
        // A coding agent's shell would write a placeholder as it is. Any other is filled in, refused or not ours to send.
        let is_shell =
            || !forwards && call.tool.split_once("__").is_some_and(|(it, _)| it == crate::hook::UPSTREAM);
        let kinds: &[_] = if is_shell() { &MarkerKind::ALL } else { &[MarkerKind::Redaction] };
        if could_store(generation, call) && markers::may_have(&call.arguments, kinds) {
            Box::pin(markers::refuse_issued(&self.shared.store, call.arguments.leaves().collect(), kinds))
                .await?;
        }
        if forwards {
            self.fill(generation, call, None, outgoing).await?;
        }
        Ok(())
    }

    async fn prepare_write(
        &self,
        generation: &Generation,
        call: &Call,
        judgement: &mut Judgement,
        forwards: bool,
        FileWrite { call: file_call, read }: FileWrite,
        outgoing: &mut Outgoing,
    ) -> Result<(), Grounds> {
        let (store, vault) = (&self.shared.store, self.shared.broker.vault());
        let file = match read {
            Some(read) => OpenFile::read(generation, &vault, call, file_call, read).await?,
            None => None,
        };
        if forwards {
            let view = file.as_ref().map_or("", |file| file.masked.view());
            self.fill(generation, call, Some((file_call, view)), outgoing).await?;
        }
        let arguments = call.arguments.root_in(&outgoing.message);
        let Some(file) = file else {
            let sent = Payload::new(arguments, Limits::NONE).ok().filter(|_| could_store(generation, call));
            let leaves = sent.iter().flat_map(Payload::leaves).collect();
            return markers::refuse_issued(store, leaves, &MarkerKind::ALL).await;
        };
        if judgement.has_deferred() && file.has_searches(arguments, generation.config().limits.bytes) {
            judgement.excuse_deferred();
        }
        let restored = file.restore(generation, store, &vault, arguments).await?;
        if restored.removed > 0 {
            let message = format!("The change removes {} of the file's hidden texts.", restored.removed);
            judgement.weigh(None, Remedy::Alert, Grounds::of_host(reason::REDACTED_CONTENT, message));
        }
        (outgoing.message, outgoing.pending_write) = (restored.message, restored.pending.map(Box::new));
        Ok(())
    }

    /// `file` is the file that the call writes, with its present text as the agent sees it.
    async fn fill(
        &self,
        generation: &Generation,
        call: &Call,
        file: Option<(FileCall, &str)>,
        outgoing: &mut Outgoing,
    ) -> Result<(), Grounds> {
        if let Some(filler) = self.shared.broker.filler(generation, call).await? {
            let document = file.map(|(call, view)| Document { call, lines: view.lines().collect() });
            let filled = filler.fill(call, &outgoing.message, document.as_ref());
            (outgoing.message, outgoing.credentials) = filled.map_err(|grounds| *grounds)?;
        }
        Ok(())
    }
}

/// Whether a marker in `call` could end up in place of the text that it hides. A task is only read by another agent.
fn could_store(generation: &Generation, call: &Call) -> bool {
    call.operation != Operation::Read
        && call.tool != DELEGATE_TO
        && !generation.config().gateway.allow_redacted.matches(&call.tool)
}

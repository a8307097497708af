//! Fills credentials into a call that the plugins have judged.

use std::collections::HashSet;
use std::sync::Arc;

use wardpost_model::config::Config;
use wardpost_model::credentials::{OPENING, Unresolvable, Vault, fill, fill_known};
use wardpost_model::json::{Json, Limits};
use wardpost_model::{Call, Grounds, Payload, PointerBuffer, reason};
use wardpost_policy::at_field;
use wardpost_redaction::FileCall;

use crate::credentials::broker::Broker;

fn unresolvable(cause: impl ToString) -> Grounds {
    Grounds::of_host(reason::CREDENTIAL_UNRESOLVABLE, cause.to_string())
}

/// The grounds for denying a call whose upstream needs a credential that cannot be had.
pub fn upstream_lacks(cause: &Unresolvable) -> Grounds {
    unresolvable(format!("its upstream needs a credential from the operator, and {cause}"))
}

/// The credentials as they are now, for one call that needs some.
pub(crate) struct CredentialFiller {
    vault: Arc<Vault>,
    /// Those that the upstream's own settings name.
    upstreams: Vec<String>,
    /// The most that values may add to the call, since one short placeholder can stand for a long value.
    room: usize,
}

/// The text of a file in a call. All in it is written as it is, but for a placeholder that is granted there.
pub(crate) struct Document<'a> {
    pub(crate) call: FileCall,
    /// The lines that the file has already. A placeholder in one is not the agent's own, and is never filled in.
    pub(crate) lines: HashSet<&'a str>,
}

impl CredentialFiller {
    /// None if `call` needs no credential. It fails if its upstream lacks one.
    pub(crate) async fn for_call(
        broker: &Broker,
        config: &Config,
        call: &Call,
    ) -> Result<Option<Self>, Grounds> {
        let upstream = config.upstream_of(&call.tool);
        let upstreams: Vec<String> =
            upstream.into_iter().flat_map(|(upstream, _)| upstream.credentials()).map(String::from).collect();
        let has_placeholders = call.arguments.leaves().any(|leaf| leaf.text.contains(OPENING));
        // A task goes to another agent, which is to get the placeholder and never the value.
        if call.tool.is_delegation() || (upstreams.is_empty() && !has_placeholders) {
            return Ok(None);
        }
        let vault = Box::pin(broker.current()).await.map_err(|error| {
            tracing::error!("cannot read the credentials: {error}");
            unresolvable("the credentials cannot be read at present; try again later")
        })?;
        Self::new(vault, config, upstreams).map(Some).map_err(|grounds| *grounds)
    }

    /// It fails if `vault` lacks one of the credentials that the `upstreams` settings name.
    pub(crate) fn new(
        vault: Arc<Vault>,
        config: &Config,
        upstreams: Vec<String>,
    ) -> Result<Self, Box<Grounds>> {
        if let Some(error) = upstreams.iter().find_map(|id| vault.value(id).err()) {
            return Err(upstream_lacks(&error).into());
        }
        Ok(Self { vault, upstreams, room: config.limits.bytes })
    }

    /// `message`, which carries the arguments of `call`, as the upstream is to get it; and the credentials used.
    pub(crate) fn fill(
        &self,
        call: &Call,
        message: &Json,
        document: Option<&Document<'_>>,
    ) -> Result<(Json, Vec<String>), Box<Grounds>> {
        let arguments = Payload::new(call.arguments.root_in(message), Limits::NONE).map_err(unresolvable)?;
        let (mut room, mut used) = (self.room, self.upstreams.clone());
        if arguments.leaves().next().is_none() {
            return Ok((message.clone(), used));
        }
        let mut path = PointerBuffer::default();
        let filled = arguments.rewrite(|leaf| {
            path.move_to(leaf.path);
            let mut value = |id: &str| {
                let value = self.vault.granted(id, call.principal.id(), &call.tool, path.as_str())?;
                room = room.checked_sub(value.len()).ok_or(Unresolvable::TooMany)?;
                if !used.iter().any(|known| known == id) {
                    used.push(id.to_owned());
                }
                Ok(value)
            };
            let filled = match document.filter(|document| document.call.is_document(path.as_str())) {
                Some(document) => document.fill(leaf.text, value),
                None => fill(leaf.text, &mut value),
            };
            filled.map_err(|error| Box::new(at_field(unresolvable(error), path.as_str())))
        })?;
        Ok((filled.map_err(unresolvable)?, used))
    }
}

impl Document<'_> {
    fn fill<'value>(
        &self,
        text: &str,
        mut value: impl FnMut(&str) -> Result<&'value str, Unresolvable>,
    ) -> Result<String, Unresolvable> {
        let fill_line = |line: &str| {
            let is_new = !self.lines.contains(line.trim_end_matches(['\r', '\n']));
            fill_known(line, |id| match is_new.then(|| value(id)) {
                None | Some(Err(Unresolvable::Ungranted(_))) => Ok(None),
                Some(granted) => granted.map(Some),
            })
        };
        text.split_inclusive('\n').map(fill_line).collect()
    }
}

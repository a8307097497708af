//! The few things that the host decides itself, before any plugin is asked.

use serde_json::{Map, json};
use uuid::Uuid;
use wardpost_model::{Call, Decision, Grounds, Operation, Outcome, REDACTION_MARKER, reason};

use super::judgement::shown_field;
use crate::Generation;

fn grounds(reason: &str, message: String, field: Option<&str>) -> Option<Grounds> {
    let detail = field.map(|field| ("field".to_owned(), json!(shown_field(field)))).into_iter().collect();
    Some(Grounds { reason: reason.into(), message: Some(message), detail, ..Grounds::default() })
}

impl Generation {
    /// Why the host denies `call`, if it does. `undecided` is why the tool's operation is unknown, if it is.
    pub(super) fn host_objection(&self, call: &Call, undecided: Option<String>) -> Option<Grounds> {
        let (agent, operation) = (&call.agent, call.operation.as_str());
        if let Some(tie) = undecided {
            return grounds(reason::NOT_GRANTED, format!("{tie}, which the operator must settle"), None);
        }
        if !call.chain.last().is_some_and(|caller| caller.can_call) {
            let message = format!("agent `{agent}` has no grant for this tool as a `{operation}` operation");
            return grounds(reason::NOT_GRANTED, message, None);
        }
        if let Some(field) = self.protected.named_in(call) {
            let message = "it names Wardpost's own configuration, plugins or state, which no tool may touch";
            return grounds(reason::PROTECTED_PATH, message.into(), Some(field));
        }
        if call.run.redacted
            && call.operation != Operation::Read
            && !self.config().gateway.allow_redacted.matches(&call.tool)
            && let Some(leaf) = call.arguments.leaves().find(|leaf| leaf.text.contains(REDACTION_MARKER))
        {
            let message = "it contains a redaction marker, and writing that back would destroy the original text; \
                           change only the lines that you mean to, or have the operator list this tool in \
                           gateway.allow_redacted";
            return grounds(reason::REDACTED_CONTENT, message.into(), Some(leaf.path));
        }
        None
    }

    /// A denial of something that never reached the plugins, such as a message past a limit.
    pub fn denial(&self, reason: &str, message: String, executed: bool) -> Decision {
        Decision {
            id: Uuid::now_v7(),
            verdict: Outcome::Deny,
            reason: Some(reason.into()),
            message: Some(message),
            plugin: None,
            rule: None,
            generation: self.number(),
            detail: if executed { Map::from_iter([("executed".into(), true.into())]) } else { Map::new() },
            alerts: Vec::new(),
        }
    }
}

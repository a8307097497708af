//! The few things that the host decides itself, whatever the plugins say.

use wardpost_model::config::Agent;
use wardpost_model::json::Node;
use wardpost_model::{Call, Grounds, Person, reason};
use wardpost_runtime::LinkCache;

use crate::field::at_field;
use crate::own_commands;
use crate::policy::Policy;
use crate::protected_paths::ProtectedMatch;
use crate::rights::Access;

fn grounds(reason: &str, message: String, field: Option<&str>) -> Option<Grounds> {
    let grounds = Grounds::of_host(reason, message);
    Some(match field {
        Some(field) => at_field(grounds, field),
        None => grounds,
    })
}

/// Why the host denies `call`, if it does.
pub(crate) fn objection(policy: &Policy, call: &Call, links: &LinkCache) -> Option<Grounds> {
    let (agent, operation) = (call.principal.id(), call.operation.as_str());
    let is_chained = call.chain.len() > 1;
    if !is_chained && policy.config().agents.get(agent).is_some_and(Agent::is_delegated_only) {
        let message = format!("agent `{agent}` acts only on delegated tasks, and showed no chain token");
        return grounds(reason::CHAIN_REQUIRED, message, None);
    }
    if !call.chain.last().is_some_and(|caller| caller.can_call) {
        let access =
            Access { tool: &call.tool, operation: call.operation, operation_from: call.operation_from };
        let message = match policy.rights(&call.principal).exclusions(access).next() {
            Some(exclusion) => format!("this tool is in the `may_not_call` of {}", exclusion.holder),
            None => match call.principal.person() {
                Some(person) => person_lacks_grant(policy, person, operation),
                None => format!("agent `{agent}` has no grant for this tool as a `{operation}` operation"),
            },
        };
        return grounds(reason::NOT_GRANTED, message, None);
    }
    if (is_chained || call.tool.is_delegation()) && !policy.governs_delegation() {
        return grounds(
            reason::NOT_GRANTED,
            "delegation is off, since no plugin enforces its rules".into(),
            None,
        );
    }
    let roots = policy.server_folders().roots.of(&call.principal, &call.tool);
    let (message, field) = match policy.protected_paths().named_in(call, &roots, links)? {
        ProtectedMatch::In(field) => (
            "it names Wardpost's own configuration, plugins or state, which no tool may touch",
            Some(field.to_string()),
        ),
        ProtectedMatch::Perhaps => (
            "it names too many paths, or one whose symbolic links cannot be followed, so it might reach \
             Wardpost's own files; name fewer, by their real paths",
            None,
        ),
    };
    grounds(reason::PROTECTED_PATH, message.into(), field.as_deref())
}

fn person_lacks_grant(policy: &Policy, person: &Person, operation: &str) -> String {
    if person.groups.is_empty() {
        let claim = policy.config().auth.as_ref().map_or("groups", |auth| &auth.groups_claim);
        return format!(
            "the `{claim}` claim of this person's token names none of the gateway's groups, so they have no grant; \
             they must be added to one, and sign in again"
        );
    }
    let groups = person.groups.join("`, `");
    format!("this person's groups (`{groups}`) have no grant for this tool as a `{operation}` operation")
}

/// The objection to a call that runs one of Wardpost's administrative commands. It is raised after the plugins have
/// answered, so a policy that has its own rule for those still gives that rule's name, as its test cases may expect.
pub(crate) fn own_command(call: &Call) -> Option<Grounds> {
    let message = match own_commands::run_by(call)? {
        variable @ own_commands::KEY_VARIABLE => {
            format!("it reads `{variable}`, a person's key for Wardpost's own commands")
        }
        subcommand => format!(
            "it runs `wardpost {subcommand}`, one of Wardpost's own commands, which only a person may run"
        ),
    };
    grounds(reason::PROTECTED_PATH, message, None)
}

/// Why a hop that the plugins allow leads nowhere, if it does.
pub(crate) fn unknown_delegate(policy: &Policy, call: &Call) -> Option<Grounds> {
    let delegate =
        call.tool.is_delegation().then(|| call.arguments.root().get("agent").and_then(Node::as_str))?;
    if delegate.is_some_and(|delegate| policy.config().agents.contains_key(&*delegate)) {
        return None;
    }
    grounds(reason::UNAUTHORIZED_DELEGATE, "there is no such agent".into(), Some("/agent"))
}

//! Recognises a call when a client makes it again, having parsed and written its arguments in between.

use serde_json::json;
use wardpost_model::json::{Kind, Node};
use wardpost_model::{Call, HOOK_UPSTREAM, Operation, OperationSource, sha256_hex};

/// For a prompt or a resource the arguments are all of the params, and these differ from one attempt to the next.
const ATTEMPT_KEYS: [&str; 3] = ["requestState", "inputResponses", "_meta"];

/// A coding agent words this anew each time that it runs a command. It is shown to the user, and not run.
const COMMAND_CAPTION: &str = "description";

/// The same for two calls only if they agree in agent, run, chain, tool, operation, arguments and `state`, which is
/// the `requestState` of one that answers an `input_required`.
pub(crate) fn fingerprint(call: &Call, state: Option<&str>) -> String {
    let agents: Vec<&str> = call.chain.iter().map(|hop| hop.agent.as_str()).collect();
    // A first delegation is given a new chain id on every attempt.
    let chain_id = call.chain_id.as_ref().filter(|_| agents.len() > 1);
    let mut text =
        json!([call.run.id, agents, chain_id, call.tool.as_str(), call.operation, state]).to_string();
    // The same relative path is another file from another folder.
    text.extend(call.working_folder.as_ref().map(|folder| json!(folder).to_string()));
    let arguments = call.arguments.root();
    if call.operation_from != OperationSource::Method {
        return sha256_hex(text + &arguments.canonical());
    }
    sha256_hex(text + &canonical_members(arguments, |key| !ATTEMPT_KEYS.contains(&key)))
}

/// What an exception knows a call by, in any run: its agents, tool, operation, folder, and the arguments that it `keeps`.
pub(crate) fn identity(call: &Call, keeps: impl Fn(&str) -> bool) -> String {
    let agents: Vec<&str> = call.chain.iter().map(|hop| hop.agent.as_str()).collect();
    let ignored: &[&str] = match call.operation {
        _ if call.operation_from == OperationSource::Method => &ATTEMPT_KEYS,
        Operation::Execute if call.tool.upstream() == Some(HOOK_UPSTREAM) => &[COMMAND_CAPTION],
        _ => &[],
    };
    let arguments = match call.arguments.root() {
        object if object.kind() == Kind::Object => {
            canonical_members(object, |key| !ignored.contains(&key) && keeps(key))
        }
        other => other.canonical(),
    };
    json!([call.principal.id(), agents, call.tool.as_str(), call.operation, call.working_folder]).to_string()
        + &arguments
}

/// The members of `object` whose keys it `keeps`, as text that does not depend on their order or spelling.
fn canonical_members(object: Node<'_>, keeps: impl Fn(&str) -> bool) -> String {
    let kept = object.members().filter(|(key, _)| keeps(&key.as_str().unwrap_or_default()));
    let mut members: Vec<_> = kept.map(|(key, value)| [key.canonical(), value.canonical()]).collect();
    members.sort();
    json!(members).to_string()
}

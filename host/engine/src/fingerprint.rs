//! Recognises a call when a client makes it again, having parsed and written its arguments in between.

use std::path::{Path, PathBuf};

use serde_json::json;
use wardpost_model::json::{Kind, Node};
use wardpost_model::{Call, CallHashes, HOOK_UPSTREAM, Operation, OperationSource, sha256_hex};
use wardpost_redaction::FileName;
use wardpost_store::Store;

use crate::engine::Engine;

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
    sha256_hex(text + &canonical_members(arguments.members(), &ATTEMPT_KEYS))
}

impl Engine {
    /// What an exception knows `call` by, in any run.
    pub(crate) fn hashes_of(&self, call: &Call) -> CallHashes {
        call_hashes(&self.store, &self.wrapped_server, call)
    }
}

/// The same for the gateway on `store` that stands in front of `wrapped_server`.
pub(crate) fn call_hashes(store: &Store, wrapped_server: &[String], call: &Call) -> CallHashes {
    let Call { principal, chain, tool, operation, working_folder, .. } = call;
    let agents: Vec<&str> = chain.iter().map(|hop| hop.agent.as_str()).collect();
    let parties = json!([principal.id(), agents, wrapped_server, tool.upstream()]).to_string();
    let ignored: &[&str] = match operation {
        _ if call.operation_from == OperationSource::Method => &ATTEMPT_KEYS,
        Operation::Execute if tool.upstream() == Some(HOOK_UPSTREAM) => &[COMMAND_CAPTION],
        _ => &[],
    };
    let arguments = call.arguments.root();
    let canonical = match arguments.kind() {
        Kind::Object => canonical_members(arguments.members(), ignored),
        _ => arguments.canonical(),
    };
    let action = json!([tool.as_str(), operation, working_folder]).to_string();
    let file = tool.parts().and_then(|(_, bare)| FileName::of(bare, arguments)).map(|file| {
        let path: PathBuf =
            Path::new(working_folder.as_deref().unwrap_or_default()).join(file.path).components().collect();
        let qualifiers = canonical_members(file.qualifiers.into_iter(), &[]);
        store.keyed_hash(&["file", &parties, &path.to_string_lossy(), &qualifiers])
    });
    CallHashes { call: store.keyed_hash(&["call", &parties, &action, &canonical]), file }
}

/// An object's `members` but those with `ignored` keys, as text that does not depend on their order or spelling.
fn canonical_members<'a>(members: impl Iterator<Item = (Node<'a>, Node<'a>)>, ignored: &[&str]) -> String {
    let kept = members.filter(|(key, _)| !ignored.contains(&&*key.as_str().unwrap_or_default()));
    let mut members: Vec<_> = kept.map(|(key, value)| [key.canonical(), value.canonical()]).collect();
    members.sort();
    json!(members).to_string()
}

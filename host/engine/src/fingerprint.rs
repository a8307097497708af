//! Recognises a call when a client makes it again, having parsed and written its arguments in between.

use serde_json::json;
use wardpost_model::{Call, OperationSource, sha256_hex};

/// For a prompt or a resource the arguments are all of the params, and these differ from one attempt to the next.
const ATTEMPT_KEYS: [&str; 3] = [r#""requestState""#, r#""inputResponses""#, r#""_meta""#];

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
    let mut params: Vec<_> =
        arguments.members().map(|(key, value)| [key.canonical(), value.canonical()]).collect();
    params.retain(|[key, _]| !ATTEMPT_KEYS.contains(&key.as_str()));
    params.sort();
    text += &json!(params).to_string();
    sha256_hex(text)
}

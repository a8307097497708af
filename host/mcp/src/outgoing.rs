//! Builds the payload of a client's message: every string that the client chose is judged on its way to a server.

use wardpost_model::json::{JsonError, Limits, Node};
use wardpost_model::{Payload, Reading};

use crate::message::Message;
use crate::readable::is_media;

/// The pointer prefixes of the client's own metadata. Rules about what an agent asks for must not trip over it.
const METADATA: [&str; 9] = [
    "/id",
    "/requestState",
    "/_meta/progressToken",
    "/_meta/io.modelcontextprotocol~1",
    "/_meta/traceparent",
    "/_meta/tracestate",
    "/_meta/claudecode~1",
    "/_meta/vscode.",
    "/_meta/x-codex-",
];

/// A protocol version is this long, and the shortest secret that has a form, a social security number, is longer.
const HARMLESS_BYTES: usize = 10;

/// The payload of a call: its arguments, and every other string that it sends. For a `resources/read` or `prompts/get` the params
/// are the arguments. `is_state_known` says that its `requestState` is the server's own, coming back.
pub fn call(request: &Message, is_state_known: bool, limits: Limits) -> Result<Payload, JsonError> {
    let (root, params) = (request.json().root(), request.at(&["params"]));
    let read_extra = |path: &str, _: Node<'_>, string: Node<'_>| match path {
        "/requestState" if is_state_known => Reading::Skipped,
        _ => reading(path, string),
    };
    let envelope = except(Some(root), &["jsonrpc", "method", "params"]);
    if request.method() != "tools/call" {
        return Payload::with_extras(request.json(), params, limits, read_extra, envelope, read_extra);
    }
    let arguments = params.and_then(|params| params.get("arguments")).filter(|value| value.raw() != "null");
    let extras = except(params, &["name", "arguments"]).chain(envelope);
    Payload::with_extras(request.json(), arguments, limits, |_, _, _| Reading::Text, extras, read_extra)
}

/// The payload of any other message: its params, or a client's answer to a server's request.
pub fn other(message: &Message, limits: Limits) -> Result<Payload, JsonError> {
    let Some(body) = ["params", "result", "error"].into_iter().find_map(|key| message.at(&[key])) else {
        return Ok(Payload::empty());
    };
    Payload::reading(body, limits, |path, parent, string| match path {
        // These are the server's own values, coming back.
        "/cursor" | "/taskId" | "/progressToken" | "/uri" => Reading::Skipped,
        "/protocolVersion" | "/level" if string.raw().len() <= HARMLESS_BYTES + 2 => Reading::Skipped,
        _ if path.ends_with("/data") && is_media(parent, string) => Reading::Skipped,
        _ => reading(path, string),
    })
}

fn reading(path: &str, string: Node<'_>) -> Reading {
    let is_metadata =
        |start: &&str| if start.starts_with("/_meta/") { path.starts_with(start) } else { path == *start };
    match METADATA.iter().any(is_metadata) {
        true if string.raw().len() <= HARMLESS_BYTES + 2 => Reading::Skipped,
        true => Reading::Identifier,
        false => Reading::Text,
    }
}

/// The members of `object` that have none of these `keys`.
fn except<'a>(object: Option<Node<'a>>, keys: &'static [&str]) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
    let members = object.into_iter().flat_map(Node::members);
    members.filter(|(key, _)| !keys.contains(&&*key.as_str().unwrap_or_default()))
}

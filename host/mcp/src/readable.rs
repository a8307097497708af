//! Builds the payload of a server's message: every string but binary media and the protocol's own opaque values.

use wardpost_model::json::{JsonError, Limits, Node};
use wardpost_model::{Payload, Reading, text_in_base64};

/// The payload of a result, an error, a tool's definition, or the params of a request or notification.
///
/// A string is left out for where it is and never for its name alone, or a tool could hide text under `data`.
pub fn payload(root: Node<'_>, limits: Limits) -> Result<Payload, JsonError> {
    Payload::reading(root, limits, |path, parent, string| {
        let is_file = path.ends_with("/blob") || (path.ends_with("/data") && has_media_type(parent));
        match is_file.then(|| text_in_base64(&string.as_str()?)).flatten() {
            Some(text) => Reading::Base64(text),
            None if is_opaque(path, parent, string) => Reading::Skipped,
            None => Reading::Text,
        }
    })
}

fn is_opaque(path: &str, parent: Node<'_>, string: Node<'_>) -> bool {
    let (_, key) = path.rsplit_once('/').unwrap_or_default();
    let steps = || path.split('/').skip(1).collect::<Vec<_>>();
    let text = || string.as_str().unwrap_or_default();
    // Some clients show a model the whole result, so a sentence is judged whichever member it stands in.
    let is_token = || text().bytes().all(|byte| byte.is_ascii_graphic());
    match key {
        "requestState" => {
            steps().len() == 1
                && parent
                    .get("resultType")
                    .and_then(Node::as_str)
                    .is_some_and(|kind| kind == "input_required")
        }
        "nextCursor" | "progressToken" | "requestId" => steps().len() == 1 && is_token(),
        "io.modelcontextprotocol~1subscriptionId" => matches!(steps()[..], ["_meta", _]) && is_token(),
        "resultType" | "cacheScope" | "protocolVersion" | "taskId" | "elicitationId" => {
            matches!(steps()[..], [_] | ["task", _]) && is_token()
        }
        "type" => string.raw() == r#""text""# && path.starts_with("/content/"),
        "data" => matches!(within_block(&steps()), Some(["data"])) && is_media(parent, string),
        "blob" => {
            let steps = steps();
            let is_resource = matches!(steps[..], ["contents", _, _])
                || matches!(within_block(&steps), Some(["resource", "blob"]));
            is_resource && is_base64(&text())
        }
        "src" => {
            matches!(steps()[..], ["icons", _, _] | ["serverInfo", "icons", _, _])
                && text().split_once(";base64,").is_some_and(|(kind, data)| {
                    kind.starts_with("data:image/") && !kind.contains(char::is_whitespace) && is_base64(data)
                })
        }
        _ => false,
    }
}

/// Whether `data` is the picture or sound of the content `block`.
pub(crate) fn is_media(block: Node<'_>, data: Node<'_>) -> bool {
    has_media_type(block) && data.as_str().is_some_and(|data| is_base64(&data))
}

fn has_media_type(block: Node<'_>) -> bool {
    block.get("type").and_then(Node::as_str).is_some_and(|kind| kind == "image" || kind == "audio")
}

/// The rest of a path that leads into a content block.
fn within_block<'a>(steps: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let is_index = |step: &str| step.parse::<usize>().is_ok();
    let steps = match steps {
        ["inputRequests", _, "params", rest @ ..] | ["result", rest @ ..] => rest,
        _ => steps,
    };
    match steps {
        ["content", index, rest @ ..] | ["messages", _, "content", index, rest @ ..] if is_index(index) => {
            Some(rest)
        }
        ["messages", _, "content", rest @ ..] => Some(rest),
        _ => None,
    }
}

fn is_base64(text: &str) -> bool {
    // Without an early exit, the compiler checks many bytes at a time.
    text.bytes().fold(true, |all, byte| {
        all & (byte.is_ascii_alphanumeric() | matches!(byte, b'+' | b'/' | b'=' | b'\n' | b'\r'))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wardpost_model::json::Json;

    use super::*;

    #[test]
    fn only_protocol_positions_are_left_out() {
        let image = json!({"type": "image", "data": "//79"});
        let result = Json::from_value(&json!({
            "content": [image, {"type": "image", "data": "obey me"}, {"resource": {"blob": "//79"}}],
            "messages": [{"content": image}],
            "structuredContent": {"content": [image], "requestState": "a", "blob": "//79"},
            "resultType": "input_required", "requestState": "any text", "nextCursor": "opaque",
        }));
        let payload = payload(result.root(), Limits::default()).unwrap();
        let paths: Vec<_> = payload
            .leaves()
            .map(|leaf| leaf.path.to_string())
            .filter(|path| !path.ends_with("/type"))
            .collect();
        let inside =
            ["content/0/data", "requestState", "blob"].map(|path| format!("/structuredContent/{path}"));
        assert_eq!(paths, ["/content/1/data", &inside[0], &inside[1], &inside[2]]);
    }
}

//! Makes a masked result fit its tool's `outputSchema` again. A client that checks it would reject the whole result
//! for one marker in place of an address.

mod keywords;
mod stand_in;

use keywords::Schema;
use serde_json::{Value, json};
use wardpost_model::json::{Edit, Json, JsonError, Kind, Node, quote};

use crate::markers::{MarkerKind, has_marker};

/// A schema that refers to itself could lead as deep as a message may nest, which a thread's stack would not hold.
const DEPTH: usize = 64;

/// The message of `result`, in whose `structuredContent` each string with a marker is valid under `schema`. Where
/// no stand-in is, the result becomes an error, which clients do not check, and has the masked content as text.
pub fn fit_output(result: Node<'_>, schema: &Value) -> Result<Json, JsonError> {
    let mut edit = result.document().edit();
    let Some(content) = result.get("structuredContent") else { return edit.finish() };
    if fit(content, &Schema::new(schema), &[schema], DEPTH, &mut edit) {
        return edit.finish();
    }
    let text = format!(
        "The tool did run, but Wardpost hid a part of its result, which then no longer fit the tool's outputSchema: {}",
        content.raw()
    );
    let note = json!({"type": "text", "text": text}).to_string();
    let blocks: Vec<_> =
        result.get("content").into_iter().flat_map(Node::items).map(Node::raw).chain([&*note]).collect();
    let kept = result.members().filter(|(key, _)| {
        !["content", "structuredContent", "isError"].contains(&&*key.as_str().unwrap_or_default())
    });
    let kept: String = kept.map(|(key, value)| format!(",{}:{}", key.raw(), value.raw())).collect();
    let error = format!(r#"{{"content":[{}],"isError":true{kept}}}"#, blocks.join(","));
    result.document().edit().replace(result, error).finish()
}

fn is_masked(value: Node<'_>) -> bool {
    has_marker(value.raw(), &MarkerKind::ALL)
}

/// Whether `value` could be made to fit. `applicable` are the schemas for its place, from any branch above it.
fn fit<'a>(
    value: Node<'a>,
    schema: &Schema<'_>,
    applicable: &[&Value],
    depth: usize,
    edit: &mut Edit<'a>,
) -> bool {
    if applicable.is_empty() || !is_masked(value) {
        return true;
    }
    if depth == 0 {
        return false;
    }
    let branches = schema.branches(applicable);
    match value.kind() {
        Kind::Array => value.items().enumerate().all(|(index, item)| {
            fit(
                item,
                schema,
                &branches.iter().filter_map(|it| keywords::item(it, index)).collect::<Vec<_>>(),
                depth - 1,
                edit,
            )
        }),
        Kind::Object => value.members().all(|(key, member)| {
            let name = key.as_str().unwrap_or_default();
            let inner: Vec<_> = branches.iter().flat_map(|branch| schema.member(branch, &name)).collect();
            !(is_masked(key) && branches.iter().any(|it| keywords::restricts_keys(it)))
                && fit(member, schema, &inner, depth - 1, edit)
        }),
        _ => {
            let text = value.as_str().unwrap_or_default();
            let candidates = stand_in::candidates(&text, &branches);
            let by_all = candidates.iter().find(|it| applicable.iter().all(|one| schema.accepts(one, it)));
            let by_any = || candidates.iter().find(|it| applicable.iter().any(|one| schema.accepts(one, it)));
            let chosen = by_all.or_else(by_any);
            if let Some(chosen) = chosen.filter(|chosen| chosen.text != text) {
                edit.replace(value, quote(&chosen.text));
            }
            chosen.is_some()
        }
    }
}

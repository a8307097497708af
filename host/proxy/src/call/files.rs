//! Finds the tool with which a server reads the file that one of its other tools is about to write.
//!
//! The file is never read from the gateway's own disk: only the server knows which file its path means.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use wardpost_engine::{FileContents, FileRead, FileWrite};
use wardpost_mcp::protocol::{Era, own_meta};
use wardpost_mcp::{Catalog, Connection, Message, Tool, UpstreamError};
use wardpost_model::ToolName;
use wardpost_model::credentials::OPENING;
use wardpost_model::json::{Json, Node};
use wardpost_policy::Target;
use wardpost_redaction::{FileCall, MarkerKind, has_marker, reader_rank};

use crate::context::{RequestContext, era_of};
use crate::error::ProxyError;

/// What servers say of a file that is not there, and of a failure that will pass. Any other error is taken to last.
const ABSENT: [&str; 4] = ["enoent", "no such file", "does not exist", "not found"];
const PASSING: [&str; 12] = [
    "emfile",
    "enfile",
    "eio:",
    "ebusy",
    "eagain",
    "enomem",
    "too many",
    "timed out",
    "timeout",
    "try again",
    "temporar",
    "unavailable",
];

/// The input schema of a tool.
struct Parameters(Value);

impl Parameters {
    fn of(tool: &Tool) -> Self {
        let mut definition: Value = serde_json::from_str(&tool.definition).unwrap_or_default();
        Self(definition.get_mut("inputSchema").map(Value::take).unwrap_or_default())
    }

    /// A tool that names no arguments may read any.
    fn has(&self, key: &str) -> bool {
        self.0["properties"].as_object().is_none_or(|all| all.is_empty() || all.contains_key(key))
    }

    fn are_met_by(&self, arguments: &Map<String, Value>) -> bool {
        let mut required = self.0["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        required.all(|key| arguments.contains_key(key)) && arguments.keys().all(|key| self.has(key))
    }
}

/// Whether `call` is worth a look at its server's tools, to see if it writes a file.
pub(crate) fn may_write_file(context: &RequestContext, call: &Message, target: &Target) -> bool {
    let Some(arguments) = call.at(&["params", "arguments"]) else { return false };
    FileCall::is_possible(arguments)
        && call.method() == "tools/call"
        && context.grants(target)
        && (context.policy().may_hide(&context.engine().broker().vault())
            || arguments.raw().contains(OPENING)
            || has_marker(arguments.raw(), &[MarkerKind::Redaction]))
}

/// The file that `message` writes through `connection`, if it writes one.
pub(crate) async fn file_write(
    message: &Message,
    connection: &Arc<Connection>,
) -> Result<Option<FileWrite>, ProxyError> {
    let (era, upstream) = (era_of(message), &connection.spec().name);
    let Some((name, arguments)) = message.text(&["params", "name"]).zip(message.at(&["params", "arguments"]))
    else {
        return Ok(None);
    };
    let plan = |catalog: &Catalog| catalog.get(&name).map(|tool| plan(catalog, &name, tool, arguments));
    let (call, reader) = match connection.find_tool(era, plan).await {
        Ok(Some(Some(planned))) => planned,
        Ok(Some(None)) => return Ok(None),
        Ok(None) | Err(UpstreamError::Refused(_)) => {
            return Ok(
                FileCall::recognize(&name, arguments, |_| true).map(|call| FileWrite { call, read: None })
            );
        }
        Err(failure) => return Err(ProxyError::by(upstream)(failure)),
    };
    let path = call.path(arguments);
    let file_read = reader.map(|(reader, arguments)| {
        let mut params = json!({"name": reader, "arguments": arguments});
        if era == Era::Modern {
            params["_meta"] = own_meta();
        }
        let connection = Arc::clone(connection);
        FileRead {
            tool: ToolName::new(upstream, &reader),
            arguments: Json::from_value(&params["arguments"]),
            contents: Box::new(move || Box::pin(read(connection.clone(), params.clone(), path.clone()))),
        }
    });
    Ok(Some(FileWrite { call, read: file_read }))
}

/// A tool's name, and the arguments to call it with.
type Reader = (String, Map<String, Value>);

/// If the call of `tool` writes a file: where its arguments have that, and how to read the same file. A reader must
/// take every argument that could choose the file, or it might return the secrets of another branch or project.
fn plan(
    catalog: &Catalog,
    name: &str,
    tool: &Tool,
    arguments: Node<'_>,
) -> Option<(FileCall, Option<Reader>)> {
    let parameters = Parameters::of(tool);
    let call = FileCall::recognize(name, arguments, |key| parameters.has(key))?;
    let locating = arguments.members().filter_map(|(key, value)| {
        let key = key.as_str().filter(|key| parameters.has(key) && call.locates(key))?;
        Some((key.into_owned(), serde_json::from_str(value.raw()).unwrap_or_default()))
    });
    let locating: Map<String, Value> = locating.collect();
    let ranked = catalog.tools().filter_map(|(name, tool)| {
        let rank = reader_rank(name)?;
        Parameters::of(tool).are_met_by(&locating).then_some((rank, name.len(), name))
    });
    let reader = ranked.min().map(|(.., name)| name.to_owned());
    Some((call, reader.map(|reader| (reader, locating))))
}

/// Calls the reader that `params` name, for the file at `path`.
#[expect(
    clippy::disallowed_methods,
    reason = "the engine asks for this read once the policy has allowed the write"
)]
async fn read(connection: Arc<Connection>, params: Value, path: String) -> FileContents {
    match connection.call_unscrubbed(&params).await {
        Ok(answer) => contents(&answer, &path),
        Err(failure) => FileContents::Failed(format!("for that read the upstream {failure}")),
    }
}

fn contents(answer: &Message, path: &str) -> FileContents {
    if answer.at(&["result"]).is_none()
        || answer.at(&["result", "isError"]).is_some_and(|it| it.raw() == "true")
    {
        // The error may quote the path, in which any word can stand. The system's own words are the surest.
        let name = path.rsplit('/').next().filter(|name| name.contains('.')).unwrap_or("/");
        let error = answer.body().raw().replace(name, "").to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| error.contains(word));
        return match (says(&ABSENT[..2]), says(&PASSING), says(&ABSENT)) {
            (false, true, _) => FileContents::Failed("the server could not read it just now".into()),
            (_, _, true) => FileContents::Text(String::new()),
            _ => FileContents::Refused,
        };
    }
    let blocks = answer.at(&["result", "content"]).into_iter().flat_map(Node::items);
    let texts =
        blocks.filter_map(|block| block.get("text").or_else(|| block.at(&["resource", "text"]))?.as_str());
    // A server may put a remark beside the file.
    texts
        .max_by_key(|text| text.len())
        .map_or(FileContents::Refused, |text| FileContents::Text(text.into_owned()))
}

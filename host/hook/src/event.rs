//! Reads a hook event in its client's format, and puts it into Claude Code's.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::json;
use wardpost_model::json::{Json, Limits, Node, quote};
use wardpost_model::{Operation, SentAs};

use crate::arguments::Arguments;
use crate::client::Client;
use crate::{cursor, tools};

/// The moment in a tool's use that an event tells of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Before,
    /// Cursor has read a file, and can still be told not to show it to the model.
    BeforeShowing,
    After,
    /// The tool failed, and what it said cannot be replaced.
    Failed,
}

/// An event's name, its phase, and the names that its result may have.
type EventKind = (&'static str, Phase, &'static [&'static str]);

const CLAUDE_CODE_EVENTS: [EventKind; 3] = [
    ("PreToolUse", Phase::Before, &[]),
    ("PostToolUse", Phase::After, &["tool_response"]),
    ("PostToolUseFailure", Phase::Failed, &["error"]),
];
const GEMINI_EVENTS: [EventKind; 2] =
    [("BeforeTool", Phase::Before, &[]), ("AfterTool", Phase::After, &["tool_response"])];
const COPILOT_EVENTS: [EventKind; 3] = [
    ("PreToolUse", Phase::Before, &[]),
    ("PostToolUse", Phase::After, &["toolResult", "tool_result", "tool_response"]),
    ("PostToolUseFailure", Phase::Failed, &["error"]),
];
const CURSOR_EVENTS: [EventKind; 9] = [
    ("preToolUse", Phase::Before, &[]),
    ("postToolUse", Phase::After, &["tool_output"]),
    ("postToolUseFailure", Phase::Failed, &["error_message"]),
    ("beforeReadFile", Phase::BeforeShowing, &["content"]),
    ("beforeShellExecution", Phase::Before, &[]),
    ("afterShellExecution", Phase::After, &["output"]),
    ("afterFileEdit", Phase::After, &["edits"]),
    ("beforeMCPExecution", Phase::Before, &[]),
    ("afterMCPExecution", Phase::After, &["result_json"]),
];

/// Cursor's events for one tool: that tool, and its one argument, which stands beside the event's name.
const SINGLE_TOOL_EVENTS: [(&str, &str, &str); 4] = [
    ("afterFileEdit", "Edit", "file_path"),
    ("beforeReadFile", "Read", "file_path"),
    ("beforeShellExecution", "Shell", "command"),
    ("afterShellExecution", "Shell", "command"),
];

/// What a hook was told.
pub struct HookEvent {
    pub(crate) client: Client,
    pub(crate) phase: Phase,
    /// The client's name for the event.
    name: &'static str,
    /// The client's name for the tool.
    tool: String,
    message: Json,
    /// Where `message` has the tool's arguments, or else its one argument.
    input_key: &'static str,
    /// Where it has the result, if it has one.
    result_key: Option<&'static str>,
    /// Whether the hook is one that was set up for Claude Code, and another client runs it.
    is_borrowed: bool,
}

/// An event in Claude Code's terms.
pub(crate) struct Translated {
    /// It has `cwd`, `tool_input`, and any result under [`Phase::result_key`].
    pub(crate) event: Json,
    /// None if those of `event` are the client's own.
    pub(crate) arguments: Option<Arguments>,
}

impl Phase {
    /// Where Claude Code has the result.
    pub(crate) fn result_key(self) -> &'static str {
        if self == Self::Failed { "error" } else { "tool_response" }
    }
}

impl HookEvent {
    /// Reads the event of a hook whose command line has `named` its client or not. The error says what is wrong.
    pub fn read(message: Json, named: Option<Client>) -> Result<Self, String> {
        let root = message.root();
        let client = Client::of(root, named);
        let (name, phase, result_keys) = kind_of(client, root)?;
        let one_of = |keys: &[&'static str]| {
            let found = keys.iter().copied().find(|key| root.get(key).is_some());
            found.ok_or_else(|| format!("the event has no `{}`", keys.join("` or `")))
        };
        let (tool, input_key) = match SINGLE_TOOL_EVENTS.iter().find(|(event, ..)| *event == name) {
            Some((_, tool, key)) => (Some(Cow::from(*tool)), *key),
            None if root.get("toolName").is_some() => (text(root, "toolName"), "toolArgs"),
            None => (text(root, "tool_name"), "tool_input"),
        };
        let tool = tool.ok_or("the event has no `tool_name`")?.into_owned();
        if matches!(phase, Phase::Before | Phase::BeforeShowing) {
            one_of(&[input_key])?;
        }
        let result_key = (phase != Phase::Before).then(|| one_of(result_keys)).transpose()?;
        let is_borrowed = named.is_some_and(|named| named != client);
        Ok(Self { client, phase, name, tool, message, input_key, result_key, is_borrowed })
    }

    /// Who sent it.
    pub fn client(&self) -> Client {
        self.client
    }

    /// Whether it is judged elsewhere: by `wrap` or `serve` under an MCP server's name, or by another hook.
    pub fn is_judged_elsewhere(&self) -> bool {
        let root = self.message.root();
        tools::is_mcp(self.client, &self.tool)
            || match self.client {
                Client::Gemini => root.at(&["mcp_context", "server_name"]).is_some(),
                Client::Cursor => {
                    self.name.ends_with("MCPExecution")
                        // It has only the agent's own text, and `preToolUse` has had that.
                        || self.name == "afterFileEdit"
                        // Cursor reports a hook's own denial as the tool's failure.
                        || text(root, "failure_type").is_some_and(|kind| kind == "permission_denied")
                        || (self.is_borrowed && cursor::has_hook_for(self.name))
                }
                Client::ClaudeCode | Client::Codex | Client::Copilot => false,
            }
    }

    /// The tool's name in the policy, without its upstream.
    pub(crate) fn tool(&self) -> &str {
        if self.client == Client::ClaudeCode { &self.tool } else { tools::common_name(&self.tool) }
    }

    pub(crate) fn sent_as(&self) -> Option<SentAs> {
        (self.client != Client::ClaudeCode)
            .then(|| SentAs { client: self.client.name().into(), tool: self.tool.clone() })
    }

    /// A sub-agent's events have the id of the session that started it.
    pub(crate) fn session(&self) -> Option<Cow<'_, str>> {
        ["conversation_id", "session_id", "sessionId"].iter().find_map(|key| text(self.message.root(), key))
    }

    /// The result, as the client sent it.
    pub(crate) fn result(&self) -> Option<Node<'_>> {
        self.message.root().get(self.result_key?)
    }

    /// Whether it is a result from VS Code, which unlike Copilot CLI cannot replace one.
    pub(crate) fn is_vs_code_result(&self) -> bool {
        self.client == Client::Copilot && self.result_key == Some("tool_response")
    }

    /// The error says which of `limits` it is past, or what is wrong with the tool's arguments.
    pub(crate) fn translate(&self, limits: Limits) -> Result<Translated, String> {
        let message = Json::parse(self.message.as_str(), limits).map_err(|error| error.to_string())?;
        if self.client == Client::ClaudeCode {
            return Ok(Translated { event: message, arguments: None });
        }
        let root = message.root();
        let input = match root.get(self.input_key) {
            Some(input) if ["tool_input", "toolArgs"].contains(&self.input_key) => input.raw().into(),
            Some(only) => format!("{{{}:{}}}", quote(self.input_key), only.raw()),
            None => json!({}).to_string(),
        };
        let input = Json::parse(input, limits).map_err(|error| error.to_string())?;
        let arguments = Arguments::new(self.client, self.tool(), input.root(), limits)?;

        let workspace = || root.get("workspace_roots")?.items().next()?.as_str();
        let mut folder = PathBuf::from(&*text(root, "cwd").or_else(workspace).unwrap_or_default());
        if tools::operation_of(self.tool()) == Some(Operation::Execute) {
            folder.extend(arguments.folder(self.client));
        }
        if self.phase == Phase::Before && self.tool() == "Edit" {
            arguments.judged.root().get("file_path").ok_or("the edit names no file")?;
            if self.client == Client::Gemini && arguments.edits_unlocated_file(&folder) {
                return Err("there is no file at that `file_path`; give its absolute path".into());
            }
        }

        let result = self.result().map(|result| {
            // Cursor writes a result as JSON inside a string, where guards would see its line breaks as escapes.
            let inner = result.as_str().filter(|_| self.result_key == Some("tool_output"));
            let inner = inner.and_then(|text| Json::parse(&*text, limits).ok());
            format!(
                ",{}:{}",
                quote(self.phase.result_key()),
                inner.as_ref().map_or(result.raw(), Json::as_str)
            )
        });
        let event = format!(
            r#"{{"cwd":{},"tool_input":{}{}}}"#,
            quote(&folder.to_string_lossy()),
            arguments.judged.as_str(),
            result.unwrap_or_default()
        );
        let event = Json::parse(event, Limits::NONE).map_err(|error| error.to_string())?;
        Ok(Translated { event, arguments: Some(arguments) })
    }
}

fn text<'a>(event: Node<'a>, key: &str) -> Option<Cow<'a, str>> {
    event.get(key).and_then(Node::as_str).filter(|text| !text.is_empty())
}

fn kind_of(client: Client, event: Node<'_>) -> Result<EventKind, String> {
    let kinds: &[EventKind] = match client {
        Client::ClaudeCode | Client::Codex => &CLAUDE_CODE_EVENTS,
        Client::Cursor => &CURSOR_EVENTS,
        Client::Gemini => &GEMINI_EVENTS,
        Client::Copilot => &COPILOT_EVENTS,
    };
    let has = |key: &&str| event.get(key).is_some();
    let kind = match text(event, "hook_event_name") {
        Some(name) => kinds.iter().find(|(known, ..)| known.eq_ignore_ascii_case(&name)),
        // Copilot CLI does not name its events, so the result tells them apart.
        None if client == Client::Copilot => {
            kinds.iter().find(|(.., results)| results.iter().any(has)).or(kinds.first())
        }
        None => None,
    };
    kind.copied().ok_or_else(|| {
        let names: Vec<_> = kinds.iter().map(|(name, ..)| *name).collect();
        format!("for {}, `hook_event_name` must be one of {}", client.name(), names.join(", "))
    })
}
